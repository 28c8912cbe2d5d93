! Creating graphs, from arrays whose lengths are checked.

recursive integer(c_int) function create_from_spec(runtime, spec, graph) result(status)
    type(tdw_runtime), intent(in) :: runtime
    type(tdw_graph_spec), intent(in) :: spec
    type(tdw_graph), intent(out) :: graph
    status = c_graph_create(runtime%handle, spec, graph%handle)
    if (status == TDW_OK) graph = tdw_graph(graph%handle, spec%nodes, runtime)
end function

! The creation then fails on every rank.
recursive subroutine refuse_rows(rows, status, message)
    type(described_rows), intent(inout) :: rows
    integer(c_int), intent(in) :: status
    character(*), intent(in) :: message
    rows%status = tdw_runtime_defer_error(rows%runtime, status, message)
end subroutine

! These arrays do not outlast the creation, so they are never lent.
recursive subroutine set_rows(rows, row_start, after)
    type(described_rows), intent(inout), target :: rows
    type(tdw_input), intent(in) :: row_start, after
    integer(c_int32_t), pointer :: narrow(:)
    integer(c_int64_t), pointer :: wide(:)
    if (rows%spec%rows == TDW_ROWS_LEND) rows%spec%rows = TDW_ROWS_COPY
    rows%spec%nodes = max(row_start%count - 1, 0_c_int64_t)
    rows%spec%row_start = merge(row_start%x, c_null_ptr, row_start%type == TDW_TYPE_INT64)
    rows%spec%row_start_32 = merge(row_start%x, c_null_ptr, row_start%type == TDW_TYPE_INT32)
    rows%entries = 0
    if (rows%spec%nodes > 0 .and. row_start%type == TDW_TYPE_INT32) then
        call c_f_pointer(row_start%x, narrow, [row_start%count])
        rows%entries = max(narrow(row_start%count), 1) - rows%spec%base
    else if (rows%spec%nodes > 0) then
        call c_f_pointer(row_start%x, wide, [row_start%count])
        rows%entries = max(wide(row_start%count), 1_c_int64_t) - rows%spec%base
    end if
    rows%spec%after = c_null_ptr
    rows%spec%after_32 = c_null_ptr
    if (after%type == TDW_TYPE_INT32) then
        call set_per_entry(rows, rows%spec%after_32, after, 'after')
    else
        call set_per_entry(rows, rows%spec%after, after, 'after')
    end if
end subroutine

