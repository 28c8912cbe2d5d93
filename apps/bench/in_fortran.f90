! The work of languages.h in Fortran. Each callback hands its arrays to a plain kernel.
module in_fortran
    use, intrinsic :: iso_c_binding
    use tideway
    implicit none

    type, bind(c) :: language_problem
        type(tdw_runtime) :: runtime
        type(c_ptr) :: graph
        integer(c_int64_t) :: rows, entries
        type(c_ptr) :: row_start, slot, entry, diagonal, right_side, x
    end type

    type :: system
        integer(c_int32_t), pointer, contiguous :: row_start(:), slot(:)
        real(c_double), pointer, contiguous :: entry(:), diagonal(:), right_side(:), x(:)
    end type

contains

    type(system) function system_of(p) result(s)
        type(language_problem), intent(in) :: p
        call c_f_pointer(p%row_start, s%row_start, [p%rows + 1])
        call c_f_pointer(p%slot, s%slot, [p%entries])
        call c_f_pointer(p%entry, s%entry, [p%entries])
        call c_f_pointer(p%diagonal, s%diagonal, [p%rows])
        call c_f_pointer(p%right_side, s%right_side, [p%rows])
        call c_f_pointer(p%x, s%x, [p%rows])
    end function

    recursive subroutine solve_kernel(batch, row_start, slot, entry, diagonal, right_side, x)
        type(tdw_batch), intent(in) :: batch
        integer(c_int32_t), intent(in) :: row_start(*), slot(*)
        real(c_double), intent(in) :: entry(*), diagonal(*), right_side(*)
        real(c_double), intent(inout) :: x(*)
        integer(c_int32_t), pointer, contiguous :: rows(:)
        integer :: k
        if (batch%consecutive /= 0) then
            do k = batch%first, batch%first + batch%count - 1
                call solve_row(k)
            end do
        else
            rows => tdw_batch_nodes(batch)
            do k = 1, size(rows)
                call solve_row(rows(k))
            end do
        end if
    contains
        recursive subroutine solve_row(row)
            integer, value :: row
            real(c_double) :: total
            integer :: edge
            total = right_side(row)
            do edge = row_start(row), row_start(row + 1) - 1
                total = total - entry(edge) * x(slot(edge))
            end do
            x(row) = total / diagonal(row)
        end subroutine
    end subroutine

    recursive subroutine scale_kernel(span, diagonal, right_side, x)
        type(tdw_span), intent(in) :: span
        real(c_double), intent(in) :: diagonal(*), right_side(*)
        real(c_double), intent(inout) :: x(*)
        integer(c_int64_t) :: row
        do row = span%first, tdw_span_last(span)
            x(row) = right_side(row) * diagonal(row) + 1
        end do
    end subroutine

    recursive subroutine sum_kernel(span, diagonal, right_side, total)
        type(tdw_span), intent(in) :: span
        real(c_double), intent(in) :: diagonal(*), right_side(*)
        real(c_double), intent(inout) :: total
        integer(c_int64_t) :: row
        do row = span%first, tdw_span_last(span)
            total = total + right_side(row) * diagonal(row)
        end do
    end subroutine

    recursive integer(c_int) function solve_rows(context, batch) bind(c, name='') result(cancel)
        type(c_ptr), value :: context
        type(tdw_batch), intent(in) :: batch
        type(system), pointer :: s
        call c_f_pointer(context, s)
        call solve_kernel(batch, s%row_start, s%slot, s%entry, s%diagonal, s%right_side, s%x)
        cancel = 0
    end function

    recursive integer(c_int) function scale_rows(context, span) bind(c, name='') result(cancel)
        type(c_ptr), value :: context
        type(tdw_span), intent(in) :: span
        type(system), pointer :: s
        call c_f_pointer(context, s)
        call scale_kernel(span, s%diagonal, s%right_side, s%x)
        cancel = 0
    end function

    recursive integer(c_int) function sum_rows(context, span, accumulator) bind(c, name='')
        type(c_ptr), value :: context, accumulator
        type(tdw_span), intent(in) :: span
        type(system), pointer :: s
        real(c_double), pointer :: total
        call c_f_pointer(context, s)
        call c_f_pointer(accumulator, total)
        call sum_kernel(span, s%diagonal, s%right_side, total)
        sum_rows = 0
    end function

    integer(c_int) function solve_in_fortran(p) bind(c) result(status)
        type(language_problem), intent(in) :: p
        type(system), target :: s
        s = system_of(p)
        status = tdw_graph_run(tdw_graph(p%graph, p%rows), solve_rows, c_loc(s))
    end function

    integer(c_int) function scale_in_fortran(p) bind(c) result(status)
        type(language_problem), intent(in) :: p
        type(system), target :: s
        s = system_of(p)
        status = tdw_loop_run(p%runtime, tdw_range(1, p%rows + 1), scale_rows, c_loc(s))
    end function

    integer(c_int) function sum_in_fortran(p) bind(c) result(status)
        type(language_problem), intent(in) :: p
        type(system), target :: s
        s = system_of(p)
        status = tdw_loop_reduce(p%runtime, TDW_SCOPE_THREADS, tdw_range(1, p%rows + 1), sum_rows, &
                                 tdw_monoid(TDW_OP_SUM, TDW_TYPE_DOUBLE), p%x, c_loc(s))
    end function

end module
