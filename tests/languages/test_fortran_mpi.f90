! The Fortran module, on any number of ranks. Most tests use one chain of nodes through all ranks.
module fixtures
    use, intrinsic :: iso_c_binding
    use tideway
    implicit none

    integer, parameter :: length = 1000 ! nodes or elements on each rank
    type(tdw_runtime) :: runtime
    integer :: rank, ranks, before ! the nodes of lower ranks

    type :: particle
        real(c_double) :: mass, charge
        integer :: cell
    end type

    type :: walk
        type(tdw_graph) :: graph
        real(c_double), allocatable :: x(:, :)
    end type

contains

    include 'expectations.inc'

    subroutine chain_rows(row_start, after)
        integer, allocatable, intent(out) :: row_start(:), after(:)
        integer :: k
        after = [(k, k=max(before, 1), before + length - 1)]
        row_start = [1, (k + min(rank, 1), k=1, length)]
    end subroutine

    ! Each node gets one more than its predecessor has.
    recursive integer(c_int) function count_up(context, batch) bind(c) result(cancel)
        type(c_ptr), value :: context
        type(tdw_batch), intent(in) :: batch
        type(walk), pointer :: w
        integer(c_int32_t), pointer :: nodes(:), start(:), slot(:)
        integer :: k
        call c_f_pointer(context, w)
        nodes => tdw_batch_nodes(batch)
        start => tdw_graph_row_start(w%graph)
        slot => tdw_graph_slots(w%graph)
        do k = 1, size(nodes)
            w%x(:, nodes(k)) = 1 + sum(w%x(:, slot(start(nodes(k)):start(nodes(k) + 1) - 1)), dim=2)
        end do
        cancel = 0
    end function

    recursive integer(c_int) function add_nodes(context, batch, accumulator) bind(c) result(cancel)
        type(c_ptr), value :: context, accumulator
        type(tdw_batch), intent(in) :: batch
        integer(c_int64_t), pointer :: total
        call c_f_pointer(accumulator, total)
        total = total + sum(tdw_batch_nodes(batch))
        cancel = merge(1, 0, c_associated(context))
    end function

    recursive integer(c_int) function pack_column(context, node, payload) bind(c) result(cancel)
        type(c_ptr), value :: context, payload
        integer(c_int32_t), value :: node
        type(walk), pointer :: w
        integer(c_int32_t), pointer :: short
        call c_f_pointer(context, w)
        call c_f_pointer(payload, short)
        short = nint(w%x(1, node))
        cancel = 0
    end function

    recursive integer(c_int) function unpack_column(context, slot, payload) bind(c) result(cancel)
        type(c_ptr), value :: context, payload
        integer(c_int32_t), value :: slot
        type(walk), pointer :: w
        integer(c_int32_t), pointer :: short
        call c_f_pointer(context, w)
        call c_f_pointer(payload, short)
        w%x(:, slot) = short
        cancel = 0
    end function

    recursive integer(c_int) function count_rows(context, rows, counts) bind(c) result(cancel)
        type(c_ptr), value :: context
        type(tdw_span), intent(in) :: rows
        integer(c_int64_t), intent(inout) :: counts(*)
        integer(c_int64_t) :: row
        do row = rows%first, tdw_span_last(rows)
            counts(row) = min(before + row - 1, 1_c_int64_t)
        end do
        cancel = merge(1, 0, c_associated(context))
    end function

    recursive integer(c_int) function fill_rows(context, rows, row_start, after) bind(c)
        type(c_ptr), value :: context
        type(tdw_span), intent(in) :: rows
        integer(c_int64_t), intent(in) :: row_start(*)
        integer(c_int64_t), intent(inout) :: after(*)
        integer(c_int64_t) :: row
        do row = rows%first, tdw_span_last(rows)
            after(row_start(row):row_start(row + 1) - 1) = before + row - 1
        end do
        fill_rows = merge(1, 0, c_associated(context))
    end function

    recursive integer(c_int) function mark_span(context, span) bind(c) result(cancel)
        type(c_ptr), value :: context
        type(tdw_span), intent(in) :: span
        integer, pointer :: marks(:), mine(:)
        call c_f_pointer(context, marks, [length])
        mine => marks(span%first:tdw_span_last(span):span%stride)
        mine = mine + 1
        cancel = 0
    end function

    recursive integer(c_int) function mark_tile(context, tile) bind(c) result(cancel)
        type(c_ptr), value :: context
        type(tdw_tile), intent(in) :: tile
        integer, pointer :: marks(:, :), mine(:, :)
        call c_f_pointer(context, marks, [100, length / 100])
        mine => marks(tile%axis(2)%first:tdw_span_last(tile%axis(2)), &
                      tile%axis(1)%first:tdw_span_last(tile%axis(1)))
        mine = mine + 10
        cancel = 0
    end function

    recursive integer(c_int) function add_exactly(context, span, accumulator) bind(c) result(cancel)
        type(c_ptr), value :: context, accumulator
        type(tdw_span), intent(in) :: span
        real(c_double), pointer :: terms(:)
        type(tdw_exact_sum), pointer :: total
        call c_f_pointer(context, terms, [3])
        call c_f_pointer(accumulator, total)
        call tdw_exact_sum_add_array(total, terms(span%first:tdw_span_last(span)))
        cancel = 0
    end function

