! Reductions and scans.

! A number's address and its tdw_type. Anything else has a type that C refuses.
recursive subroutine locate(number, address, type)
    class(*), target :: number
    type(c_ptr), intent(out) :: address
    integer(c_int), intent(out) :: type
    select type (number)
    type is (integer(c_int32_t))
        address = c_loc(number)
        type = TDW_TYPE_INT32
    type is (integer(c_int64_t))
        address = c_loc(number)
        type = TDW_TYPE_INT64
    type is (real(c_float))
        address = c_loc(number)
        type = TDW_TYPE_FLOAT
    type is (real(c_double))
        address = c_loc(number)
        type = TDW_TYPE_DOUBLE
    type is (complex(c_float_complex))
        address = c_loc(number)
        type = TDW_TYPE_FLOAT_COMPLEX
    type is (complex(c_double_complex))
        address = c_loc(number)
        type = TDW_TYPE_DOUBLE_COMPLEX
    class default
        address = c_null_ptr
        type = -1
    end select
end subroutine

! The input for an array or a section of one, with no copy. The array needs the target attribute.
recursive type(tdw_input) function tdw_array(x) result(input)
    class(*), intent(in), target :: x(:)
    type(c_ptr) :: second
    input = tdw_input(count=size(x, kind=c_int64_t))
    if (input%count > 0) call locate(x(1), input%x, input%type)
    if (input%count < 2) return
    call locate(x(2), second, input%type)
    input%x_stride = transfer(second, 0_c_intptr_t) - transfer(input%x, 0_c_intptr_t)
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

! Reduce x, or its products with y, in the type of the result.
recursive integer(c_int) function reduce_into(runtime, scope, operation, result, x, y) &
        result(status)
    type(tdw_runtime), intent(in) :: runtime
    integer(c_int), intent(in) :: scope, operation
    class(*), intent(inout), target :: result
    class(*), intent(in), target :: x(:)
    class(*), intent(in), target, optional :: y(:)
    type(tdw_input) :: input, second
    type(tdw_monoid) :: monoid
    type(c_ptr) :: address
    input = tdw_array(x)
    if (present(y)) then
        second = tdw_array(y)
        input%y = second%x
        input%y_stride = second%x_stride
        ! C refuses these, on every rank.
        if (second%type /= input%type) input%type = -1
        if (second%count /= input%count) input%count = -huge(input%count)
    end if
    monoid%operation = operation
    call locate(result, address, monoid%type)
    status = tdw_reduce(runtime, scope, input, monoid, address)
end function

recursive integer(c_int) function tdw_sum(runtime, scope, x, result) result(status)
    type(tdw_runtime), intent(in) :: runtime
    integer(c_int), intent(in) :: scope
    class(*), intent(in), target :: x(:)
    class(*), intent(inout), target :: result
    status = reduce_into(runtime, scope, TDW_OP_SUM, result, x)
end function

recursive integer(c_int) function tdw_product(runtime, scope, x, result) result(status)
    type(tdw_runtime), intent(in) :: runtime
    integer(c_int), intent(in) :: scope
    class(*), intent(in), target :: x(:)
    class(*), intent(inout), target :: result
    status = reduce_into(runtime, scope, TDW_OP_PRODUCT, result, x)
end function

recursive integer(c_int) function tdw_min(runtime, scope, x, result) result(status)
    type(tdw_runtime), intent(in) :: runtime
    integer(c_int), intent(in) :: scope
    class(*), intent(in), target :: x(:)
    class(*), intent(inout), target :: result
    status = reduce_into(runtime, scope, TDW_OP_MIN, result, x)
end function

recursive integer(c_int) function tdw_max(runtime, scope, x, result) result(status)
    type(tdw_runtime), intent(in) :: runtime
    integer(c_int), intent(in) :: scope
    class(*), intent(in), target :: x(:)
    class(*), intent(inout), target :: result
    status = reduce_into(runtime, scope, TDW_OP_MAX, result, x)
end function

recursive integer(c_int) function tdw_dot(runtime, scope, x, y, result) result(status)
    type(tdw_runtime), intent(in) :: runtime
    integer(c_int), intent(in) :: scope
    class(*), intent(in), target :: x(:), y(:)
    class(*), intent(inout), target :: result
    status = reduce_into(runtime, scope, TDW_OP_SUM, result, x, y)
end function

recursive integer(c_int) function tdw_reproducible_sum(runtime, scope, x, result) result(status)
    type(tdw_runtime), intent(in) :: runtime
    integer(c_int), intent(in) :: scope
    class(*), intent(in), target :: x(:)
    class(*), intent(inout), target :: result
    status = reduce_into(runtime, scope, TDW_OP_REPRODUCIBLE_SUM, result, x)
end function

recursive integer(c_int) function tdw_reproducible_dot(runtime, scope, x, y, result) result(status)
    type(tdw_runtime), intent(in) :: runtime
    integer(c_int), intent(in) :: scope
    class(*), intent(in), target :: x(:), y(:)
    class(*), intent(inout), target :: result
    status = reduce_into(runtime, scope, TDW_OP_REPRODUCIBLE_SUM, result, x, y)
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
