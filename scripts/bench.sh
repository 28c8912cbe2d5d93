# shellcheck shell=bash
# Install the packaged peers, and measure every speed target. See docs/benchmarks.md.
# shellcheck source=tests/support/hosts.sh
source tests/support/hosts.sh

# Options for configure, such as --with-kokkos=PREFIX, go there, and the rest to the benchmark.
configure_options=(--enable-bench) bench_options=()
for option in "$@"; do
    if [[ $option == --with* ]]; then
        configure_options+=("$option")
    else
        bench_options+=("$option")
    fi
done

install_packages libtbb-dev libomp-dev libstarpu-dev libpetsc-real-dev libpthreadpool-dev iproute2
if [[ ${configure_options[*]} != *-taskflow* ]] && command -v micromamba >/dev/null; then
    taskflow=$PWD/build/taskflow
    [[ -d $taskflow/include/taskflow ]] ||
        micromamba create --quiet --yes --no-deps --channel conda-forge --prefix "$taskflow" taskflow
    configure_options+=(--with-taskflow="$taskflow")
fi
if [[ ${configure_options[*]} != *-mkl* && $(uname -m) == x86_64 ]] && command -v micromamba >/dev/null; then
    mkl=$PWD/build/mkl
    [[ -f $mkl/include/mkl.h ]] ||
        micromamba create --quiet --yes --no-deps --channel conda-forge --prefix "$mkl" mkl mkl-include
    configure_options+=(--with-mkl="$mkl")
fi
build_in build/bench "${configure_options[@]}" >&2

bench=(build/bench/tideway-bench "${bench_options[@]}")
results=build/bench/results.txt
export TEST_TIMEOUT=3600
{
    "${bench[@]}"
    # The peers have one thread per rank, so Tideway gets one too.
    run_ranks 2 --bind-to core env TIDEWAY_THREADS=1 "${bench[@]}"
    if can_emulate_hosts; then
        run_on_hosts 2 1 env TIDEWAY_THREADS=1 "${bench[@]}" --target D4
    else
        echo "D4 is left out." >&2
    fi
} | tee "$results"

# Each launch has ended with a summary. Put them together.
if grep -q '^Target ' "$results"; then
    printf '\nAll launches (the whole report is in %s):\n' "$results"
    grep -m 1 '^Target ' "$results"
    grep -E '^[A-Z][0-9]? +[0-9]+ +[0-9.]+ ' "$results"
fi
