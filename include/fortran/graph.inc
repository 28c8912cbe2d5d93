! Dependency graphs. Rows are `contiguous`, so that components arrive whole: see typed.in.

recursive integer(c_int) function create_from_spec(runtime, spec, graph) result(status)
    type(tdw_runtime), intent(in) :: runtime
    type(tdw_graph_spec), intent(in) :: spec
    type(tdw_graph), intent(out) :: graph
    status = c_graph_create(runtime%handle, spec, graph%handle)
    if (status == TDW_OK) graph = tdw_graph(graph%handle, spec%nodes, runtime)
end function

! From CRS arrays. The spec gives everything else.
recursive integer(c_int) function create_from_64(runtime, row_start, after, graph, spec) &
        result(status)
    type(tdw_runtime), intent(in) :: runtime
    integer(c_int64_t), intent(in), contiguous, target :: row_start(:), after(:)
    type(tdw_graph), intent(out) :: graph
    type(tdw_graph_spec), intent(in), optional :: spec
    type(tdw_graph_spec) :: rows
    integer(c_int64_t) :: edges
    if (present(spec)) rows = spec
    rows%nodes = max(size(row_start, kind=c_int64_t) - 1, 0_c_int64_t)
    rows%after = c_null_ptr
    if (rows%nodes > 0) then
        rows%row_start = c_loc(row_start(1))
        edges = row_start(rows%nodes + 1) - rows%base
        if (size(after, kind=c_int64_t) < edges) then
            status = tdw_runtime_defer_error(runtime, TDW_ERROR_ARGUMENT, &
                                             'row_start ends past the last entry of after')
        else if (edges > 0) then
            rows%after = c_loc(after(1))
        end if
    end if
    status = create_from_spec(runtime, rows, graph)
end function

! Narrow arrays are widened on the heap, as an expression's copy might not fit on the stack.
recursive integer(c_int) function create_from_32_64(runtime, row_start, after, graph, spec) &
        result(status)
    type(tdw_runtime), intent(in) :: runtime
    integer(c_int32_t), intent(in), contiguous :: row_start(:)
    integer(c_int64_t), intent(in), contiguous :: after(:)
    type(tdw_graph), intent(out) :: graph
    type(tdw_graph_spec), intent(in), optional :: spec
    integer(c_int64_t), allocatable :: wide(:)
    call widen(runtime, row_start, wide)
    status = create_from_64(runtime, wide, after, graph, spec)
end function

recursive integer(c_int) function create_from_64_32(runtime, row_start, after, graph, spec) &
        result(status)
    type(tdw_runtime), intent(in) :: runtime
    integer(c_int64_t), intent(in), contiguous :: row_start(:)
    integer(c_int32_t), intent(in), contiguous :: after(:)
    type(tdw_graph), intent(out) :: graph
    type(tdw_graph_spec), intent(in), optional :: spec
    integer(c_int64_t), allocatable :: wide(:)
    call widen(runtime, after, wide)
    status = create_from_64(runtime, row_start, wide, graph, spec)
end function

recursive integer(c_int) function create_from_32(runtime, row_start, after, graph, spec) &
        result(status)
    type(tdw_runtime), intent(in) :: runtime
    integer(c_int32_t), intent(in), contiguous :: row_start(:), after(:)
    type(tdw_graph), intent(out) :: graph
    type(tdw_graph_spec), intent(in), optional :: spec
    integer(c_int64_t), allocatable :: wide(:)
    call widen(runtime, row_start, wide)
    status = create_from_64_32(runtime, wide, after, graph, spec)
end function

! If memory is short, the array is left empty and the creation that follows fails on every rank.
recursive subroutine widen(runtime, narrow, wide)
    type(tdw_runtime), intent(in) :: runtime
    integer(c_int32_t), intent(in), contiguous :: narrow(:)
    integer(c_int64_t), allocatable, intent(out) :: wide(:)
    integer :: failure
    allocate (wide(size(narrow, kind=c_int64_t)), stat=failure)
    if (failure == 0) then
        wide(:) = narrow
    else
        failure = tdw_runtime_defer_error(runtime, TDW_ERROR_MEMORY, &
                                          'there is no memory to widen the rows to 64 bits')
        allocate (wide(0))
    end if
end subroutine

