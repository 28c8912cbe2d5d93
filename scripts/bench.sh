# shellcheck shell=bash
# Install the packaged peers, and measure every speed target. See docs/benchmarks.md.
# shellcheck source=tests/support/hosts.sh
source tests/support/hosts.sh
# shellcheck source=scripts/lib/mpis.sh
source scripts/lib/mpis.sh

# Options for configure, such as --with-kokkos=PREFIX, go there, and the rest to the benchmark.
configure_options=(--enable-bench) bench_options=() only_rma=
for option in "$@"; do
    if [[ $option == --with* ]]; then
        configure_options+=("$option")
    elif [[ $option == --rma ]]; then
        only_rma=yes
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

openmpi5=$PWD/build/mpi/openmpi5
if [[ -d $openmpi5 ]] || command -v micromamba >/dev/null; then
    from_conda openmpi5 openmpi=5 mpicc >&2
    (
        PATH=$openmpi5/bin:$PATH
        export OMPI_CC=gcc OMPI_CXX=g++ OMPI_FC=gfortran
        # The packaged StarPU and PETSc belong to the system's MPI.
        configure_in build/bench-openmpi5 --enable-bench --without-starpu --without-petsc \
            LDFLAGS="-Wl,-rpath,$openmpi5/lib"
        make -s -C build/bench-openmpi5 -j"${jobs:?}" tideway-bench
    ) >&2
fi

bench=(build/bench/tideway-bench "${bench_options[@]}")
results=build/bench/results.txt
export TEST_TIMEOUT=3600

# on_two_cores COMMAND...: the peers have one thread per rank, so Tideway gets one too.
on_two_cores() {
    run_ranks 2 --bind-to core env TIDEWAY_THREADS=1 "$@"
}

# measure_rma FOLDER: D7 on each of Open MPI's one-sided components. It chooses its own transports.
measure_rma() {
    local command=(TIDEWAY_TRANSPORT=message "$1/tideway-bench" "${bench_options[@]}" --target D7)
    OMPI_MCA_osc=rdma on_two_cores "${command[@]}"
    OMPI_MCA_osc=ucx OMPI_MCA_pml=ucx UCX_TLS=sm,self,tcp UCX_NET_DEVICES=lo \
        OMPI_MCA_opal_common_ucx_tls=any OMPI_MCA_opal_common_ucx_devices=any \
        on_two_cores "${command[@]}"
}

measure_the_rest() {
    "${bench[@]}"
    on_two_cores "${bench[@]}"
    run_ranks 2 --bind-to none env TIDEWAY_THREADS=2 "${bench[@]}" --target G7
    if can_emulate_hosts; then
        run_on_hosts 2 1 env TIDEWAY_THREADS=1 "${bench[@]}" --target D4
    else
        echo "D4 is left out." >&2
    fi
}

{
    [[ -n $only_rma ]] || measure_the_rest
    measure_rma build/bench
    if [[ -d $openmpi5 ]]; then
        MPIRUN=$openmpi5/bin/mpirun measure_rma build/bench-openmpi5
    else
        echo "D7 on Open MPI 5 is left out: that takes micromamba." >&2
    fi
} | tee "$results"

# Each launch has ended with a summary. Put them together, with one line for each target.
if grep -q '^Target ' "$results"; then
    printf '\nAll launches (the whole report is in %s):\n' "$results"
    grep -m 1 '^Target ' "$results"
    grep -E '^[A-Z][0-9]? +[0-9]+ +[0-9.]+ ' "$results" | awk '
        !($1 in cases) { order[++targets] = $1; lowest[$1] = $3; verdict[$1] = "met" }
        { cases[$1] += $2; logarithms[$1] += $2 * log($6); floors[$1] = $4; wanted[$1] = $7 }
        $3 < lowest[$1] { lowest[$1] = $3 }
        $5 != "met" { verdict[$1] = $5 }
        END {
            for (k = 1; k <= targets; k++) {
                id = order[k]
                mean = sprintf("%.2f", exp(logarithms[id] / cases[id])) + 0
                printf "%-6s %6d %8.2f %6g %-6s %9.2f", id, cases[id], lowest[id], floors[id], verdict[id], mean
                if (wanted[id])
                    printf " %7g %s", wanted[id], (mean >= wanted[id] ? "met" : "MISSED")
                print ""
            }
        }'
fi
