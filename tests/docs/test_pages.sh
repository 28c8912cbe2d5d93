#!/usr/bin/env bash
# The manual's code works. A block of C, C++ or Fortran that has a main program is built and run, on
# 2 ranks if it starts MPI, and must print what the page says. Any other must be an excerpt of code
# that is compiled. Blocks are named PAGE-LINE.
# shellcheck source=tests/support/compile.sh
source "$TOP_SRCDIR/tests/support/compile.sh"
shopt -s nullglob

awk -f "$TOP_SRCDIR/tests/docs/blocks.awk" "$TOP_SRCDIR/README.md" "$TOP_SRCDIR"/docs/*.md
mkdir excerpts
for block in *.c *.cpp *.f90; do
    grep -Eq '^ *(int main\(|program )' "$block" || mv "$block" excerpts
done
programs=(*.c *.cpp *.f90)
((${#programs[@]})) || fail "the pages have no program"

mapfile -t sources < <(find "$TOP_SRCDIR"/{apps,include,runtime,tests} -type f \
    \( -name '*.[ch]' -o -name '*.[ch]pp' -o -name '*.f90' -o -name '*.inc' \))
awk -f "$TOP_SRCDIR/tests/docs/excerpts.awk" excerpts/* "${programs[@]}" "${sources[@]}" ||
    fail "those blocks are neither whole programs nor excerpts of compiled code"

for program in "${programs[@]}"; do
    compiler_for "$program" || continue
    echo "== $program"
    flags=(-O0 -Wall -Werror)
    [[ $program != *.f90 ]] || flags+=(-Wno-unused-dummy-argument)
    if grep -Eq '^ *(#pragma |!\$)omp' "$program"; then
        flags+=("$(openmp_flag)") || continue
    fi
    build "$program" "${flags[@]}" || fail "$program does not build"
    ranks=2
    grep -qi MPI_Init "$program" || ranks=1
    run_ranks "$ranks" "./${program%.*}" >printed || fail "$program gave status $?"
    [[ ! -f ${program%.*}.output ]] || diff "${program%.*}.output" printed ||
        fail "$program does not print what its page says"
done