end module

! A code that uses the older module, whose communicators are integers.
subroutine integer_communicators_are_accepted()
    use fixtures
    use mpi
    implicit none
    type(tdw_runtime) :: alone
    call ok(tdw_runtime_create(MPI_COMM_SELF, alone, tdw_runtime_options(threads=1)))
    call expect(tdw_runtime_ranks(alone) == 1, 'MPI_COMM_SELF has one rank')
    call expect(tdw_runtime_workers(alone) == 1, 'options are passed on')
    call ok(tdw_runtime_destroy(alone))
    call refused(tdw_runtime_create(MPI_COMM_NULL, alone), 'MPI_COMM_NULL')
end subroutine

program test_fortran_mpi
    use fixtures
    use mpi_f08
    implicit none
    external :: integer_communicators_are_accepted
    integer :: provided

    call a_runtime_works_before_mpi_starts()
    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    before = rank * length
    call ok(tdw_runtime_create(MPI_COMM_WORLD, runtime, tdw_runtime_options(threads=2)))
    call expect(tdw_runtime_rank(runtime) == rank, 'the runtime has the f08 communicator')

    call integer_communicators_are_accepted()
    call strings_arrive_whole()
    call loops_visit_each_index_once()
    call graphs_count_from_one_however_they_were_built()
    call packed_payloads_and_reductions_reach_all_ranks()
    call the_caller_can_drive_a_graph()
    call statistics_and_files_follow_a_run()
    call short_arrays_are_refused_and_empty_ones_are_not()
    call arrays_and_sections_of_each_type_are_reduced()
    call components_and_complex_parts_are_reduced()
    call components_can_describe_a_graph()
    call scans_and_exact_sums_span_the_ranks()

    call ok(tdw_runtime_destroy(runtime))
    call a_rank_can_report_an_error_or_leave()
    call MPI_Finalize()

