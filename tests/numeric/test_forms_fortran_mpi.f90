! Arrays, structs, boxes, segments and started reductions, from Fortran.
module forms
    use, intrinsic :: iso_c_binding
    use tideway
    implicit none

    type, bind(c) :: summary
        real(c_double) :: total
        integer(c_int32_t) :: greatest
    end type

contains

    subroutine expect(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what
        if (holds) return
        print '(4a)', 'FAILED: ', what, '. Last error: ', tdw_last_error()
        error stop 1
    end subroutine

    subroutine ok(status)
        integer(c_int), intent(in) :: status
        call expect(status == TDW_OK, tdw_status_name(status))
    end subroutine

    recursive integer(c_int) function summarise(context, tile, accumulator) bind(c)
        type(c_ptr), value :: context, accumulator
        type(tdw_tile), intent(in) :: tile
        integer(c_int32_t), pointer :: field(:, :)
        type(summary), pointer :: so_far
        call c_f_pointer(context, field, [30, 20])
        call c_f_pointer(accumulator, so_far)
        associate (part => field(tile%axis(2)%first:tdw_span_last(tile%axis(2)), &
                                 tile%axis(1)%first:tdw_span_last(tile%axis(1))))
            so_far = summary(so_far%total + sum(part), max(so_far%greatest, maxval(part)))
        end associate
        summarise = 0
    end function

end module

program test_forms_fortran_mpi
    use forms
    use mpi_f08
    implicit none
    type(tdw_monoid), parameter :: plus = tdw_monoid(TDW_OP_SUM, TDW_TYPE_DOUBLE)
    type(tdw_runtime) :: runtime
    integer :: provided, ranks

    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
    call ok(tdw_runtime_create(MPI_COMM_WORLD, runtime, tdw_runtime_options(threads=2)))
    ranks = tdw_runtime_ranks(runtime)
    call a_struct_is_reduced_over_a_box()
    call several_dots_are_started_and_waited_for()
    call segments_count_from_one()
    call ok(tdw_runtime_destroy(runtime))
    call MPI_Finalize()

contains

    subroutine a_struct_is_reduced_over_a_box()
        integer(c_int32_t), target :: field(30, 20)
        type(tdw_monoid), target :: members(2)
        type(summary), target :: found
        integer :: k
        field = reshape([(k, k=1, 600)], shape(field))
        members = [plus, tdw_monoid(TDW_OP_MAX, TDW_TYPE_INT32)]
        call ok(tdw_loop_reduce_tiles(runtime, TDW_SCOPE_RANKS, [tdw_range(2, 20), tdw_range(2, 30)], &
                                      summarise, tdw_monoid(length=2, parts=c_loc(members)), &
                                      c_loc(found), c_loc(field)))
        call expect(nint(found%total) == ranks * sum(field(2:29, 2:19)), 'the sum of the interior')
        call expect(found%greatest == field(29, 19), 'its maximum')
    end subroutine

    subroutine several_dots_are_started_and_waited_for()
        real(c_double), target :: basis(100, 3), w(100), dots(3)
        type(tdw_input), target :: parts(3)
        integer :: k
        basis = spread([1, 2, 3], 1, 100)
        w = 2
        do k = 1, 3
            parts(k) = tdw_array(basis(:, k))
            parts(k)%y = c_loc(w)
        end do
        call ok(tdw_reduce(runtime, TDW_SCOPE_RANKS_START, tdw_input(100, parts=c_loc(parts)), &
                           tdw_monoid(TDW_OP_SUM, TDW_TYPE_DOUBLE, length=3), c_loc(dots)))
        call ok(tdw_reduce_wait(runtime, c_loc(dots)))
        call expect(all(nint(dots) == ranks * [200, 400, 600]), 'three dot products')
    end subroutine

    subroutine segments_count_from_one()
        real(c_double), target :: x(5), totals(3)
        integer, target :: offsets(4), spaced(8)
        type(tdw_segments), target :: rows
        type(tdw_input) :: input
        x = [1, 2, 3, 4, 5]
        offsets = [1, 3, 3, 6]
        rows = tdw_offsets(tdw_array(offsets))
        input = tdw_array(x)
        input%segments = c_loc(rows)
        call ok(tdw_reduce(runtime, TDW_SCOPE_RANKS, input, plus, c_loc(totals)))
        call expect(all(nint(totals) == ranks * [3, 0, 12]), 'the sum of each row')
        call ok(tdw_inclusive_scan(runtime, TDW_SCOPE_THREADS, input, plus, tdw_output(c_loc(x), 5)))
        call expect(all(nint(x) == [1, 3, 3, 7, 12]), 'the prefixes of each row')

        spaced(::2) = offsets
        rows = tdw_offsets(tdw_array(spaced(::2)))
        call expect(tdw_reduce(runtime, TDW_SCOPE_RANKS, input, plus, c_loc(totals)) == &
                    TDW_ERROR_ARGUMENT, 'offsets with gaps are refused')
    end subroutine

end program
