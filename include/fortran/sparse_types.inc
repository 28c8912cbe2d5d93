! What <tideway/sparse.h> declares. The forms that take Fortran's arrays are in typed.in.

integer(c_int), parameter, public :: &
    TDW_SPARSE_ILU = 0, TDW_SPARSE_SSOR = 1, TDW_SPARSE_FORWARD = 2, TDW_SPARSE_BACKWARD = 3, &
    TDW_SPARSE_LOWER = 4, TDW_SPARSE_UPPER = 5

integer(c_int), parameter, public :: &
    TDW_ORDERING_AUTO = 0, TDW_ORDERING_NATURAL = 1, TDW_ORDERING_INTERFACE = 2

integer(c_int), parameter, public :: TDW_MAX_VECTORS = 65536

type, bind(c), public :: tdw_sparse
    type(c_ptr) :: handle = c_null_ptr
    integer(c_int) :: value_type = TDW_TYPE_DEFAULT
    type(tdw_runtime) :: runtime = tdw_runtime()
end type

type, bind(c), public :: tdw_crs
    type(c_ptr) :: row_start = c_null_ptr, columns = c_null_ptr, values = c_null_ptr
    integer(c_int) :: offset_type = TDW_TYPE_DEFAULT, column_type = TDW_TYPE_DEFAULT
    integer(c_int) :: value_type = TDW_TYPE_DEFAULT
end type

type, bind(c), public :: tdw_sparse_matrix
    integer(c_int64_t) :: rows = 0
    type(tdw_crs) :: entries = tdw_crs(), off_diagonal = tdw_crs()
    type(c_ptr) :: ghost_ids = c_null_ptr
    integer(c_int64_t) :: ghosts = 0
    type(c_ptr) :: ids = c_null_ptr
    integer(c_int) :: id_type = TDW_TYPE_DEFAULT
    integer(c_int32_t) :: split = 0, base = 1
    integer(c_int64_t) :: reserved(6) = 0
end type

type, bind(c), public :: tdw_sparse_options
    integer(c_int) :: method = TDW_SPARSE_ILU, ordering = TDW_ORDERING_AUTO
    real(c_double) :: relaxation = 0
    integer(c_int32_t) :: unit_diagonal = 0
    integer(c_int64_t) :: reserved(6) = 0
end type

type, bind(c), public :: tdw_solve_options
    integer(c_int32_t) :: vectors = 0, transposed = 0
    integer(c_int64_t) :: stride = 0, reserved(4) = 0
end type

! tdw_string() reads its string.
type, bind(c), public :: tdw_sparse_info
    integer(c_int64_t) :: global_rows, global_entries, entries, bytes
    integer(c_int32_t) :: rows, ghosts
    integer(c_int) :: ordering
    integer(c_int32_t) :: colours
    type(c_ptr) :: ordering_reason
    integer(c_int64_t) :: reserved(6)
end type

interface
    integer(c_int) function c_sparse_create(runtime, matrix, options, solver) &
            bind(c, name='tdw_sparse_create')
        import
        type(c_ptr), value :: runtime
        type(tdw_sparse_matrix), intent(in) :: matrix
        type(tdw_sparse_options), intent(in) :: options
        type(c_ptr), intent(out) :: solver
    end function

    integer(c_int) function c_sparse_update(solver, matrix) bind(c, name='tdw_sparse_update')
        import
        type(c_ptr), value :: solver
        type(tdw_sparse_matrix), intent(in) :: matrix
    end function

    integer(c_int) function c_sparse_solve(solver, b, x, length, options) &
            bind(c, name='tdw_sparse_solve')
        import
        type(c_ptr), value :: solver, b, x
        integer(c_int64_t), value :: length
        type(tdw_solve_options), intent(in) :: options
    end function

    integer(c_int) function c_sparse_describe(solver, info) bind(c, name='tdw_sparse_describe')
        import
        type(c_ptr), value :: solver
        type(tdw_sparse_info), intent(out) :: info
    end function

    integer(c_int) function c_sparse_destroy(solver) bind(c, name='tdw_sparse_destroy')
        import
        type(c_ptr), intent(inout) :: solver
    end function
end interface

public :: tdw_sparse_create, tdw_sparse_update, tdw_sparse_solve, tdw_sparse_describe
public :: tdw_sparse_destroy

interface tdw_sparse_create
    module procedure create_from_matrix
end interface

interface tdw_sparse_update
    module procedure update_from_matrix
end interface

interface tdw_sparse_solve
    module procedure solve_at_addresses
end interface
