# shellcheck shell=bash
# Check that -Ofast breaks no promise, and what configure makes of odd flags, wrappers and systems.
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# configure_says TEXT OPTION...: configure in a new folder, with or without success.
configure_says() {
    local folder
    folder=$(mktemp -d -p "$scratch")
    (cd "$folder" && "$root/configure" --disable-dependency-tracking "${@:2}" >out 2>&1) || true
    grep -qF -- "$1" "$folder/out" || die "configure ${*:2} did not say '$1': $(tail -5 "$folder/out")"
    echo "PASS: configure ${*:2}"
}

fast_flags_keep_the_promises_and_leave_the_host_alone() {
    local folder=build/flags libraries=(libtideway.la)
    configure_in "$folder" CFLAGS="-Ofast -ffinite-math-only" FCFLAGS=-Ofast LDFLAGS=-ffast-math
    [[ $(make_says "$folder" "\$(FC)") == no ]] || libraries+=(libtideway_fortran.la)
    make -s -C "$folder" -j"${jobs:?}" "${libraries[@]}" >/dev/null
    mpicc -Iinclude -o "$scratch/host" tests/support/ieee_host.c -lm \
        -Wl,--no-as-needed "$folder"/.libs/libtideway*.so -Wl,-rpath,"$root/$folder/.libs"
    "$scratch/host"
    echo "PASS: a library built with -Ofast"
}

intels_wrappers_are_found_together() {
    local pair
    for pair in mpiicx:mpicc mpiicpx:mpicxx mpiifx:mpifort; do
        printf '#!/bin/sh\nexec %s "$@"\n' "${pair#*:}" >"$scratch/${pair%:*}"
        chmod +x "$scratch/${pair%:*}"
    done
    PATH=$scratch:$PATH configure_says "whether mpiicpx links MPI... yes" MPICC=mpiicx
    grep -qF "whether mpiifx links mpi_f08... yes" "$scratch"/*/out || die "mpiifx was not chosen"
}

what_cannot_work_is_named() {
    local quick=(MPICXX=no MPIFC=no)
    mkdir "$scratch/linux"
    echo '#error' | tee "$scratch/linux/futex.h" >"$scratch/fenv.h"
    configure_says "lacks Linux's futexes" "${quick[@]}" CPPFLAGS="-I$scratch"
    rm -r "$scratch/linux"
    configure_says "lacks femode_t" "${quick[@]}" CPPFLAGS="-I$scratch"
    configure_says "rounds constants" "${quick[@]}" CFLAGS=-fsingle-precision-constant
}

fast_flags_keep_the_promises_and_leave_the_host_alone
intels_wrappers_are_found_together
what_cannot_work_is_named
