# shellcheck shell=bash
# Run the real library on SimGrid beside hand-written MPI, on hundreds of ranks. See --help.
# With `sparse` first, simulate an ILU(0) apply instead. `check` runs the small cases of CI.
install_build_packages
install_packages libsimgrid-dev
if [[ $* == check ]]; then
    make -s -j"${jobs:?}" -f tests/simulation/build.mk build/simulation/{sweep,footprint,sparse}
    exec tests/simulation/check build/simulation
fi
program=build/simulation/sweep
if [[ ${1:-} == sparse ]]; then
    program=build/simulation/sparse
    shift
fi
make -s -j"${jobs:?}" -f tests/simulation/build.mk "$program" >&2

# The program itself refuses a count that is malformed.
ranks=1
if [[ " $* " =~ .*\ --ranks[=\ ]([1-9][0-9]{0,4}(x[1-9][0-9]{0,4}){0,2})\  ]]; then
    ranks=$((${BASH_REMATCH[1]//x/*}))
fi
((ranks <= 4096)) || die "at most 4096 ranks can be simulated"
tests/simulation/platform/launch "$ranks" "$program" "$@"
