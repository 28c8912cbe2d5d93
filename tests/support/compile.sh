# shellcheck shell=bash
# For tests that compile programs against the build tree. Source this, and work in $scratch.
# `make check` gives the compilers, each with its flags, in TEST_CC, TEST_CXX and TEST_FC. The last
# two begin with "no" if the build lacks them.
set -euo pipefail
# shellcheck source=tests/support/mpi.sh
source "$TOP_SRCDIR/tests/support/mpi.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "FAILED: $*"
    exit 1
}

# compiler_for FILE: set the array `compiler` by the file's suffix, or fail if there is none.
compiler_for() {
    case $1 in
    *.c) read -ra compiler <<<"$TEST_CC" ;;
    *.cpp) read -ra compiler <<<"$TEST_CXX" ;;
    *.f90) read -ra compiler <<<"$TEST_FC" ;;
    esac
    [[ ${compiler[0]} != no ]] && compiler+=(-I"$TOP_SRCDIR/include" -I"$TOP_BUILDDIR")
}

# openmp_flag: print the flag for `compiler`, or fail under ThreadSanitizer, which cannot see how
# OpenMP's runtime synchronises. Intel's compilers warn of GNU's flag.
openmp_flag() {
    [[ $TEST_CC != *-fsanitize=thread* ]] || return
    [[ $("${compiler[0]}" --version) == *Intel* ]] && echo -qopenmp || echo -fopenmp
}

# build FILE FLAG...: link it with the libraries, into a program that has its name less the suffix.
build() {
    local libraries=("$TOP_BUILDDIR/libtideway.la") link_flags
    read -ra link_flags <<<"$TEST_LDFLAGS"
    [[ $1 != *.f90 ]] || libraries=("$TOP_BUILDDIR/libtideway_fortran.la" "${libraries[@]}")
    compiler_for "$1"
    "${compiler[@]}" -c -o "$1.o" "$@" &&
        "$TOP_BUILDDIR/libtool" --quiet --tag=CC --mode=link "${compiler[@]}" "${@:2}" \
            -no-install -o "${1%.*}" "$1.o" "${link_flags[@]}" "${libraries[@]}" -lm
}
