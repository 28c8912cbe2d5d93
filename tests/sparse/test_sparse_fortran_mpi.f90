! The Fortran form of the sparse solvers, on a chain whose ILU(0) in natural order is exact.
program test_sparse_fortran
    use, intrinsic :: iso_c_binding
    use mpi_f08
    use tideway
    implicit none
    integer, parameter :: n = 5
    type(tdw_sparse_options), parameter :: natural = &
        tdw_sparse_options(ordering=TDW_ORDERING_NATURAL)
    type(tdw_runtime) :: runtime
    integer(c_int32_t) :: row_start(n + 1), columns(3 * n)
    real(c_double) :: values(3 * n), b(n) ! which gives x = 1
    integer :: provided, last

    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
    call expect(tdw_runtime_create(MPI_COMM_WORLD, runtime), TDW_OK, '')
    last = merge(1, 0, tdw_runtime_rank(runtime) == tdw_runtime_ranks(runtime) - 1)
    call make_chain()
    call vectors_sections_and_columns_are_solved()
    call complex_values_and_wide_offsets_are_solved()
    call a_fault_on_one_rank_is_returned_on_all()
    call expect(tdw_runtime_destroy(runtime), TDW_OK, '')
    call MPI_Finalize()

contains

    subroutine make_chain()
        integer :: row, id, column, count
        count = 0
        row_start(1) = 1
        do row = 1, n
            id = n * tdw_runtime_rank(runtime) + row
            do column = max(id - 1, 1), min(id + 1, n * tdw_runtime_ranks(runtime))
                count = count + 1
                columns(count) = column
                values(count) = merge(3, -1, column == id)
            end do
            row_start(row + 1) = count + 1
            b(row) = sum(values(row_start(row):count))
        end do
        columns(count + 1:) = 0
        values(count + 1:) = 0
    end subroutine

    subroutine expect(status, expected, text)
        integer(c_int), intent(in) :: status, expected
        character(*), intent(in) :: text
        if (status == expected .and. index(tdw_last_error(), text) > 0) return
        print *, tdw_status_name(status), ': ', tdw_last_error()
        error stop 'a call returned the wrong status or message'
    end subroutine

    subroutine vectors_sections_and_columns_are_solved()
        type(tdw_sparse) :: solver
        type(tdw_sparse_info) :: info
        real(c_double) :: x(2 * n), many_b(n + 1, 2), many_x(n + 1, 2)
        call expect(tdw_sparse_create(runtime, row_start, columns, values, solver, natural), &
            TDW_OK, '')
        x = 7
        call expect(tdw_sparse_solve(solver, b, x(::2)), TDW_OK, '')
        if (any(abs(x(::2) - 1) > 1d-13) .or. any(abs(x(2::2) - 7) > 0)) &
            error stop 'a section is wrong'

        call expect(tdw_sparse_update(solver, row_start, columns, 2 * values), TDW_OK, '')
        many_b = reshape([2 * b, 0d0, 4 * b, 0d0], shape(many_b))
        many_x = 0
        call expect(tdw_sparse_solve(solver, many_b, many_x, tdw_solve_options(transposed=1)), &
            TDW_OK, '')
        if (any(abs(many_x(:n, 1) - 1) + abs(many_x(:n, 2) - 2) > 1d-13)) &
            error stop 'a column is wrong'

        call expect(tdw_sparse_describe(solver, info), TDW_OK, '')
        if (info%rows /= n .or. tdw_string(info%ordering_reason) /= 'it was asked for') &
            error stop 'the description is wrong'
        call expect(tdw_sparse_destroy(solver), TDW_OK, '')
    end subroutine

    subroutine complex_values_and_wide_offsets_are_solved()
        type(tdw_sparse) :: solver
        complex(c_float_complex) :: x(n)
        call expect(tdw_sparse_create(runtime, int(row_start, c_int64_t), columns, &
                                      cmplx(0, values, c_float), solver, natural), TDW_OK, '')
        call expect(tdw_sparse_solve(solver, cmplx(b, 0, c_float), x), TDW_OK, '')
        if (any(abs(x - (0, -1)) > 1e-5)) error stop 'the complex solution is wrong'
        call expect(tdw_sparse_destroy(solver), TDW_OK, '')
    end subroutine

    subroutine a_fault_on_one_rank_is_returned_on_all()
        type(tdw_sparse) :: solver
        real(c_double) :: x(n)
        real(c_float) :: narrow(n)
        call expect(tdw_sparse_create(runtime, row_start, columns(:3 * n - 9 * last), values, &
            solver), &
                    TDW_ERROR_ARGUMENT, 'ends past')
        call expect(tdw_sparse_create(runtime, row_start, columns, 0 * values, solver), &
                    TDW_ERROR_PIVOT, 'row 1 is zero')
        call expect(tdw_sparse_create(runtime, row_start, columns, values, solver), TDW_OK, '')
        call expect(tdw_sparse_solve(solver, b, x(:n - last)), TDW_ERROR_ARGUMENT, 'too short')
        call expect(tdw_sparse_solve(solver, real(b, c_float), narrow), &
            TDW_ERROR_ARGUMENT, 'their type')
        call expect(tdw_sparse_destroy(solver), TDW_OK, '')
    end subroutine
end program