! `field` is one of the spec's, which is why it and `rows` are targets.
recursive subroutine set_per_row(rows, field, array, name)
    type(described_rows), intent(inout), target :: rows
    type(c_ptr), intent(inout), target :: field
    type(tdw_input), intent(in) :: array
    character(*), intent(in) :: name
    field = array%x
    if (array%count < rows%spec%nodes) &
        call refuse_rows(rows, TDW_ERROR_ARGUMENT, &
                         name//' is too short: it needs an element per row')
end subroutine

recursive subroutine set_per_entry(rows, field, array, name)
    type(described_rows), intent(inout), target :: rows
    type(c_ptr), intent(inout), target :: field
    type(tdw_input), intent(in) :: array
    character(*), intent(in) :: name
    field = array%x
    if (array%count < rows%entries) &
        call refuse_rows(rows, TDW_ERROR_ARGUMENT, 'row_start ends past the last entry of '//name)
end subroutine

recursive subroutine set_lagged(rows, lagged)
    type(described_rows), intent(inout), target :: rows
    logical, intent(in) :: lagged(:)
    type(tdw_input) :: flags
    integer :: failure
    if (allocated(rows%flags)) deallocate (rows%flags)
    flags%count = size(lagged, kind=c_int64_t)
    allocate (rows%flags(flags%count), stat=failure)
    if (failure /= 0) then
        call refuse_rows(rows, TDW_ERROR_MEMORY, 'there is no memory to convert lagged')
        return
    end if
    rows%flags(:) = merge(1_c_int8_t, 0_c_int8_t, lagged)
    if (flags%count > 0) flags%x = c_loc(rows%flags(1))
    call set_per_entry(rows, rows%spec%lagged, flags, 'lagged')
end subroutine

! It makes size(graphs) graphs. `ids`, if given, also says how many nodes there are.
recursive integer(c_int) function tdw_graph_create_many(runtime, shared, source, graphs, context, &
        ids) result(status)
    type(tdw_runtime), intent(in) :: runtime
    type(tdw_graph_spec), intent(in) :: shared
    procedure(tdw_row_source) :: source
    type(tdw_graph), intent(out) :: graphs(:)
    type(c_ptr), intent(in), optional :: context
    integer(c_int64_t), intent(in), contiguous, target, optional :: ids(:)
    type(row_source_call), target :: creation
    type(tdw_graph_spec) :: spec
    type(c_ptr), allocatable :: handles(:)
    integer :: k
    spec = shared
    if (spec%rows == TDW_ROWS_LEND) spec%rows = TDW_ROWS_COPY
    if (present(ids)) then
        spec%nodes = size(ids, kind=c_int64_t)
        if (spec%nodes > 0) spec%ids = c_loc(ids(1))
    end if
    creation%source => source
    creation%context = or_null(context)
    creation%described%runtime = runtime
    allocate (handles(size(graphs)))
    status = c_graph_create_many(runtime%handle, spec, size(graphs, kind=c_int32_t), &
                                 c_funloc(call_row_source), c_loc(creation), handles)
    if (status /= TDW_OK) return
    do k = 1, size(graphs)
        graphs(k) = tdw_graph(handles(k), spec%nodes, runtime)
    end do
end function

recursive integer(c_int) function call_row_source(context, index, spec) bind(c, name='') &
        result(cancel)
    type(c_ptr), value :: context
    integer(c_int32_t), value :: index
    type(tdw_graph_spec), intent(inout) :: spec
    type(row_source_call), pointer :: creation
    call c_f_pointer(context, creation)
    cancel = creation%source(creation%context, index + 1, creation%given)
    if (cancel /= 0) return
    creation%described%spec = spec
    call set_given_rows(creation%described, creation%given)
    spec = creation%described%spec
    cancel = creation%described%status
end function

recursive subroutine set_given_rows(rows, given)
    type(described_rows), intent(inout), target :: rows
    type(tdw_rows), intent(in), target :: given
    if (.not. allocated(given%row_start) .or. &
        (allocated(given%after) .eqv. allocated(given%after_64))) then
        call refuse_rows(rows, TDW_ERROR_ARGUMENT, &
                         'a row source must set row_start, and one of after and after_64')
        return
    end if
    if (allocated(given%after)) then
        call set_rows(rows, tdw_array(given%row_start), tdw_array(given%after))
    else
        call set_rows(rows, tdw_array(given%row_start), tdw_array(given%after_64))
    end if
    if (allocated(given%priorities)) &
        call set_per_row(rows, rows%spec%priorities, tdw_array(given%priorities), 'priorities')
    if (allocated(given%weights)) &
        call set_per_row(rows, rows%spec%weights, tdw_array(given%weights), 'weights')
    if (allocated(given%ports)) &
        call set_per_entry(rows, rows%spec%ports, tdw_array(given%ports), 'ports')
    if (allocated(given%lagged)) call set_lagged(rows, given%lagged)
    if (allocated(given%edge_weights)) &
        call set_per_entry(rows, rows%spec%edge_weights, tdw_array(given%edge_weights), &
                           'edge_weights')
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

recursive integer(c_int) function tdw_match_faces(runtime, faces, nodes, ports) result(status)
    type(tdw_runtime), intent(in) :: runtime
    integer(c_int64_t), intent(in), contiguous :: faces(:)
    integer(c_int64_t), intent(inout), contiguous :: nodes(:)
    integer(c_int32_t), intent(inout), contiguous :: ports(:)
    integer(c_int64_t) :: counts(3)
    counts = [size(faces, kind=c_int64_t), size(nodes, kind=c_int64_t), size(ports, kind=c_int64_t)]
    if (any(counts /= counts(1))) status = tdw_runtime_defer_error(runtime, TDW_ERROR_ARGUMENT, &
        'faces, nodes and ports differ in length')
    status = c_match_faces(runtime%handle, minval(counts), faces, nodes, ports)
end function
