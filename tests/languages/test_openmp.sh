#!/usr/bin/env bash
# In each language, the bodies of graphs and loops run on the program's OpenMP team, and see its
# thread numbers and threadprivate data. The C program asks through the environment.
# shellcheck source=tests/support/compile.sh
source "$TOP_SRCDIR/tests/support/compile.sh"

export OMP_NUM_THREADS=3 OMP_WAIT_POLICY=passive
unset TIDEWAY_THREADS
for suffix in c cpp f90; do
    compiler_for "any.$suffix" || continue
    flag=$(openmp_flag) || exit 77
    cp "$TOP_SRCDIR/tests/languages/openmp_team.$suffix" "team_$suffix.$suffix"
    build "team_$suffix.$suffix" -O0 -Wall -Werror "$flag"
    setting=()
    [[ $suffix != c ]] || setting=(TIDEWAY_OPENMP=1)
    run_ranks 2 env "${setting[@]}" "./team_$suffix" || fail "openmp_team.$suffix gave status $?"
done
run_ranks 1 env TIDEWAY_OPENMP=1 ./team_c single || fail "a team was accepted under MPI_THREAD_SINGLE"
