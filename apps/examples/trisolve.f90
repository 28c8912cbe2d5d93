! Solve L x = b across ranks and threads, where L is the lower triangle of the 5-point Laplacian.
!
!     mpirun -np 2 trisolve_fortran
module lower_system
    use, intrinsic :: iso_c_binding
    use tideway
    implicit none

    integer, parameter :: side = 300, order = side**2
    real(c_double), parameter :: diagonal = 4

    ! This rank's rows of L without its diagonal, in one-based CRS form with global columns.
    type :: system
        integer, allocatable :: row_start(:), column(:)
        real(c_double), allocatable :: value(:), b(:), x(:)
        integer(c_int32_t), pointer, contiguous :: slot(:) => null()
    end type

contains

    elemental real(c_double) function exact(id)
        integer, intent(in) :: id
        exact = 1 + mod(id - 1, 5)
    end function

    subroutine assemble(s, first, rows)
        type(system), intent(out) :: s
        integer, intent(in) :: first, rows
        integer :: row, id, next
        allocate (s%row_start(rows + 1), s%column(2 * rows), s%value(2 * rows), s%b(rows))
        s%value = -1
        s%row_start(1) = 1
        do row = 1, rows
            id = first + row - 1
            next = s%row_start(row)
            if (id > side) call add_entry(id - side)
            if (mod(id - 1, side) > 0) call add_entry(id - 1)
            s%row_start(row + 1) = next
            s%b(row) = diagonal * exact(id) - sum(exact(s%column(s%row_start(row):next - 1)))
        end do
    contains
        subroutine add_entry(column)
            integer, intent(in) :: column
            s%column(next) = column
            next = next + 1
        end subroutine
    end subroutine

    recursive integer(c_int) function solve_rows(context, batch) bind(c) result(cancel)
        type(c_ptr), value :: context
        type(tdw_batch), intent(in) :: batch
        type(system), pointer :: s
        integer(c_int32_t), pointer, contiguous :: rows(:)
        real(c_double) :: total
        integer :: k, row, e
        call c_f_pointer(context, s)
        rows => tdw_batch_nodes(batch)
        do k = 1, size(rows)
            row = rows(k)
            total = s%b(row)
            do e = s%row_start(row), s%row_start(row + 1) - 1
                total = total - s%value(e) * s%x(s%slot(e))
            end do
            s%x(row) = total / diagonal
        end do
        cancel = 0
    end function

end module

program trisolve
    use, intrinsic :: iso_fortran_env, only: error_unit
    use lower_system
    use mpi_f08
    implicit none

    type(tdw_runtime) :: runtime
    type(tdw_graph) :: graph
    type(tdw_graph_info) :: info
    type(tdw_range) :: mine
    type(system), target, save :: s
    real(c_double) :: error
    integer :: provided, rank, first, rows, id

    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
    call check(tdw_runtime_create(MPI_COMM_WORLD, runtime))
    rank = tdw_runtime_rank(runtime)
    call check(tdw_range_block(tdw_range(1, order + 1), rank, tdw_runtime_ranks(runtime), mine))
    first = int(mine%start)
    rows = int(mine%stop - mine%start)
    call assemble(s, first, rows)

    call check(tdw_graph_create(runtime, s%row_start, s%column, graph))
    s%slot => tdw_graph_slots(graph)
    allocate (s%x(tdw_graph_slot_count(graph)))
    call check(tdw_graph_carry(graph, s%x))
    call check(tdw_graph_run(graph, solve_rows, c_loc(s)))

    s%b = abs(s%x(:rows) - exact([(id, id=first, first + rows - 1)]))
    call check(tdw_max(runtime, TDW_SCOPE_RANKS, s%b, error))
    call check(tdw_graph_describe(graph, info))
    if (rank == 0) print '(i0, a, i0, a, f3.1)', order, ' rows in ', info%levels, &
        ' levels: the largest error is ', error

    call check(tdw_graph_destroy(graph))
    call check(tdw_runtime_destroy(runtime))
    call MPI_Finalize()
    if (error > 0) error stop 1

contains

    subroutine check(status)
        integer(c_int), intent(in) :: status
        if (status == TDW_OK) return
        write (error_unit, '(2a)') 'trisolve: ', tdw_last_error()
        call MPI_Abort(MPI_COMM_WORLD, 1)
    end subroutine

end program
