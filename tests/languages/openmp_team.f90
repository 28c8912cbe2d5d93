! See test_openmp.sh.
module team
    use, intrinsic :: iso_c_binding
    use omp_lib
    use tideway
    implicit none

    integer, parameter :: nodes = 60, attempts = 200
    type(tdw_runtime) :: runtime
    integer :: mark, visits
    !$omp threadprivate(mark, visits)

contains

    recursive integer(c_int) function visit(worker, count) result(cancel)
        integer, intent(in) :: worker, count
        real(c_double) :: until
        visits = visits + count
        until = omp_get_wtime() + 2d-4 * count
        do while (omp_get_wtime() < until)
        end do
        cancel = merge(0, 1, omp_get_thread_num() == worker .and. mark == 100 + worker)
    end function

    recursive integer(c_int) function visit_batch(context, batch) bind(c) result(cancel)
        type(c_ptr), value :: context
        type(tdw_batch), intent(in) :: batch
        cancel = visit(batch%worker, batch%count) + merge(1, 0, c_associated(context))
    end function

    recursive integer(c_int) function visit_span(context, span) bind(c) result(cancel)
        type(c_ptr), value :: context
        type(tdw_span), intent(in) :: span
        cancel = visit(span%worker, int(span%count)) + merge(1, 0, c_associated(context))
    end function

    subroutine check(status)
        integer(c_int), intent(in) :: status
        if (status == TDW_OK) return
        print '(2a)', 'FAILED: ', tdw_last_error()
        error stop 1
    end subroutine

    ! A graph if there is one, and otherwise a loop.
    subroutine expect_the_team_to_share(graph)
        type(tdw_graph), intent(in), optional :: graph
        integer :: attempt, total, threads, fewest
        do attempt = 1, attempts
            !$omp parallel
            mark = 100 + omp_get_thread_num()
            visits = 0
            !$omp end parallel
            if (present(graph)) then
                call check(tdw_graph_run(graph, visit_batch))
            else
                call check(tdw_loop_run(runtime, tdw_range(0, nodes), visit_span))
            end if
            total = 0
            threads = 0
            !$omp parallel reduction(+ : total, threads)
            total = total + visits
            threads = threads + min(visits, 1)
            !$omp end parallel
            if (total /= nodes) error stop 'the team did not make each visit'
            call check(tdw_min(runtime, TDW_SCOPE_RANKS, [threads], fewest))
            if (fewest >= 2) return
        end do
        error stop 'one thread did all the work'
    end subroutine

end module

program openmp_team
    use team
    use mpi_f08
    implicit none
    type(tdw_graph) :: graph
    integer :: provided, k

    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
    call check(tdw_runtime_create(MPI_COMM_WORLD, runtime, tdw_runtime_options(openmp=1)))
    if (tdw_runtime_workers(runtime) /= omp_get_max_threads()) error stop 'the team differs'
    ! Each rank's last node runs after node 1.
    call check(tdw_graph_create(runtime, [(1, k=1, nodes), 2], [1], graph))
    call expect_the_team_to_share(graph)
    call expect_the_team_to_share()
    call check(tdw_graph_destroy(graph))
    call check(tdw_runtime_destroy(runtime))
    call MPI_Finalize()
end program
