! Sparse solvers.

recursive integer(c_int) function create_from_matrix(runtime, matrix, solver, options) &
        result(status)
    type(tdw_runtime), intent(in) :: runtime
    type(tdw_sparse_matrix), intent(in) :: matrix
    type(tdw_sparse), intent(out) :: solver
    type(tdw_sparse_options), intent(in), optional :: options
    type(tdw_sparse_options) :: chosen
    if (present(options)) chosen = options
    status = c_sparse_create(runtime%handle, matrix, chosen, solver%handle)
    if (status == TDW_OK) &
        solver = tdw_sparse(solver%handle, matrix%entries%value_type, runtime)
end function

recursive integer(c_int) function update_from_matrix(solver, matrix) result(status)
    type(tdw_sparse), intent(in) :: solver
    type(tdw_sparse_matrix), intent(in) :: matrix
    status = c_sparse_update(solver%handle, matrix)
end function

! The matrix of three contiguous arrays, whose last offset is `last`. `rest` gives its other fields.
recursive type(tdw_sparse_matrix) function matrix_of( &
        runtime, row_start, columns, values, last, rest) result(matrix)
    type(tdw_runtime), intent(in) :: runtime
    type(tdw_input), intent(in) :: row_start, columns, values
    integer(c_int64_t), intent(in) :: last(:)
    type(tdw_sparse_matrix), intent(in), optional :: rest
    integer(c_int) :: status
    matrix = tdw_sparse_matrix()
    if (present(rest)) matrix = rest
    matrix%rows = max(row_start%count - 1, 0_c_int64_t)
    matrix%entries = tdw_crs(row_start%x, columns%x, values%x, row_start%type, columns%type, &
        values%type)
    if (any(last > matrix%base + min(columns%count, values%count))) &
        status = tdw_runtime_defer_error(runtime, TDW_ERROR_ARGUMENT, &
                                         'row_start ends past the last of the columns or values')
end function

recursive integer(c_int) function solve_at_addresses(solver, b, x, length, options) result(status)
    type(tdw_sparse), intent(in) :: solver
    type(c_ptr), intent(in) :: b, x
    integer(c_int64_t), intent(in) :: length
    type(tdw_solve_options), intent(in), optional :: options
    type(tdw_solve_options) :: chosen
    if (present(options)) chosen = options
    status = c_sparse_solve(solver%handle, b, x, length, chosen)
end function

! For contiguous arrays, of these shapes if they have a column for each vector.
recursive integer(c_int) function solve_arrays(solver, b, x, options, b_shape, x_shape) &
        result(status)
    type(tdw_sparse), intent(in) :: solver
    type(tdw_input), intent(in) :: b, x
    type(tdw_solve_options), intent(in), optional :: options
    integer(c_int64_t), intent(in), optional :: b_shape(2), x_shape(2)
    type(tdw_solve_options) :: chosen
    if (present(options)) chosen = options
    if (c_associated(solver%handle) .and. x%type /= solver%value_type) &
        status = tdw_runtime_defer_error(solver%runtime, TDW_ERROR_ARGUMENT, &
                                         'the vectors and the matrix differ in their type')
    if (present(b_shape) .and. present(x_shape)) then
        if (any(b_shape /= x_shape) .or. x_shape(2) < 1) &
            status = tdw_runtime_defer_error(solver%runtime, TDW_ERROR_ARGUMENT, &
                                             'b and x need one shape, with at least one column')
        chosen%stride = x_shape(1)
        chosen%vectors = int(min(x_shape(2), TDW_MAX_VECTORS + 1_c_int64_t), c_int32_t)
    end if
    status = solve_at_addresses(solver, b%x, x%x, min(b%count, x%count), chosen)
end function

recursive integer(c_int) function tdw_sparse_describe(solver, info) result(status)
    type(tdw_sparse), intent(in) :: solver
    type(tdw_sparse_info), intent(out) :: info
    status = c_sparse_describe(solver%handle, info)
end function

recursive integer(c_int) function tdw_sparse_destroy(solver) result(status)
    type(tdw_sparse), intent(inout) :: solver
    status = c_sparse_destroy(solver%handle)
    if (.not. c_associated(solver%handle)) solver = tdw_sparse()
end function
