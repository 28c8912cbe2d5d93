#!/usr/bin/env bash
# With pkg-config's flags, a callback that is not declared recursive has a large local array to
# itself. A loop inside the callback stands in for a second thread.
# shellcheck source=tests/support/compile.sh
source "$TOP_SRCDIR/tests/support/compile.sh"

compiler_for any.f90 || exit 77
read -ra flags < <(PKG_CONFIG_PATH=$TOP_BUILDDIR/packaging pkg-config --cflags-only-other \
    tideway-fortran)

cat >scratch.f90 <<'END'
module bodies
    use, intrinsic :: iso_c_binding
    use tideway
    implicit none
    type(tdw_runtime) :: runtime
    procedure(tdw_loop_body), pointer :: again
contains
    integer(c_int) function fill(context, span) bind(c)
        type(c_ptr), value :: context
        type(tdw_span), intent(in) :: span
        integer, volatile :: work(50000)
        work = span%depth
        fill = 0
        if (span%depth == 0) fill = tdw_loop_run(runtime, tdw_range(0, 1), again)
        if (any(work /= span%depth)) fill = 1
    end function
end module
program private_arrays
    use bodies
    again => fill
    if (tdw_runtime_create(0, runtime) /= TDW_OK) error stop 2
    if (tdw_loop_run(runtime, tdw_range(0, 1), fill) /= TDW_OK) error stop 1
    if (tdw_runtime_destroy(runtime) /= TDW_OK) error stop 2
end program
END
build scratch.f90 "${flags[@]}"
./scratch || fail "two calls of a callback shared its local array"
