# shellcheck shell=bash
# Install PETSc, and test the plug-in. Give --with-petsc=PREFIX to test it with another PETSc.
if (($#)); then
    folder=build/petsc
    configure_in "$folder" "$@"
else
    folder=build/default
    install_packages libpetsc-real-dev
    configure_in "$folder"
    # shellcheck disable=SC2016 # This is make's variable.
    [[ -n $(make_says "$folder" '$(PETSC_LIBS)') ]] ||
        (cd "$folder" && ./config.status --quiet --recheck && ./config.status --quiet)
fi
launch_in "$folder" tests/petsc/test_preconditioner_mpi
make -s -C "$folder" -j"${jobs:?}" tests/petsc/solve
make -s -C "$folder" check-TESTS VERBOSE=1 check_PROGRAMS= check_LTLIBRARIES= \
    TESTS=tests/petsc/test_command_line.sh
