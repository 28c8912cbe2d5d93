! Tideway for Fortran 2008. Names, arguments and contracts are those of the C headers, except that:
!
! - what C allows to be NULL is optional, and comes last;
! - a graph counts its offsets, ids, nodes and slots from 1;
! - arrays and strings are Fortran's own where their type is known.
!
! Every procedure is recursive, as several threads may be inside it at once.
module tideway
    use, intrinsic :: iso_c_binding
    use mpi_f08, only: MPI_Comm, MPI_COMM_NULL, MPI_COMM_SELF, MPI_COMM_WORLD
    implicit none
    private

    include 'constants.inc'
    include 'types.inc'
    include 'callbacks.inc'
    include 'c_functions.inc'
    include 'sparse_types.inc'
    include 'typed_generics.inc'

    public :: tdw_last_error, tdw_status_name, tdw_version, tdw_string
    public :: tdw_runtime_create, tdw_runtime_destroy, tdw_runtime_describe, tdw_transport_name
    public :: tdw_runtime_rank, tdw_runtime_ranks, tdw_runtime_workers, tdw_runtime_statistics
    public :: tdw_runtime_defer_error, tdw_runtime_abandon, tdw_graph_abandon

    public :: tdw_loop_run, tdw_loop_tiles, tdw_range_block, tdw_span_last

    public :: tdw_graph_create, tdw_graph_generate, tdw_graph_reverse, tdw_graph_destroy
    public :: tdw_graph_slots, tdw_graph_row_start, tdw_graph_slot_count, tdw_graph_ids
    public :: tdw_graph_describe, tdw_graph_plan, tdw_graph_order, tdw_graph_write_dot
    public :: tdw_graph_carry, tdw_graph_carry_packed, tdw_graph_run, tdw_graph_reduce
    public :: tdw_graph_begin, tdw_graph_pop_ready, tdw_graph_complete, tdw_graph_cancel
    public :: tdw_graph_end, tdw_batch_nodes
    public :: tdw_graph_create_many, tdw_graph_reversed_entries, tdw_graph_ports, tdw_match_faces
    public :: tdw_graph_carry_payload, tdw_values, tdw_in_place, tdw_packed

    public :: tdw_run_set_create, tdw_run_set_destroy, tdw_run_set_test, tdw_run_set_wait
    public :: tdw_graph_start, tdw_cancel, tdw_runtime_cancellation

    public :: tdw_reduce, tdw_inclusive_scan, tdw_exclusive_scan, tdw_loop_reduce, tdw_array
    public :: tdw_loop_reduce_tiles, tdw_reduce_wait, tdw_offsets
    public :: tdw_sum, tdw_product, tdw_min, tdw_max, tdw_dot
    public :: tdw_reproducible_sum, tdw_reproducible_dot
    public :: tdw_monoid_builtin, tdw_instruction_set
    public :: tdw_exact_sum_add, tdw_exact_sum_add_array, tdw_exact_sum_round

    interface tdw_string
        module procedure string_at, string_in
    end interface

    interface tdw_runtime_create
        module procedure create_on_handle, create_on_f08
    end interface

    interface tdw_graph_create
        module procedure create_from_spec
    end interface

    interface tdw_graph_carry
        module procedure carry_bytes, carry_vector, carry_columns, carry_payload
    end interface

    interface tdw_graph_start
        module procedure start_spec, start_body, start_fold
    end interface

    ! A spec whose arrays are being checked.
    type :: described_rows
        type(tdw_graph_spec) :: spec
        type(tdw_runtime) :: runtime
        integer(c_int64_t) :: entries = 0
        integer(c_int) :: status = TDW_OK
        integer(c_int8_t), allocatable :: flags(:) ! for spec%lagged
    end type

    ! The context that tdw_graph_create_many() gives to C.
    type :: row_source_call
        procedure(tdw_row_source), pointer, nopass :: source => null()
        type(c_ptr) :: context = c_null_ptr
        type(tdw_rows) :: given
        type(described_rows) :: described
    end type

    ! An array, as the values of a payload.
    type :: columns
        type(c_ptr) :: first
        integer(c_int64_t) :: bytes, count
    end type

    ! The size of a payload whose arrays differ in their first extent. C refuses it.
    integer(c_int64_t), parameter :: WIDTHS_DIFFER = -2

    ! The type of an input whose address the compiler may have got wrong. C refuses it.
    integer(c_int), parameter :: LOST_COMPONENT = -2

    ! What a rank with no rows or no edges points at.
    integer(c_int32_t), target :: no_indices(0)

    ! The address of an empty array, where a null one would mean that there is no array.
    integer(c_int64_t), target :: empty_array = 0

contains

    include 'runtime.inc'
    include 'loop.inc'
    include 'rows.inc'
    include 'graph.inc'
    include 'payload.inc'
    include 'run.inc'
    include 'numeric.inc'
    include 'sparse.inc'
    include 'typed_procedures.inc'

end module tideway