recursive integer(c_int) function tdw_graph_generate(runtime, spec, count, fill, graph, context) &
        result(status)
    type(tdw_runtime), intent(in) :: runtime
    type(tdw_graph_spec), intent(in) :: spec
    procedure(tdw_row_counter) :: count
    procedure(tdw_row_filler) :: fill
    type(tdw_graph), intent(out) :: graph
    type(c_ptr), intent(in), optional :: context
    status = c_graph_generate(runtime%handle, spec, c_funloc(count), c_funloc(fill), &
                              or_null(context), graph%handle)
    if (status == TDW_OK) graph = tdw_graph(graph%handle, spec%nodes, runtime)
end function

recursive integer(c_int) function tdw_graph_reverse(graph, reversed) result(status)
    type(tdw_graph), intent(in) :: graph
    type(tdw_graph), intent(out), target :: reversed
    status = c_graph_reverse(graph%handle, c_loc(reversed%handle))
    if (status == TDW_OK) reversed = tdw_graph(reversed%handle, graph%nodes, graph%runtime)
end function

recursive integer(c_int) function tdw_graph_destroy(graph) result(status)
    type(tdw_graph), intent(inout) :: graph
    status = c_graph_destroy(graph%handle)
    if (.not. c_associated(graph%handle)) graph = tdw_graph()
end function

recursive integer(c_int) function tdw_graph_abandon(graph) result(status)
    type(tdw_graph), intent(inout) :: graph
    status = c_graph_abandon(graph%handle)
    graph = tdw_graph()
end function

recursive integer(c_int) function tdw_graph_describe(graph, info) result(status)
    type(tdw_graph), intent(in) :: graph
    type(tdw_graph_info), intent(out), target :: info
    status = c_graph_describe(graph%handle, c_loc(info))
end function

