! What a graph's edges carry.

recursive type(tdw_payload) function payload_of(values, ports) result(payload)
    type(columns), intent(in) :: values
    integer, intent(in), optional :: ports
    payload = tdw_payload(size=values%bytes, length=values%count)
    if (values%bytes > 0) payload%values = values%first
    if (present(ports)) payload%ports = ports
end function

recursive subroutine set_ghosts(payload, ghosts)
    type(tdw_payload), intent(inout) :: payload
    type(columns), intent(in) :: ghosts
    if (ghosts%bytes /= payload%size .and. ghosts%count > 0) payload%size = WIDTHS_DIFFER
    payload%ghosts = ghosts%first
    payload%ghosts_length = ghosts%count
end subroutine

recursive subroutine set_lagged_values(payload, lagged)
    type(tdw_payload), intent(inout) :: payload
    type(columns), intent(in) :: lagged
    if (lagged%bytes /= payload%size .and. lagged%count > 0) payload%size = WIDTHS_DIFFER
    payload%lagged = lagged%first
    payload%lagged_length = lagged%count
    payload%lagged_apart = 1
end subroutine

! The payload of a locator, whose elements have `size` bytes.
recursive type(tdw_payload) function tdw_in_place(size, locate, context, lagged) result(payload)
    integer(c_int64_t), intent(in) :: size
    procedure(tdw_port_locator) :: locate
    type(c_ptr), intent(in), optional :: context
    real(c_double), pointer, contiguous, intent(in), optional :: lagged(:)
    payload = tdw_payload(size=size, context=or_null(context))
    payload%locate = c_funloc(locate)
    if (present(lagged)) call set_lagged_values(payload, tdw_columns(lagged))
end function

! The payload of two callbacks, whose values have at most `size` bytes.
recursive type(tdw_payload) function tdw_packed(size, pack, unpack, context, lagged, &
        concurrent) result(payload)
    integer(c_int64_t), intent(in) :: size
    procedure(tdw_port_packer) :: pack
    procedure(tdw_port_unpacker) :: unpack
    type(c_ptr), intent(in), optional :: context
    real(c_double), pointer, contiguous, intent(in), optional :: lagged(:, :)
    logical, intent(in), optional :: concurrent
    payload = tdw_payload(size=size, context=or_null(context))
    if (present(concurrent)) payload%concurrent = merge(1, 0, concurrent)
    payload%pack = c_funloc(pack)
    payload%unpack = c_funloc(unpack)
    if (present(lagged)) call set_lagged_values(payload, tdw_columns(lagged))
end function

! C would refuse it too, but could not say why.
recursive integer(c_int) function check_widths(graph, payload) result(status)
    type(tdw_graph), intent(in) :: graph
    type(tdw_payload), intent(in) :: payload
    status = TDW_OK
    if (payload%size == WIDTHS_DIFFER) status = tdw_runtime_defer_error(graph%runtime, &
        TDW_ERROR_ARGUMENT, 'the columns of the payload''s arrays differ in size')
end function

recursive integer(c_int) function tdw_graph_carry_payload(graph, payload) result(status)
    type(tdw_graph), intent(in) :: graph
    type(tdw_payload), intent(in), target, optional :: payload
    type(c_ptr) :: address
    status = TDW_OK
    address = c_null_ptr
    if (present(payload)) then
        status = check_widths(graph, payload)
        address = c_loc(payload)
    end if
    if (status == TDW_OK) status = c_graph_carry_payload(graph%handle, address)
end function

recursive integer(c_int) function carry_payload(graph, payload) result(status)
    type(tdw_graph), intent(in) :: graph
    type(tdw_payload), intent(in) :: payload
    status = tdw_graph_carry_payload(graph, payload)
end function

! For any type, unchecked: tdw_graph_carry(graph, c_loc(x), c_sizeof(x(1))).
recursive integer(c_int) function carry_bytes(graph, array, size) result(status)
    type(tdw_graph), intent(in) :: graph
    type(c_ptr), intent(in) :: array
    integer(c_int64_t), intent(in) :: size
    status = c_graph_carry(graph%handle, array, size)
end function

recursive integer(c_int) function carry_vector(graph, array) result(status)
    type(tdw_graph), intent(in) :: graph
    real(c_double), pointer, contiguous, intent(in) :: array(:)
    status = carry_per_slot(graph, tdw_values(array))
end function

recursive integer(c_int) function carry_columns(graph, array) result(status)
    type(tdw_graph), intent(in) :: graph
    real(c_double), pointer, contiguous, intent(in) :: array(:, :)
    status = carry_per_slot(graph, tdw_values(array))
end function

! A short array is refused at once. Perhaps only this rank's is, so the others must be told.
recursive integer(c_int) function carry_per_slot(graph, payload) result(status)
    type(tdw_graph), intent(in) :: graph
    type(tdw_payload), intent(in) :: payload
    if (payload%length < tdw_graph_slot_count(graph) .and. payload%size > 0) then
        status = tdw_runtime_defer_error(graph%runtime, TDW_ERROR_ARGUMENT, &
            'the array to carry is too short: it needs tdw_graph_slot_count() elements or columns')
    else
        status = carry_payload(graph, payload)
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
