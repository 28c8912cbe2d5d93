! Seeded graphs with ports, ragged values and lagged edges, run under a bound on every transport,
! against a serial loop. Every rank knows the whole problem.
module seeded_problem
    use, intrinsic :: iso_c_binding
    use tideway
    implicit none

    integer, parameter :: ports = 3, entries = 3, longest = 3, runs = 5, sweeps = 3
    integer :: rank, ranks, sweep, wrong, finished

    ! Of all nodes. A port of 0 is no edge, and an edge from no lower id is lagged.
    integer, allocatable :: owner(:), after(:, :), port(:, :), sizes(:, :)
    integer, allocatable :: inflows(:, :, :) ! by node, sweep and run

    ! Of this rank. The offsets are those of each node's values, and then of the other slots'.
    integer(c_int64_t), allocatable :: ids(:)
    integer(c_int64_t), allocatable :: offsets(:)
    integer(c_int32_t), pointer :: slots(:)
    real(c_double), allocatable, target :: values(:) ! a part for each buffer
    integer(c_int64_t) :: own ! elements in each

    type :: direction
        integer :: run
        real(c_double), allocatable :: ghosts(:), lagged(:), lagged_columns(:, :)
    end type

contains

    include 'expectations.inc'

    function draws(state, count, bound)
        integer(c_int64_t), intent(inout) :: state
        integer, intent(in) :: count, bound
        integer :: draws(count), k
        do k = 1, count
            state = mod(48271 * state, 2147483647_c_int64_t)
            draws(k) = mod(int(state / 7), bound)
        end do
    end function

    pure function elements(inflow, id, at, run)
        integer, intent(in) :: inflow, id, at, run
        integer :: elements(sizes(at, id)), k
        elements = [(mod(inflow + id + 7 * at + 3 * k + run, 10007), k=1, sizes(at, id))]
    end function

    ! A lagged value starts as its node's id.
    subroutine make_problem(seed, nodes)
        integer, intent(in) :: seed, nodes
        integer(c_int64_t) :: state
        integer :: run, now, id, e, from, at, read
        state = 1000003 * seed
        owner = draws(state, nodes, ranks)
        after = 1 + reshape(draws(state, entries * nodes, nodes), [entries, nodes])
        port = reshape(draws(state, entries * nodes, ports + 1), [entries, nodes])
        sizes = reshape(draws(state, ports * nodes, longest + 1), [ports, nodes])
        inflows = reshape([integer ::], [nodes, sweeps, runs], pad=[0])
        do run = 1, runs
            do now = 1, sweeps
                do id = 1, nodes
                    do e = 1, entries
                        from = after(e, id)
                        at = port(e, id)
                        if (at == 0) cycle
                        read = merge(now - 1, now, from >= id)
                        if (read == 0) then
                            inflows(id, now, run) = inflows(id, now, run) + from * sizes(at, from)
                        else
                            inflows(id, now, run) = inflows(id, now, run) + &
                                sum(elements(inflows(from, read, run), from, at, run))
                        end if
                    end do
                end do
            end do
        end do
    end subroutine

    recursive function value_of(d, slot, at, buffer) result(value)
        type(direction), intent(in), target :: d
        integer, intent(in) :: slot, at, buffer
        real(c_double), pointer :: value(:)
        integer :: k
        if (slot <= size(ids)) then
            k = (slot - 1) * ports + at
            value => values(buffer * own + offsets(k):buffer * own + offsets(k + 1) - 1)
        else
            k = size(ids) * (ports - 1) + slot
            value => d%ghosts(offsets(k) - own:offsets(k + 1) - own - 1)
        end if
    end function

    recursive integer(c_int) function solve(context, batch) bind(c) result(cancel)
        type(c_ptr), value :: context
        type(tdw_batch), intent(in) :: batch
        type(direction), pointer :: d
        integer(c_int32_t), pointer :: nodes(:)
        real(c_double), pointer :: value(:)
        integer :: k, e, id, slot, inflow
        call c_f_pointer(context, d)
        nodes => tdw_batch_nodes(batch)
        do k = 1, size(nodes)
            id = int(ids(nodes(k)))
            inflow = 0
            do e = 1, entries
                slot = slots((nodes(k) - 1) * entries + e)
                if (slot == 0) cycle
                inflow = inflow + nint(sum(value_of(d, slot, port(e, id), batch%buffer)))
            end do
            do e = 1, ports
                value => value_of(d, nodes(k), e, batch%buffer)
                value = elements(inflow, id, e, d%run)
            end do
        end do
        cancel = 0
    end function

    recursive integer(c_int) function compare(context, buffer) bind(c) result(cancel)
        type(c_ptr), value :: context
        integer(c_int32_t), value :: buffer
        type(direction), pointer :: d
        integer :: node, id, at
        call c_f_pointer(context, d)
        finished = finished + 1
        if (d%run /= finished) wrong = wrong + 1
        do node = 1, size(ids)
            id = int(ids(node))
            do at = 1, ports
                wrong = wrong + count(nint(value_of(d, node, at, buffer)) /= &
                                      elements(inflows(id, sweep, d%run), id, at, d%run))
            end do
        end do
        cancel = 0
    end function

    recursive type(c_ptr) function locate(context, which, length) bind(c) result(address)
        type(c_ptr), value :: context
        type(tdw_port), intent(in) :: which
        integer(c_int64_t), intent(inout) :: length
        type(direction), pointer :: d
        real(c_double), pointer :: value(:)
        call c_f_pointer(context, d)
        value => value_of(d, which%slot, which%port, which%buffer)
        length = size(value)
        address = c_null_ptr
        if (length > 0) address = c_loc(value(1))
    end function

    recursive integer(c_int) function pack_port(context, which, payload, bytes) bind(c) &
            result(cancel)
        type(c_ptr), value :: context, payload
        type(tdw_port), intent(in) :: which
        integer(c_int64_t), intent(inout) :: bytes
        type(direction), pointer :: d
        real(c_double), pointer :: room(:), values(:)
        call c_f_pointer(context, d)
        call c_f_pointer(payload, room, [sizes(which%port, which%id)])
        values => value_of(d, which%slot, which%port, which%buffer)
        room = values
        bytes = 8 * size(room)
        cancel = 0
    end function

    recursive integer(c_int) function unpack_port(context, which, payload, bytes) bind(c) &
            result(cancel)
        type(c_ptr), value :: context, payload
        type(tdw_port), intent(in) :: which
        integer(c_int64_t), value :: bytes
        type(direction), pointer :: d
        real(c_double), pointer :: arrived(:), value(:)
        call c_f_pointer(context, d)
        call c_f_pointer(payload, arrived, [bytes / 8])
        value => value_of(d, which%slot, which%port, 0)
        cancel = merge(1, 0, size(arrived) < size(value))
        if (cancel == 0) value = arrived(:size(value))
    end function

    subroutine make_part(runtime, graph, first)
        type(tdw_runtime), intent(in) :: runtime
        type(tdw_graph), intent(out) :: graph
        type(direction), intent(out) :: first
        type(tdw_port), allocatable :: others(:)
        integer, allocatable :: lengths(:)
        integer :: k, e, imports
        ids = pack([(k, k=1, size(owner))], owner == rank)
        call ok(tdw_graph_create(runtime, [(1 + entries * k, k=0, size(ids))], &
                                 [after(:, ids)], graph, ids=ids, ports=[port(:, ids)], &
                                 lagged=[after(:, ids) >= spread(ids, 1, entries)]))
        slots => tdw_graph_slots(graph)
        call ok(tdw_graph_ports(graph, others))
        imports = tdw_graph_slot_count(graph) - size(ids)
        lengths = [sizes(:, ids), (sizes(others(k)%port, others(k)%id), k=1, imports)]
        offsets = [(1 + sum(lengths(:k)), k=0, size(lengths))]
        own = sum(sizes(:, ids))
        allocate (first%ghosts(sum(lengths) - own), first%lagged(0))
        allocate (first%lagged_columns(longest, size(others) - imports), source=0.0_c_double)
        do k = imports + 1, size(others)
            e = sizes(others(k)%port, others(k)%id)
            first%lagged_columns(:e, k - imports) = real(others(k)%id, c_double)
            first%lagged = [first%lagged, first%lagged_columns(:e, k - imports)]
        end do
    end subroutine

    subroutine check_problem(runtime, most_open, packed)
        type(tdw_runtime), intent(in) :: runtime
        integer, intent(in) :: most_open
        logical, intent(in) :: packed
        type(tdw_graph) :: graph
        type(tdw_run_set) :: set
        type(tdw_payload) :: payload
        type(direction), target :: d(runs)
        integer :: run
        call make_part(runtime, graph, d(1))
        d(2:) = d(1)
        allocate (values(most_open * own))
        call ok(tdw_run_set_create(runtime, set, tdw_run_set_options(most_open)))
        do sweep = 1, sweeps
            wrong = 0
            finished = 0
            do run = 1, runs
                d(run)%run = run
                payload = tdw_in_place(8_c_int64_t, locate, lagged=d(run)%lagged)
                if (packed) payload = tdw_packed(8_c_int64_t * longest, pack_port, unpack_port, &
                                                 lagged=d(run)%lagged_columns, concurrent=run > 1)
                call ok(tdw_graph_start(graph, set, solve, c_loc(d(run)), payload, finish=compare, &
                                        finishes_after=run - 1))
            end do
            call ok(tdw_run_set_wait(set))
            call expect(wrong == 0 .and. finished == runs, &
                        'each run matches the serial loop, in order')
        end do
        call ok(tdw_run_set_destroy(set))
        call ok(tdw_graph_destroy(graph))
        deallocate (values)
    end subroutine

end module

program test_fortran_payloads_mpi
    use seeded_problem
    use mpi_f08
    implicit none
    type(tdw_runtime) :: runtime
    type(tdw_runtime_info) :: info
    type(tdw_statistics) :: mine
    integer :: provided, transport, seed, status

    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    do transport = TDW_TRANSPORT_AUTO, TDW_TRANSPORT_MESSAGE
        status = tdw_runtime_create(MPI_COMM_WORLD, runtime, &
                                    tdw_runtime_options(2, transport=transport))
        if (transport == TDW_TRANSPORT_AUTO) call ok(tdw_runtime_describe(runtime, info))
        if (status /= TDW_OK .and. info%hosts > 1) cycle ! only one host is sure to have them all
        call ok(status)
        do seed = 1, 6
            call make_problem(10 * transport + seed, 30 * ranks)
            call check_problem(runtime, 1 + mod(seed, 3), mod(seed, 2) == 1)
        end do
        call ok(tdw_runtime_statistics(runtime, mine))
        call expect(mine%waits == 6 * sweeps .and. mine%most_open_runs <= 3, &
                    'the statistics of runs')
        call ok(tdw_runtime_destroy(runtime))
    end do
    call MPI_Finalize()
end program
