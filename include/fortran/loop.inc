! Parallel loops.

! The last index of a span: `do i = span%first, tdw_span_last(span), span%stride`.
pure recursive integer(c_int64_t) function tdw_span_last(span) result(last)
    type(tdw_span), intent(in) :: span
    last = span%first + (span%count - 1) * span%stride
end function

recursive integer(c_int) function tdw_loop_run(runtime, range, body, context, options) &
        result(status)
    type(tdw_runtime), intent(in) :: runtime
    type(tdw_range), intent(in) :: range
    procedure(tdw_loop_body) :: body
    type(c_ptr), intent(in), optional :: context
    type(tdw_loop_options), intent(in), optional :: options
    type(tdw_loop_options), target :: chosen
    if (present(options)) chosen = options
    status = c_loop_run(runtime%handle, range, c_loc(chosen), c_funloc(body), or_null(context))
end function

! The last range is the innermost, so give it an array's first subscript.
recursive integer(c_int) function tdw_loop_tiles(runtime, ranges, body, context, options) &
        result(status)
    type(tdw_runtime), intent(in) :: runtime
    type(tdw_range), intent(in), contiguous :: ranges(:)
    procedure(tdw_tile_body) :: body
    type(c_ptr), intent(in), optional :: context
    type(tdw_loop_options), intent(in), optional :: options
    type(tdw_loop_options), target :: chosen
    if (present(options)) chosen = options
    status = c_loop_tiles(runtime%handle, size(ranges, kind=c_int32_t), ranges, c_loc(chosen), &
                          c_funloc(body), or_null(context))
end function