contains

    subroutine a_rank_can_report_an_error_or_leave()
        type(tdw_graph) :: graph
        call ok(tdw_runtime_create(MPI_COMM_WORLD, runtime, tdw_runtime_options(threads=1)))
        call ok(tdw_graph_generate(runtime, tdw_graph_spec(length), count_rows, fill_rows, graph))
        if (rank == 0) &
            call refused(tdw_runtime_defer_error(runtime, TDW_ERROR_ARGUMENT, 'bad mesh  '), 'mesh')
        call refused(tdw_runtime_statistics(runtime), 'bad mesh')
        if (rank > 0) call expect(tdw_runtime_statistics(runtime) == TDW_ERROR_USAGE, 'rank 0 left')
        call ok(tdw_graph_abandon(graph))
        call ok(tdw_runtime_abandon(runtime))
        call expect(.not. c_associated(runtime%handle), 'the handle is cleared')
        ! This one frees the communicators of the last.
        call ok(tdw_runtime_create(MPI_COMM_WORLD, runtime, tdw_runtime_options(threads=1)))
        call ok(tdw_runtime_destroy(runtime))
    end subroutine

    subroutine a_runtime_works_before_mpi_starts()
        call ok(tdw_runtime_create(MPI_COMM_WORLD, runtime, tdw_runtime_options(threads=1)))
        call expect(tdw_runtime_ranks(runtime) == 1, 'one rank without MPI')
        call ok(tdw_runtime_destroy(runtime))
        call expect(.not. c_associated(runtime%handle), 'the handle is cleared')
    end subroutine

    subroutine strings_arrive_whole()
        type(tdw_runtime_info) :: info
        call ok(tdw_runtime_describe(runtime, info))
        call expect(verify(tdw_string(info%processors), '0123456789,-') == 0, 'processors')
        call expect(tdw_status_name(TDW_ERROR_CYCLE)//'.' == 'TDW_ERROR_CYCLE.', 'a status')
        call expect(tdw_transport_name(TDW_TRANSPORT_RMA)//'.' == 'rma.', 'a transport')
        call expect(index(tdw_version(), '.') > 1, 'the version')
        call expect(index('avx512 avx2 baseline', tdw_instruction_set()) > 0, 'the kernels')
    end subroutine

    subroutine loops_visit_each_index_once()
        integer, target :: marks(length), expected(length)
        marks = 0
        call ok(tdw_loop_run(runtime, tdw_range(length, 0, -3), mark_span, c_loc(marks), &
                             tdw_loop_options(split=TDW_SPLIT_HALF)))
        call ok(tdw_loop_tiles(runtime, [tdw_range(2, 11), tdw_range(1, 101)], mark_tile, &
                               c_loc(marks)))
        expected = 10
        expected(:100) = 0
        expected(::3) = expected(::3) + 1
        call expect(all(marks == expected), 'each index is marked once')
    end subroutine

    ! Run the chain with two values per node, and destroy it.
    subroutine expect_last_count(graph, last)
        type(tdw_graph), intent(inout) :: graph
        integer, intent(in) :: last
        type(walk), target :: w
        w%graph = graph
        allocate (w%x(2, tdw_graph_slot_count(graph)))
        call ok(tdw_graph_carry(graph, w%x))
        call ok(tdw_graph_run(graph, count_up, c_loc(w)))
        call expect(all(nint(w%x(:, length)) == last), 'the count along the chain')
        call ok(tdw_graph_destroy(graph))
    end subroutine

    subroutine graphs_count_from_one_however_they_were_built()
        type(tdw_graph) :: graph, reversed
        integer, allocatable :: row_start(:), after(:), order(:)
        integer(c_int64_t), allocatable :: ids(:)
        call chain_rows(row_start, after)
        call ok(tdw_graph_create(runtime, row_start, after, graph))
        call ok(tdw_graph_plan(graph, 1d-8))
        call ok(tdw_graph_ids(graph, ids))
        call ok(tdw_graph_order(graph, order))
        call expect(all(ids(tdw_graph_slots(graph)) == after), 'slots lead back to the ids')
        call expect(order(1) == 1 .and. order(length) == length, 'the order counts from 1')
        call ok(tdw_graph_reverse(graph, reversed))
        call expect_last_count(graph, before + length)
        call expect_last_count(reversed, (ranks - rank - 1) * length + 1)

        call ok(tdw_graph_create(runtime, int(row_start, c_int64_t), after, graph, &
                                 tdw_graph_spec(clustering=TDW_CLUSTERING_NONE)))
        call expect_last_count(graph, before + length)
        call ok(tdw_graph_create(runtime, row_start, int(after, c_int64_t), graph))
        call expect_last_count(graph, before + length)
        call ok(tdw_graph_generate(runtime, tdw_graph_spec(length), count_rows, fill_rows, graph))
        call expect_last_count(graph, before + length)
    end subroutine

    subroutine packed_payloads_and_reductions_reach_all_ranks()
        type(walk), target :: w
        type(tdw_monoid), parameter :: plus = tdw_monoid(TDW_OP_SUM, TDW_TYPE_INT64)
        integer(c_int64_t), target :: total, seven
        call ok(tdw_graph_generate(runtime, tdw_graph_spec(length), count_rows, fill_rows, w%graph))
        allocate (w%x(1, tdw_graph_slot_count(w%graph)))
        call ok(tdw_graph_carry_packed(w%graph, 4_c_int64_t, pack_column, unpack_column, c_loc(w)))
        call ok(tdw_graph_run(w%graph, count_up, c_loc(w)))
        call expect(nint(w%x(1, length)) == before + length, 'packed counts')

        seven = 7
        call ok(tdw_graph_reduce(w%graph, add_nodes, plus, c_loc(total), initial=c_loc(seven)))
        call expect(total == 7 + ranks * length * (length + 1) / 2, 'the sum of all nodes')
        call expect(tdw_graph_reduce(w%graph, add_nodes, plus, c_loc(total), c_loc(w)) == &
                    TDW_CANCELLED, 'a body cancels')
        call ok(tdw_graph_destroy(w%graph))
    end subroutine

    subroutine the_caller_can_drive_a_graph()
        type(tdw_graph) :: graph
        integer :: node, taken
        call ok(tdw_graph_generate(runtime, tdw_graph_spec(length), count_rows, fill_rows, graph))
        call ok(tdw_graph_begin(graph))
        taken = 0
        do
            select case (tdw_graph_pop_ready(graph, node))
            case (TDW_POP_NODE)
                taken = taken + 1
                call expect(node == taken, 'nodes come in order')
                call ok(tdw_graph_complete(graph, node))
            case (TDW_POP_DONE)
                exit
            end select
        end do
        call ok(tdw_graph_end(graph))
        call expect(taken == length, 'all nodes come')
        call ok(tdw_graph_begin(graph))
        call ok(tdw_graph_cancel(graph))
        call expect(tdw_graph_end(graph) == TDW_CANCELLED, 'a driven run is cancelled')
        call ok(tdw_graph_destroy(graph))
    end subroutine

    subroutine expect_file(path, beginning)
        character(*), intent(in) :: path, beginning
        character(len(beginning)) :: text
        integer :: file
        if (rank > 0) return
        open (newunit=file, file=path, status='old')
        read (file, '(a)') text
        close (file, status='delete')
        call expect(text == beginning, path//' begins with '//beginning)
    end subroutine

    subroutine statistics_and_files_follow_a_run()
        ! These are padded with blanks, which are no part of the names.
        character(40), parameter :: trace = 'test_fortran_mpi.json', dot = 'test_fortran_mpi.dot'
        type(tdw_runtime) :: traced
        type(tdw_graph) :: graph
        type(tdw_statistics) :: mine, job
        call ok(tdw_runtime_create(MPI_COMM_WORLD, traced, trace=trace))
        call ok(tdw_graph_generate(traced, tdw_graph_spec(length), count_rows, fill_rows, graph))
        call ok(tdw_graph_write_dot(graph, TDW_VIEW_NODES, dot))
        call expect_last_count(graph, before + length)
        call ok(tdw_runtime_statistics(traced, mine))
        call ok(tdw_runtime_statistics(traced, job=job))
        call expect(mine%nodes == length .and. job%nodes == ranks * length, 'statistics')
        call ok(tdw_runtime_destroy(traced))
        call expect_file(dot, 'digraph')
        call expect_file(trace, '{')
    end subroutine

    subroutine short_arrays_are_refused_and_empty_ones_are_not()
        type(tdw_graph) :: graph, reversed
        integer, allocatable :: row_start(:), after(:), order(:)
        real(c_double), target :: x(length - 1)
        call chain_rows(row_start, after)
        call refused(tdw_graph_create(runtime, row_start, after(merge(2, 1, rank == 0):), graph), &
                     'after')
        call refused(tdw_graph_create(runtime, row_start - 1, after, graph), 'row_start')
        call ok(tdw_graph_create(runtime, row_start, after, graph))
        if (rank == ranks - 1) call refused(tdw_graph_carry(graph, x), 'too short')
        call refused(tdw_graph_reverse(graph, reversed), 'too short')
        call ok(tdw_graph_destroy(graph))

        call ok(tdw_graph_create(runtime, [1], after(:0), graph))
        call ok(tdw_graph_carry(graph, x(:0)))
        call ok(tdw_graph_order(graph, order))
        call expect(size(tdw_graph_slots(graph)) + size(order) == 0, 'an empty graph')
        call ok(tdw_graph_destroy(graph))
    end subroutine

    subroutine arrays_and_sections_of_each_type_are_reduced()
        integer :: k, whole(4, 5)
        integer(c_int64_t) :: wide
        real(c_float) :: single
        real(c_double), target :: double, x(3)
        complex(c_double_complex) :: z
        type(tdw_located), target :: peak
        whole = reshape([(k, k=1, 20)], shape(whole))
        call ok(tdw_sum(runtime, TDW_SCOPE_RANKS, whole(2, :), wide))
        call expect(wide == 50 * ranks, 'the sum of a row')
        call ok(tdw_dot(runtime, TDW_SCOPE_THREADS, whole(4:1:-1, 1), whole(1, :4), k))
        call expect(k == 4 + 15 + 18 + 13, 'the dot product of two sections')
        call ok(tdw_product(runtime, TDW_SCOPE_SERIAL, [(0d0, 1d0), (0d0, 2d0)], z))
        call expect(abs(z + 2) < 1d-15, 'a complex product')
        call ok(tdw_min(runtime, TDW_SCOPE_RANKS, [5.0, 3.0 + rank], single))
        call expect(nint(single) == 3, 'the least of all ranks')
        x = [1, 9, 4]
        call ok(tdw_max(runtime, TDW_SCOPE_RANKS, x(:min(rank, 1)), double))
        call expect(merge(double < -huge(x), double > 0, ranks == 1), 'an empty array')
        call ok(tdw_reduce(runtime, TDW_SCOPE_THREADS, tdw_array(x), &
                           tdw_monoid(TDW_OP_MAX_LOCATION, TDW_TYPE_DOUBLE), c_loc(peak)))
        call expect(nint(peak%value) == 9 .and. peak%location == 1, 'a location counts from 0')

        call refused(tdw_min(runtime, TDW_SCOPE_RANKS, [z], z), 'type')
        call refused(tdw_dot(runtime, TDW_SCOPE_RANKS, x, x(2:), double), 'count')
    end subroutine

    ! Some compilers lose a component's address, and tdw_array then needs the first element.
    subroutine expect_sum_of(input, expected, or_refusal)
        type(tdw_input), intent(in) :: input
        integer, intent(in) :: expected
        logical, intent(in) :: or_refusal
        real(c_double), target :: total
        integer(c_int) :: status
        total = -1
        status = tdw_reduce(runtime, TDW_SCOPE_THREADS, input, &
                            tdw_monoid(TDW_OP_SUM, TDW_TYPE_DOUBLE), c_loc(total))
        if (or_refusal .and. status == TDW_ERROR_ARGUMENT .and. nint(total) == -1) return
        call expect(status == TDW_OK .and. nint(total) == expected, 'the sum of a tdw_array')
    end subroutine

    subroutine components_and_complex_parts_are_reduced()
        type(particle), allocatable, target :: p(:)
        complex(c_double_complex), target :: z(3)
        real(c_double), pointer :: part(:), imaginary(:)
        real(c_double), target :: square(2, 2)
        type(tdw_input) :: kept
        real(c_double) :: total
        integer(c_int64_t) :: cells
        allocate (p(0:2))
        p(:) = [particle(1, 100, 7), particle(2, 200, 8), particle(3, 300, 9)]
        z = [(1, -10), (2, -20), (3, -30)]
        call ok(tdw_sum(runtime, TDW_SCOPE_RANKS, p%charge, total))
        call expect(nint(total) == 600 * ranks, 'the sum of a component')
        call ok(tdw_sum(runtime, TDW_SCOPE_THREADS, z%im, total))
        call expect(nint(total) == -60, 'the sum of imaginary parts')
        call ok(tdw_sum(runtime, TDW_SCOPE_THREADS, p(1:)%cell, cells))
        call expect(cells == 17, 'a component that is widened')
        call ok(tdw_max(runtime, TDW_SCOPE_THREADS, p(1:0:-1)%charge, total))
        call expect(nint(total) == 200, 'a component of a reversed section')
        call ok(tdw_dot(runtime, TDW_SCOPE_THREADS, p%charge, z%re, total))
        call expect(nint(total) == 1400, 'the dot product of two strides')
        call ok(tdw_min(runtime, TDW_SCOPE_THREADS, p([2, 1])%charge, total))
        call expect(nint(total) == 200, 'a vector subscript')
        call ok(tdw_product(runtime, TDW_SCOPE_THREADS, p%mass - z%im, total))
        call expect(nint(total) == 11 * 22 * 33, 'an expression')
        call ok(tdw_reproducible_sum(runtime, TDW_SCOPE_THREADS, p%charge, z(2)%re))
        call expect(abs(z(2) - (600, -20)) < 1d-9, 'a part as the result')

        part => p%charge
        call ok(tdw_sum(runtime, TDW_SCOPE_THREADS, part, total))
        call expect(nint(total) == 600, 'the sum through a pointer')

        call expect_sum_of(tdw_array(p%charge), 600, or_refusal=.true.)
        call expect_sum_of(tdw_array(p(1:1)%charge), 200, or_refusal=.true.)
        ! ifx 2026 crashes on a complex part that is given for a pointer, so these go through one.
        imaginary => z(::2)%im
        call expect_sum_of(tdw_array(imaginary), -40, or_refusal=.true.)
        call expect_sum_of(tdw_array(part, part(1)), 600, or_refusal=.false.)
        imaginary => z(3:1:-2)%im
        call expect_sum_of(tdw_array(imaginary, imaginary(1)), -40, or_refusal=.false.)
        kept = tdw_array(p%charge, p(0)%charge)
        p(1)%charge = 1200
        call expect_sum_of(kept, 1600, or_refusal=.false.)
        square = reshape([1, 2, 30, 40], [2, 2])
        call expect_sum_of(tdw_array(square(2, :)), 42, or_refusal=.false.)
        nullify (part)
        kept = tdw_array(part)
        call expect(kept%count < 0, 'a null pointer gives a count that is refused')
    end subroutine

    subroutine create_through(row_start, after, graph)
        integer, pointer, intent(in) :: row_start(:), after(:)
        type(tdw_graph), intent(out) :: graph
        call ok(tdw_graph_create(runtime, row_start, after, graph))
    end subroutine

    subroutine components_can_describe_a_graph()
        type(particle), allocatable, target :: rows(:), edges(:)
        integer, allocatable :: row_start(:), after(:)
        integer, pointer :: starts(:), entries(:)
        type(tdw_graph) :: graph
        call chain_rows(row_start, after)
        allocate (rows(size(row_start)), edges(size(after)), source=particle(0, 0, 0))
        rows%cell = row_start
        edges%cell = after
        starts => rows%cell
        entries => edges%cell
        call create_through(starts, entries, graph)
        call expect_last_count(graph, before + length)
    end subroutine

    subroutine scans_and_exact_sums_span_the_ranks()
        integer(c_int32_t), target :: counts(length), starts(length), one, total
        real(c_double), target :: terms(3), exact
        type(tdw_exact_sum) :: partial
        type(tdw_monoid) :: plus
        counts = 2
        one = 1
        call ok(tdw_monoid_builtin(TDW_OP_SUM, TDW_TYPE_INT32, plus))
        call ok(tdw_exclusive_scan(runtime, TDW_SCOPE_RANKS, tdw_array(counts), plus, &
                                   tdw_output(c_loc(starts), length), c_loc(one), c_loc(total)))
        call expect(starts(2) == 2 * before + 3 .and. total == 2 * ranks * length + 1, 'offsets')
        call ok(tdw_inclusive_scan(runtime, TDW_SCOPE_THREADS, tdw_array(counts), plus, &
                                   tdw_output(c_loc(starts), length)))
        call expect(starts(length) == 2 * length, 'an inclusive scan')

        terms = [1d100, 1d0, -1d100]
        call ok(tdw_reproducible_sum(runtime, TDW_SCOPE_RANKS, terms, exact))
        call expect(nint(exact) == ranks, 'an exact sum')
        call ok(tdw_reproducible_dot(runtime, TDW_SCOPE_RANKS, terms, [1d0, 3d0, 1d0], exact))
        call expect(nint(exact) == 3 * ranks, 'an exact dot product')
        call ok(tdw_loop_reduce(runtime, TDW_SCOPE_RANKS, tdw_range(1, 4), add_exactly, &
                                tdw_monoid(TDW_OP_REPRODUCIBLE_SUM, TDW_TYPE_DOUBLE), &
                                c_loc(exact), c_loc(terms)))
        call expect(nint(exact) == ranks, 'an exact sum in a loop')
        call tdw_exact_sum_add(partial, 5d0)
        call expect(nint(tdw_exact_sum_round(partial)) == 5, 'an accumulator of its own')
    end subroutine

end program
