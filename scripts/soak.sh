# shellcheck shell=bash
# Check a million runs of random graphs, with threads stalled at random: [RUNS [FIRST_SEED]].
wanted=${1:-1000000} seed=${2:-1} checked=0
[[ $wanted$seed =~ ^[0-9]+$ ]] || die "the runs and the seed are whole numbers"
folder=build/perturbed
configure_in "$folder" CPPFLAGS=-DTDW_PERTURB_SCHEDULE
TIDEWAY_PERTURB_SEED=$seed check_programs "$folder" %/test_queue %/test_loop %/test_graph

for (( ; checked < wanted; seed++)); do
    ranks=$((1 + seed % 4))
    # The second mixes runs in flight, chains, cancellations and slow ranks.
    for test in graph runs payloads; do
        output=$(TIDEWAY_PERTURB_SEED=$seed TEST_SEED=$seed TEST_RANKS=$ranks TEST_GRAPHS=30 \
            TEST_RUNS=25 TEST_ONLY='random_*' launch_in "$folder" "tests/graph/test_${test}_mpi" 2>&1) ||
            die "$output"$'\n'"Seed $seed failed. Repeat it with: ./dev soak 1 $seed"
        checked=$((checked + $(sed -n 's/^graph runs checked: //p' <<<"$output")))
    done
    echo "seed $seed on $ranks ranks: $checked runs so far"
done
