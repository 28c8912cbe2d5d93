! The handles and structs of the C headers. Arguments start out with their defaults.

! Each holds the C pointer, for codes that mix languages.
type, bind(c), public :: tdw_runtime
    type(c_ptr) :: handle = c_null_ptr
end type

type, bind(c), public :: tdw_graph
    type(c_ptr) :: handle = c_null_ptr
    integer(c_int64_t) :: nodes = 0 ! on this rank
    type(tdw_runtime) :: runtime = tdw_runtime()
end type

type, bind(c), public :: tdw_runtime_options
    integer(c_int32_t) :: threads = 0
    integer(c_int) :: bind = TDW_BIND_DEFAULT, transport = TDW_TRANSPORT_DEFAULT
    integer(c_int32_t) :: ring_bytes = 0
    real(c_double) :: stall_seconds = 0
    type(c_ptr) :: trace = c_null_ptr ! tdw_runtime_create() also takes this as a Fortran string.
    integer(c_int32_t) :: timing = 0, print_statistics = 0
    integer(c_int64_t) :: stack_bytes = 0, reserved(7) = 0
end type

! tdw_string() reads its strings.
type, bind(c), public :: tdw_runtime_info
    integer(c_int32_t) :: hosts, host_ranks, host_cores, cores, pinned, oversubscribed
    integer(c_int) :: transport_on_host, transport_between
    type(c_ptr) :: transport_reason, processors, workers_reason
    integer(c_int32_t) :: default_workers, quota_cores
    integer(c_int64_t) :: stack_bytes, reserved(5)
end type

type, bind(c), public :: tdw_statistics
    real(c_double) :: body_seconds, scheduling_seconds, waiting_seconds, parallelism, imbalance
    integer(c_int64_t) :: runs, nodes, clusters, steals, notices, bytes, reserved(8)
end type

! As in C, stop is not included: tdw_range(1, n + 1) is the loop `do i = 1, n`.
type, bind(c), public :: tdw_range
    integer(c_int64_t) :: start, stop, stride = 1
end type

type, bind(c), public :: tdw_loop_options
    integer(c_int) :: split = TDW_SPLIT_ADAPTIVE
    integer(c_int64_t) :: tile(3) = 0, reserved(4) = 0
end type

type, bind(c), public :: tdw_span
    integer(c_int64_t) :: first, stride, count
    integer(c_int32_t) :: worker, depth
end type

type, bind(c), public :: tdw_tile
    type(tdw_span) :: axis(3)
end type

type, bind(c), public :: tdw_graph_spec
    integer(c_int64_t) :: nodes = 0
    type(c_ptr) :: row_start = c_null_ptr, after = c_null_ptr, ids = c_null_ptr
    type(c_ptr) :: priorities = c_null_ptr, lagged = c_null_ptr
    integer(c_int) :: priority = TDW_PRIORITY_WAITING, clustering = TDW_CLUSTERING_AUTO
    integer(c_int) :: cycles = TDW_CYCLES_REJECT
    integer(c_int32_t) :: base = 1
    integer(c_int64_t) :: reserved(8) = 0
end type

! tdw_batch_nodes() gives its nodes as an array.
type, bind(c), public :: tdw_batch
    type(c_ptr) :: nodes
    integer(c_int32_t) :: count, worker, consecutive, first
end type

type, bind(c), public :: tdw_graph_info
    integer(c_int64_t) :: global_nodes, global_edges, global_lagged_edges, levels, bytes
    integer(c_int32_t) :: nodes, ghosts, lagged_slots
    integer(c_int32_t) :: shared_neighbours, rma_neighbours, message_neighbours, clusters, settled
    real(c_double) :: parallelism
    integer(c_int64_t) :: reserved(8)
end type

! For a value of another type, use transfer().
type, bind(c), public :: tdw_located
    real(c_double) :: value
    integer(c_int64_t) :: location
end type

type, bind(c), public :: tdw_monoid
    integer(c_int) :: operation = TDW_OP_CUSTOM, type = TDW_TYPE_DEFAULT
    integer(c_int64_t) :: size = 0, alignment = 0
    type(c_ptr) :: identity = c_null_ptr
    type(c_funptr) :: fold = c_null_funptr, fold_prefixes = c_null_funptr
    type(c_ptr) :: context = c_null_ptr
    integer(c_int32_t) :: commutes = 0, blocks = 0
    integer(c_int64_t) :: length = 0
    type(c_ptr) :: parts = c_null_ptr
    integer(c_int64_t) :: reserved(2) = 0
end type

type, bind(c), public :: tdw_exact_sum
    integer(c_int64_t) :: words(72) = 0
end type

! tdw_offsets() makes one from an array.
type, bind(c), public :: tdw_segments
    integer(c_int64_t) :: count = 0
    type(c_ptr) :: offsets = c_null_ptr
    integer(c_int) :: type = TDW_TYPE_DEFAULT
    integer(c_int32_t) :: base = 1
    integer(c_int64_t) :: reserved(2) = 0
end type

type, bind(c), public :: tdw_input
    integer(c_int64_t) :: count = 0
    type(c_ptr) :: x = c_null_ptr, y = c_null_ptr
    integer(c_int64_t) :: x_stride = 0, y_stride = 0
    integer(c_int) :: type = TDW_TYPE_DEFAULT
    integer(c_int32_t) :: conjugate = 0
    type(c_funptr) :: transform = c_null_funptr, source = c_null_funptr
    type(c_ptr) :: context = c_null_ptr, parts = c_null_ptr, segments = c_null_ptr
    integer(c_int64_t) :: reserved(2) = 0
end type

type, bind(c), public :: tdw_output
    type(c_ptr) :: data = c_null_ptr
    integer(c_int64_t) :: count = 0, stride = 0, reserved(2) = 0
end type
