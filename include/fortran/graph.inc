! Dependency graphs, once they are made.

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
    type(c_ptr) :: first
    row_start => no_indices
    first = c_graph_row_start(graph%handle)
    if (c_associated(first)) call c_f_pointer(first, row_start, [graph%nodes + 1])
end function

! An array of C's that has an element for each entry of the rows. It is empty if C has none.
recursive function per_entry(graph, first) result(array)
    type(tdw_graph), intent(in) :: graph
    type(c_ptr), intent(in) :: first
    integer(c_int32_t), pointer, contiguous :: array(:), row_start(:)
    array => no_indices
    row_start => tdw_graph_row_start(graph)
    if (size(row_start) > 0 .and. c_associated(first)) &
        call c_f_pointer(first, array, [row_start(size(row_start)) - row_start(1)])
end function

recursive function tdw_graph_slots(graph) result(slots)
    type(tdw_graph), intent(in) :: graph
    integer(c_int32_t), pointer, contiguous :: slots(:)
    slots => per_entry(graph, c_graph_slots(graph%handle))
end function

recursive function tdw_graph_reversed_entries(graph) result(entries)
    type(tdw_graph), intent(in) :: graph
    integer(c_int32_t), pointer, contiguous :: entries(:)
    entries => per_entry(graph, c_graph_reversed_entries(graph%handle))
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

! Likewise.
recursive integer(c_int) function tdw_graph_ports(graph, ports) result(status)
    type(tdw_graph), intent(in) :: graph
    type(tdw_port), allocatable, intent(out) :: ports(:)
    type(tdw_graph_info) :: info
    status = tdw_graph_describe(graph, info)
    if (status /= TDW_OK) return
    allocate (ports(info%lagged_values + info%ghosts + info%lagged_slots))
    status = c_graph_ports(graph%handle, ports, size(ports, kind=c_int64_t))
end function

recursive integer(c_int) function tdw_graph_plan(graph, seconds_per_node) result(status)
    type(tdw_graph), intent(in) :: graph
    real(c_double), intent(in) :: seconds_per_node
    status = c_graph_plan(graph%handle, seconds_per_node)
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