recursive integer(c_int) function tdw_graph_write_dot(graph, view, path) result(status)
    type(tdw_graph), intent(in) :: graph
    integer(c_int), intent(in) :: view
    character(*), intent(in) :: path
    status = c_graph_write_dot(graph%handle, view, trim(path)//c_null_char)
end function

recursive integer(c_int32_t) function tdw_graph_slot_count(graph) result(slots)
    type(tdw_graph), intent(in) :: graph
    slots = c_graph_slot_count(graph%handle)
end function

recursive function tdw_graph_row_start(graph) result(row_start)
    type(tdw_graph), intent(in) :: graph
    integer(c_int32_t), pointer, contiguous :: row_start(:)
    row_start => no_indices
    if (c_associated(graph%handle)) &
        call c_f_pointer(c_graph_row_start(graph%handle), row_start, [graph%nodes + 1])
end function

recursive function tdw_graph_slots(graph) result(slots)
    type(tdw_graph), intent(in) :: graph
    integer(c_int32_t), pointer, contiguous :: slots(:), row_start(:)
    integer(c_int32_t) :: edges
    slots => no_indices
    row_start => tdw_graph_row_start(graph)
    if (size(row_start) == 0) return
    edges = row_start(size(row_start)) - row_start(1)
    if (edges > 0) call c_f_pointer(c_graph_slots(graph%handle), slots, [edges])
end function

! This allocates the array.
recursive integer(c_int) function tdw_graph_ids(graph, ids) result(status)
    type(tdw_graph), intent(in) :: graph
    integer(c_int64_t), allocatable, target, intent(out) :: ids(:)
    type(c_ptr) :: first
    allocate (ids(tdw_graph_slot_count(graph)))
    first = c_null_ptr
    if (size(ids) > 0) first = c_loc(ids(1))
    status = c_graph_ids(graph%handle, first)
end function

! Likewise.
recursive integer(c_int) function tdw_graph_order(graph, nodes) result(status)
    type(tdw_graph), intent(in) :: graph
    integer(c_int32_t), allocatable, target, intent(out) :: nodes(:)
    type(c_ptr) :: first
    allocate (nodes(graph%nodes))
    first = c_null_ptr
    if (size(nodes) > 0) first = c_loc(nodes(1))
    status = c_graph_order(graph%handle, first)
end function

recursive integer(c_int) function tdw_graph_plan(graph, seconds_per_node) result(status)
    type(tdw_graph), intent(in) :: graph
    real(c_double), intent(in) :: seconds_per_node
    status = c_graph_plan(graph%handle, seconds_per_node)
end function

! For any type: tdw_graph_carry(graph, c_loc(x), c_sizeof(x(1))).
recursive integer(c_int) function carry_bytes(graph, array, size) result(status)
    type(tdw_graph), intent(in) :: graph
    type(c_ptr), intent(in) :: array
    integer(c_int64_t), intent(in) :: size
    status = c_graph_carry(graph%handle, array, size)
end function

! As the dummy is a contiguous pointer, the compiler refuses an array that it would have to copy.
recursive integer(c_int) function carry_vector(graph, array) result(status)
    type(tdw_graph), intent(in) :: graph
    real(c_double), pointer, contiguous, intent(in) :: array(:)
    real(c_double), pointer, contiguous :: columns(:, :)
    nullify (columns)
    if (associated(array)) columns(1:1, 1:size(array, kind=c_int64_t)) => array
    status = carry_columns(graph, columns)
end function

! A column for each slot. Perhaps only this rank has too few, so the others must be told.
recursive integer(c_int) function carry_columns(graph, array) result(status)
    type(tdw_graph), intent(in) :: graph
    real(c_double), pointer, contiguous, intent(in) :: array(:, :)
    type(c_ptr) :: first
    integer(c_int64_t) :: extent(2)
    extent = [1, 0]
    if (associated(array)) extent = shape(array, c_int64_t)
    first = c_null_ptr
    if (all(extent > 0)) first = c_loc(array(lbound(array, 1), lbound(array, 2)))
    if (extent(2) < tdw_graph_slot_count(graph) .and. extent(1) > 0) then
        status = tdw_runtime_defer_error(graph%runtime, TDW_ERROR_ARGUMENT, &
            'the array to carry is too short: it needs tdw_graph_slot_count() elements or columns')
    else
        status = carry_bytes(graph, first, extent(1) * c_sizeof(0.0_c_double))
    end if
end function

recursive integer(c_int) function tdw_graph_carry_packed(graph, size, pack, unpack, context) &
        result(status)
    type(tdw_graph), intent(in) :: graph
    integer(c_int64_t), intent(in) :: size
    procedure(tdw_packer) :: pack
    procedure(tdw_unpacker) :: unpack
    type(c_ptr), intent(in), optional :: context
    status = c_graph_carry_packed(graph%handle, size, c_funloc(pack), c_funloc(unpack), &
                                  or_null(context))
end function

recursive function tdw_batch_nodes(batch) result(nodes)
    type(tdw_batch), intent(in) :: batch
    integer(c_int32_t), pointer, contiguous :: nodes(:)
    call c_f_pointer(batch%nodes, nodes, [batch%count])
end function

recursive integer(c_int) function tdw_graph_run(graph, body, context) result(status)
    type(tdw_graph), intent(in) :: graph
    procedure(tdw_graph_body) :: body
    type(c_ptr), intent(in), optional :: context
    status = c_graph_run(graph%handle, c_funloc(body), or_null(context))
end function

recursive integer(c_int) function tdw_graph_reduce(graph, body, monoid, result, context, initial) &
        result(status)
    type(tdw_graph), intent(in) :: graph
    procedure(tdw_graph_fold) :: body
    type(tdw_monoid), intent(in) :: monoid
    type(c_ptr), intent(in) :: result
    type(c_ptr), intent(in), optional :: context, initial
    status = c_graph_reduce(graph%handle, c_funloc(body), or_null(context), monoid, &
                            or_null(initial), result)
end function

recursive integer(c_int) function tdw_graph_begin(graph) result(status)
    type(tdw_graph), intent(in) :: graph
    status = c_graph_begin(graph%handle)
end function

recursive integer(c_int) function tdw_graph_pop_ready(graph, node) result(found)
    type(tdw_graph), intent(in) :: graph
    integer(c_int32_t), intent(out), target :: node
    found = c_graph_pop_ready(graph%handle, c_loc(node))
end function

recursive integer(c_int) function tdw_graph_complete(graph, node) result(status)
    type(tdw_graph), intent(in) :: graph
    integer(c_int32_t), intent(in) :: node
    status = c_graph_complete(graph%handle, node)
end function

recursive integer(c_int) function tdw_graph_cancel(graph) result(status)
    type(tdw_graph), intent(in) :: graph
    status = c_graph_cancel(graph%handle)
end function

recursive integer(c_int) function tdw_graph_end(graph) result(status)
    type(tdw_graph), intent(in) :: graph
    status = c_graph_end(graph%handle)
end function
