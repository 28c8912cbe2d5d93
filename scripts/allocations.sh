# shellcheck shell=bash
# Fail each of the library's allocations in turn, on 1 to 4 ranks: [RANKS...].
configure_in build/default
TEST_RANKS=${*:-1 2 3 4} TEST_MOST_RANKS=1000 TEST_TIMEOUT=600 \
    launch_in build/default tests/faults/test_shortage_mpi
