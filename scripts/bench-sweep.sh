# shellcheck shell=bash
# Time tideway-sweep beside a plain loop (S2) and Tycho2 (S1), its set-up (S3), and priority rules.

sweep_usage="Usage: ./dev bench-sweep [OPTION]... [S1] [S2] [S3] [priorities]
  --mesh FILE    a Gmsh mesh (default: TIDEWAY_TEST_DATA/meshes/cube-10717.msh, or else a box)
  --tycho2 DIR   a built Tycho2 (default: TYCHO2), with sweep.x, util/PartitionMetis.x,
                 and the same mesh as util/NAME.smesh
  --groups LIST  numbers of groups (default: '1 16')
  --rounds R     runs of each program, in turn, of which the median counts (default: 5)
  --json         one JSON object for each line
Times are nanoseconds per cell, direction and group, on 2 cores with 128 directions.
Those of S3 are per cell and direction: all set-up, beside fifteen sweeps of one group."

mesh=${TIDEWAY_TEST_DATA:-}/meshes/cube-10717.msh
[[ -f $mesh ]] || mesh=--box=12
tycho2=${TYCHO2:-} group_counts="1 16" rounds=5 json=false targets=()
while (($#)); do
    case $1 in
    --mesh) mesh=${2:?$sweep_usage} && shift ;;
    --tycho2) tycho2=${2:?$sweep_usage} && shift ;;
    --groups) group_counts=${2:?$sweep_usage} && shift ;;
    --rounds) rounds=${2:?$sweep_usage} && shift ;;
    --json) json=true ;;
    S1 | S2 | S3 | priorities) targets+=("$1") ;;
    --help) echo "$sweep_usage" && exit ;;
    *) echo "$sweep_usage" >&2 && exit 1 ;;
    esac
    shift
done
((${#targets[@]})) || targets=(S2 S3 S1)

configure_in build/default >&2
make -s -C build/default -j"${jobs:?}" tideway-sweep >&2
sweep=$PWD/build/default/tideway-sweep
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Each rank has a core for each thread, under Open MPI 4 or 5.
run_layout() {
    OMPI_MCA_hwloc_base_binding_policy=core PRTE_MCA_hwloc_default_binding_policy=core \
        TEST_TIMEOUT=600 run_ranks "${1%x*}" --map-by "slot:PE=${1#*x}" "${@:2}"
}

# reported KEY: its value in the latest report.
reported() {
    grep -oP "\"$1\":\K[^,]*" "$scratch/report"
}

# time_ours NAME LAYOUT OPTION...: add the mean sweep of one solve of Tycho2's own problem to NAME.
time_ours() {
    run_layout "$2" "$sweep" "$mesh" --material all:10,5,0 --source hat --groups "$groups" \
        --tolerance 1e-6 --threads "${2#*x}" --output "$scratch/flux.csv" --json "${@:3}" \
        >"$scratch/report" 2>"$scratch/log" || { cat "$scratch/log" >&2 && exit 1; }
    reported grind_ns >>"$scratch/times.$1"
    [[ -f $scratch/first.csv ]] || cp "$scratch/flux.csv" "$scratch/first.csv"
    cmp "$scratch/first.csv" "$scratch/flux.csv" >&2
}

# time_tycho2 LAYOUT SWEEP_TYPE: add its two sweeps, by its own timer, to the times of tycho2. The
# timer's earlier lines are traversals that compute priorities.
time_tycho2() {
    local cells
    cells=$(reported cells)
    "$tycho2/util/PartitionMetis.x" "${1%x*}" "$tycho2/util/$(basename "$mesh" .msh).smesh" \
        "$scratch/mesh" >/dev/null
    printf '%s %s\n' snOrder 8 nGroups "$groups" iterMax 2 errMax 1e-6 SweepType "$2" \
        sigmaT1 10 sigmaS1 5 sigmaT2 10 sigmaS2 5 SourceIteration true GaussElim NoPivot \
        maxCellsPerStep 100 intraAngleP 3 interAngleP 1 MPIType TychoTwoSided \
        OutputFile false OutputFilename none DD_IterMax 1 DD_ErrMax 1 >"$scratch/deck"
    OMP_NUM_THREADS=${1#*x} OMP_PROC_BIND=true \
        run_layout "$1" "$tycho2/sweep.x" "$scratch/mesh" "$scratch/deck" |
        grep -oP 'Timer \(total( time)?\): *\K[0-9.]+' | tail -n 2 |
        awk -v work=$((cells * 128 * groups)) '{ print 1e9 * $1 / work }' >>"$scratch/times.tycho2"
}

median() {
    sort -g "$scratch/times.$1" | awk '{ time[NR] = $1 } END { print time[int((NR + 1) / 2)] }'
}

least() {
    sort -g | sed -n 1p
}

# report TARGET CASE PEER OURS_NS [PEER_NS]
report() {
    if $json; then
        printf '{"target":"%s","case":"%s","peer":"%s","ours_ns":%s,"peer_ns":%s}\n' \
            "$1" "groups$groups/$2" "$3" "$4" "${5:-null}"
    else
        awk -v ours="$4" -v peer="${5:-}" -v title="$1 groups$groups/$2" -v name="$3" 'BEGIN {
            printf "%-40s ours %7.2f ns   %s ", title, ours, name
            if (peer == "") print "is missing"
            else printf "%7.2f ns   ratio %.2f\n", peer, peer / ours
        }'
    fi
}

measure_S2() {
    for ((round = 0; round < rounds; round++)); do
        time_ours serial 1x1 --plain-loop
        time_ours 1x2 1x2
        time_ours 2x1 2x1
    done
    report S2 1x2 serial "$(median 1x2)" "$(median serial)"
    report S2 2x1 serial "$(median 2x1)" "$(median serial)"
}

measure_S3() {
    local layout
    for layout in 1x2 2x1; do
        for ((round = 0; round < rounds; round++)); do
            groups=1 time_ours "sweep$layout" "$layout"
            ((groups == 1)) || time_ours ignored "$layout"
            awk "BEGIN { print 1e9 * $(reported setup_seconds) / $(reported cells) / 128 }" \
                >>"$scratch/times.$layout"
        done
        report S3 "$layout" fifteen-sweeps "$(median "$layout")" \
            "$(awk "BEGIN { print 15 * $(median "sweep$layout") }")"
    done
}

measure_S1() {
    local layout type peer=
    for layout in 1x2 2x1; do
        for type in TraverseGraph OriginalTycho1 OriginalTycho2; do
            time_ours "$layout" "$layout"
            [[ -z $tycho2 ]] || time_tycho2 "$layout" "$type"
        done
    done
    [[ -z $tycho2 ]] || peer=$(least <"$scratch/times.tycho2")
    report S1 best tycho2 "$({ median 1x2 && median 2x1; } | least)" "$peer"
}

measure_priorities() {
    local layout rule
    for layout in 1x2 2x1; do
        for ((round = 0; round < rounds; round++)); do
            for rule in waiting critical-path seek-ranks; do
                time_ours "$layout$rule" "$layout" --priority "$rule"
            done
        done
        for rule in critical-path seek-ranks; do
            report priorities "$layout/$rule" waiting "$(median "$layout$rule")" \
                "$(median "${layout}waiting")"
        done
    done
}

for target in "${targets[@]}"; do
    for groups in $group_counts; do
        rm -f "$scratch"/*
        "measure_$target"
    done
done
