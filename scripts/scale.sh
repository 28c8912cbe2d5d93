# shellcheck shell=bash
# Run 64 ranks, and a graph of 100 million nodes, which takes 12 GB: [ranks|nodes].
[[ ${1:-} =~ ^(|ranks|nodes)$ ]] || die "give ranks, nodes or nothing"
configure_in build/default
export TEST_TIMEOUT=900

if [[ ${1:-ranks} == ranks ]]; then
    export TEST_RANKS=64
    TEST_ONLY='memory_and_messages_*' launch_in build/default tests/faults/test_transports_mpi
    TEST_ONLY='random_graphs_*' TEST_GRAPHS=6 launch_in build/default tests/graph/test_graph_mpi
    TEST_ONLY='the_*' launch_in build/default tests/numeric/test_reduce_scan_mpi
fi
if [[ ${1:-nodes} == nodes ]]; then
    TEST_SIDE=10000 launch_in build/default tests/faults/test_large
fi
