# shellcheck shell=bash
# Build the benchmark as ./dev lint does, and check its results on tiny inputs.
configure_strictly
make -s -C "${folder:?}" -j"${jobs:?}" tideway-bench
make -s -C "$folder" check-TESTS VERBOSE=1 check_PROGRAMS= check_LTLIBRARIES= TESTS=tests/bench/smoke.sh
