! Rows, payloads' shapes and run sets in Fortran, on chains of nodes through all ranks.
module chains
    use, intrinsic :: iso_c_binding
    use tideway
    implicit none

    integer, parameter :: length = 100 ! nodes on each rank
    type(tdw_runtime) :: runtime
    integer :: rank, ranks, before ! the nodes of lower ranks

    ! A value has two elements, at each of two ports. Edges read the first.
    type :: walk
        type(tdw_graph) :: graph
        integer :: x(2, 2, length) = 0, ghosts(2, 3) = 0
        type(walk), pointer :: earlier => null()
    end type

contains

    include 'expectations.inc'

    ! Graph k joins each node to the one k before it. A context makes one rank's ports short.
    integer(c_int) function give_stride(context, index, rows) result(cancel)
        type(c_ptr), value :: context
        integer(c_int32_t), value :: index
        type(tdw_rows), intent(inout) :: rows
        integer :: k
        rows%row_start = [(k, k=1, length + 1)]
        rows%after = [(max(before + k - index, 1), k=1, length)]
        rows%ports = [(merge(1, 0, before + k > index), k=1, length)]
        rows%weights = [(1, k=1, length)]
        if (c_associated(context) .and. index == 2 .and. rank == ranks - 1) rows%ports = [1]
        cancel = 0
    end function

    ! Each node gets one more than its predecessor has.
    recursive integer(c_int) function count_up(context, batch) bind(c) result(cancel)
        type(c_ptr), value :: context
        type(tdw_batch), intent(in) :: batch
        type(walk), pointer :: w
        integer(c_int32_t), pointer :: nodes(:), start(:), slot(:)
        integer :: k, e, i
        call c_f_pointer(context, w)
        nodes => tdw_batch_nodes(batch)
        start => tdw_graph_row_start(w%graph)
        slot => tdw_graph_slots(w%graph)
        do k = 1, size(nodes)
            i = nodes(k)
            w%x(:, 1, i) = 1
            do e = start(i), start(i + 1) - 1
                if (slot(e) > length) then
                    w%x(:, 1, i) = 1 + w%ghosts(:, slot(e) - length)
                else if (slot(e) > 0) then
                    w%x(:, 1, i) = 1 + w%x(:, 1, slot(e))
                end if
            end do
        end do
        cancel = 0
    end function

    recursive integer(c_int) function count_and_add(context, batch, accumulator) bind(c) &
            result(cancel)
        type(c_ptr), value :: context, accumulator
        type(tdw_batch), intent(in) :: batch
        type(walk), pointer :: w
        integer(c_int32_t), pointer :: total, nodes(:)
        call c_f_pointer(context, w)
        call c_f_pointer(accumulator, total)
        nodes => tdw_batch_nodes(batch)
        cancel = count_up(context, batch)
        total = total + sum(w%x(2, 1, nodes) + w%earlier%x(2, 1, nodes))
    end function

    recursive integer(c_int) function stop_at_7(context, batch) bind(c) result(cancel)
        type(c_ptr), value :: context
        type(tdw_batch), intent(in) :: batch
        cancel = 0
        if (c_associated(context)) return
        if (rank == ranks - 1 .and. any(tdw_batch_nodes(batch) == 7)) &
            cancel = tdw_cancel(7, 'a zero pivot  ')
    end function

    integer function first_count(graph)
        type(tdw_graph), intent(inout) :: graph
        type(walk), target :: w
        w%graph = graph
        call ok(tdw_graph_carry(graph, tdw_values(w%x, w%ghosts, ports=2)))
        call ok(tdw_graph_run(graph, count_up, c_loc(w)))
        call ok(tdw_graph_destroy(graph))
        first_count = w%x(2, 1, 1)
    end function

    subroutine a_triangle_is_taken_from_checked_rows()
        type(tdw_graph_spec), parameter :: &
            upper = tdw_graph_spec(triangle=TDW_TRIANGLE_UPPER, rows=TDW_ROWS_LEND)
        type(tdw_graph) :: graph, reversed
        integer(c_int32_t), pointer :: entries(:)
        integer :: row_start(length + 1), column(3 * length), k
        real(c_double) :: ones(3 * length)
        row_start = [(3 * k + 1, k=0, length)]
        column = [(max(k - 1, 1), k, min(k + 1, ranks * length), k=before + 1, before + length)]
        ones = 1
        call ok(tdw_graph_create(runtime, row_start + 0, column + 0, graph, upper, weights=ones))
        call ok(tdw_graph_reverse(graph, reversed))
        entries => tdw_graph_reversed_entries(reversed)
        call expect(size(entries) == length - 1 + min(rank, 1) .and. all(entries == 3), &
                    'reversed entries')
        call expect(size(tdw_graph_reversed_entries(graph)) == 0, 'only a reversed graph has them')
        call expect(first_count(graph) == ranks * length - before, 'the upper triangle')
        call expect(first_count(reversed) == before + 1, 'its reverse')

        k = merge(length - 1, 3 * length, rank == ranks - 1)
        call refused(tdw_graph_create(runtime, row_start, column, graph, weights=ones(:k)), &
                     'weights')
        call refused(tdw_graph_create(runtime, row_start, column, graph, priorities=ones(:k)), &
                     'priorities')
        call refused(tdw_graph_create(runtime, row_start, column, graph, ports=column(:k)), 'ports')
        call refused(tdw_graph_create(runtime, row_start, column, graph, lagged=ones(:k) > 0), &
                     'lagged')
        call refused(tdw_graph_create(runtime, row_start, column, graph, edge_weights=ones(:k)), &
                     'edge_w')
    end subroutine

    subroutine many_graphs_come_from_a_source()
        type(tdw_graph) :: graphs(3)
        integer, target :: k
        call ok(tdw_graph_create_many(runtime, tdw_graph_spec(), give_stride, graphs, &
                                      ids=[(int(before + k, c_int64_t), k=1, length)]))
        do k = 1, 3
            call expect(first_count(graphs(k)) == before / k + 1, 'each graph has its own stride')
        end do
        call ok(tdw_graph_create_many(runtime, tdw_graph_spec(length, rows=TDW_ROWS_DISCARD), &
                                      give_stride, graphs(:1)))
        call expect(size(tdw_graph_slots(graphs(1))) == 0, 'discarded rows have no slots')
        call ok(tdw_graph_destroy(graphs(1)))
        call refused(tdw_graph_create_many(runtime, tdw_graph_spec(length), give_stride, graphs, &
                                           c_loc(k)), 'ports')
    end subroutine

    subroutine runs_follow_reduce_and_cancel()
        type(walk), target :: up, down
        type(tdw_graph) :: graphs(1)
        type(tdw_run_set) :: set
        type(tdw_cancellation) :: why
        integer, target :: total, narrow(1, 3)
        integer :: first
        logical :: done
        call ok(tdw_graph_create_many(runtime, tdw_graph_spec(length), give_stride, graphs))
        up%graph = graphs(1)
        call ok(tdw_graph_reverse(up%graph, down%graph))
        down%earlier => up
        call ok(tdw_run_set_create(runtime, set))
        call ok(tdw_graph_start(up%graph, set, count_up, c_loc(up), &
                                tdw_values(up%x, up%ghosts, ports=2), number=first))
        call ok(tdw_graph_start(down%graph, set, count_and_add, &
                                tdw_monoid(TDW_OP_SUM, TDW_TYPE_INT32), &
                                c_loc(total), c_loc(down), follows=[0, first], &
                                payload=tdw_values(down%x, down%ghosts, ports=2)))
        done = .false.
        do while (.not. done)
            call ok(tdw_run_set_test(set, done))
        end do
        call ok(tdw_run_set_wait(set))
        call expect(total == ranks * length * (ranks * length + 1), 'the second run saw the first')

        call ok(tdw_graph_start(up%graph, set, stop_at_7, c_loc(up)))
        call ok(tdw_graph_start(up%graph, set, tdw_run_spec(c_funloc(stop_at_7))))
        call expect(tdw_run_set_wait(set) == TDW_CANCELLED, 'a body cancels its set')
        call ok(tdw_runtime_cancellation(runtime, why))
        call expect(why%id == (ranks - 1) * length + 7 .and. why%node == 7 .and. why%run == 2, &
                    'its node')
        call expect(tdw_string(why%reason)//'.' == 'a zero pivot.', 'its reason')

        call ok(tdw_graph_start(up%graph, set, count_up, c_loc(up), &
                                tdw_values(up%x, narrow, ports=2)))
        call refused(tdw_run_set_wait(set), 'differ in size')
        call ok(tdw_graph_carry_payload(up%graph, tdw_values(up%x(:, :, 2:), up%ghosts, ports=2)))
        call refused(tdw_graph_run(up%graph, count_up, c_loc(up)), 'too short')
        call ok(tdw_graph_carry_payload(up%graph))
        call ok(tdw_graph_run(up%graph, stop_at_7, c_loc(up)))
        call ok(tdw_run_set_destroy(set))
        call ok(tdw_graph_destroy(up%graph))
        call ok(tdw_graph_destroy(down%graph))
    end subroutine

    ! Each rank has one node, between the faces rank and rank + 1.
    subroutine faces_are_matched_in_arrays_of_one_length()
        integer(c_int64_t) :: faces(2), nodes(2)
        integer(c_int32_t) :: ports(2)
        faces = [rank, rank + 1]
        nodes = rank + 1
        ports = [1, 2]
        call ok(tdw_match_faces(runtime, faces, nodes, ports))
        call expect(nodes(1) == max(rank, 1) .and. ports(1) == merge(2, -1, rank > 0), &
                    'the far side')
        call refused(tdw_match_faces(runtime, faces, nodes, ports(:min(rank + 1, 2))), 'differ')
    end subroutine

end module

program test_fortran_runs_mpi
    use chains
    use mpi_f08
    implicit none
    integer :: provided

    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    before = rank * length
    call ok(tdw_runtime_create(MPI_COMM_WORLD, runtime, tdw_runtime_options(threads=2)))
    call a_triangle_is_taken_from_checked_rows()
    call many_graphs_come_from_a_source()
    call runs_follow_reduce_and_cancel()
    call faces_are_matched_in_arrays_of_one_length()
    call ok(tdw_runtime_destroy(runtime))
    call MPI_Finalize()
end program
