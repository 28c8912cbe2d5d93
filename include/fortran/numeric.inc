! Reductions and scans.

! Whether this compiler, given p%b for a pointer dummy, points it at p%a.
recursive logical function pointers_lose_components()
    type :: pair
        integer :: a, b
    end type
    type(pair), target :: p(2)
    p = pair(1, 2)
    pointers_lose_components = first_of(p%b) /= 2
contains
    recursive integer function first_of(x)
        integer, pointer, intent(in) :: x(:)
        first_of = x(lbound(x, 1))
    end function
end function

! The size of the elements that an array is part of, from the words of gfortran's descriptor: it
! follows the address, the offset, the element's length and 8 bytes that describe the type.
recursive integer(c_int64_t) function gfortran_span(words)
    integer(c_intptr_t), intent(in) :: words(6)
    gfortran_span = words(4 + 64 / storage_size(words))
end function

recursive integer(c_int) function tdw_reduce(runtime, scope, input, monoid, result, initial) &
        result(status)
    type(tdw_runtime), intent(in) :: runtime
    integer(c_int), intent(in) :: scope
    type(tdw_input), intent(in) :: input
    type(tdw_monoid), intent(in) :: monoid
    type(c_ptr), intent(in) :: result
    type(c_ptr), intent(in), optional :: initial
    status = c_reduce(runtime%handle, scope, input, monoid, or_null(initial), result)
end function

recursive integer(c_int) function tdw_inclusive_scan(runtime, scope, input, monoid, output, &
        initial, total) result(status)
    type(tdw_runtime), intent(in) :: runtime
    integer(c_int), intent(in) :: scope
    type(tdw_input), intent(in) :: input
    type(tdw_monoid), intent(in) :: monoid
    type(tdw_output), intent(in) :: output
    type(c_ptr), intent(in), optional :: initial, total
    status = c_inclusive_scan(runtime%handle, scope, input, monoid, or_null(initial), output, &
                              or_null(total))
end function

recursive integer(c_int) function tdw_exclusive_scan(runtime, scope, input, monoid, output, &
        initial, total) result(status)
    type(tdw_runtime), intent(in) :: runtime
    integer(c_int), intent(in) :: scope
    type(tdw_input), intent(in) :: input
    type(tdw_monoid), intent(in) :: monoid
    type(tdw_output), intent(in) :: output
    type(c_ptr), intent(in), optional :: initial, total
    status = c_exclusive_scan(runtime%handle, scope, input, monoid, or_null(initial), output, &
                              or_null(total))
end function

recursive integer(c_int) function tdw_loop_reduce(runtime, scope, range, body, monoid, result, &
        context, initial) result(status)
    type(tdw_runtime), intent(in) :: runtime
    integer(c_int), intent(in) :: scope
    type(tdw_range), intent(in) :: range
    procedure(tdw_loop_fold) :: body
    type(tdw_monoid), intent(in) :: monoid
    type(c_ptr), intent(in) :: result
    type(c_ptr), intent(in), optional :: context, initial
    status = c_loop_reduce(runtime%handle, scope, range, c_funloc(body), or_null(context), monoid, &
                           or_null(initial), result)
end function

! The last range is the innermost, so give it an array's first subscript.
recursive integer(c_int) function tdw_loop_reduce_tiles(runtime, scope, ranges, body, monoid, &
        result, context, initial) result(status)
    type(tdw_runtime), intent(in) :: runtime
    integer(c_int), intent(in) :: scope
    type(tdw_range), intent(in) :: ranges(:)
    procedure(tdw_tile_fold) :: body
    type(tdw_monoid), intent(in) :: monoid
    type(c_ptr), intent(in) :: result
    type(c_ptr), intent(in), optional :: context, initial
    status = c_loop_reduce_tiles(runtime%handle, scope, size(ranges, kind=c_int32_t), ranges, &
                                 c_funloc(body), or_null(context), monoid, or_null(initial), result)
end function

recursive integer(c_int) function tdw_reduce_wait(runtime, result) result(status)
    type(tdw_runtime), intent(in) :: runtime
    type(c_ptr), intent(in) :: result
    status = c_reduce_wait(runtime%handle, result)
end function

! The segments whose offsets, which count from 1, are those of an input from tdw_array(). Offsets
! that are not contiguous integers make segments that C refuses.
pure recursive type(tdw_segments) function tdw_offsets(offsets) result(segments)
    type(tdw_input), intent(in) :: offsets
    segments = tdw_segments(count=offsets%count - 1, offsets=offsets%x, type=offsets%type)
    if (offsets%x_stride /= 0) segments%type = -1
end function

! Reduce x, or its products with y, by a built-in operation.
recursive integer(c_int) function reduce_arrays(runtime, scope, monoid, result, x, y) result(status)
    type(tdw_runtime), intent(in) :: runtime
    integer(c_int), intent(in) :: scope
    type(tdw_monoid), intent(in) :: monoid
    type(c_ptr), intent(in) :: result
    type(tdw_input), intent(in) :: x
    type(tdw_input), intent(in), optional :: y
    type(tdw_input) :: input
    input = x
    if (present(y)) then
        input%y = y%x
        input%y_stride = y%x_stride
        ! C refuses this, on every rank.
        if (y%count /= x%count) input%count = -huge(input%count)
    end if
    status = tdw_reduce(runtime, scope, input, monoid, result)
end function

recursive subroutine tdw_exact_sum_add_array(sum, values)
    type(tdw_exact_sum), intent(inout) :: sum
    real(c_double), intent(in), contiguous :: values(:)
    call c_exact_sum_add_array(sum, values, size(values, kind=c_int64_t))
end subroutine

recursive function tdw_instruction_set() result(text)
    character(:), allocatable :: text
    call copy_text(c_instruction_set(), text)
end function
