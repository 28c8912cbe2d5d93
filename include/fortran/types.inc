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

type, bind(c), public :: tdw_run_set
    type(c_ptr) :: handle = c_null_ptr
end type

type, bind(c), public :: tdw_runtime_options
    integer(c_int32_t) :: threads = 0
    integer(c_int) :: bind = TDW_BIND_DEFAULT, transport = TDW_TRANSPORT_DEFAULT
    integer(c_int32_t) :: ring_bytes = 0
    real(c_double) :: stall_seconds = 0
    type(c_ptr) :: trace = c_null_ptr ! tdw_runtime_create() also takes this as a Fortran string.
    integer(c_int32_t) :: timing = 0, print_statistics = 0
    integer(c_int64_t) :: stack_bytes = 0
    integer(c_int32_t) :: openmp = 0, reserved_word = 0
    integer(c_int64_t) :: reserved(6) = 0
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
    integer(c_int64_t) :: runs, nodes, clusters, steals, notices, bytes
    integer(c_int64_t) :: waits, most_open_runs, early_notices, reserved(5)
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
    type(c_ptr) :: row_start_32 = c_null_ptr, after_32 = c_null_ptr, ports = c_null_ptr
    type(c_ptr) :: weights = c_null_ptr, edge_weights = c_null_ptr
    integer(c_int) :: triangle = TDW_TRIANGLE_BOTH, rows = TDW_ROWS_COPY
    integer(c_int64_t) :: expected_runs = 0, reserved(1) = 0
end type

! What a tdw_row_source fills in: row_start, one form of after, and any of the rest. Each call finds
! them as the last one left them.
type, public :: tdw_rows
    integer(c_int32_t), allocatable :: row_start(:), after(:), ports(:)
    integer(c_int64_t), allocatable :: after_64(:)
    real(c_double), allocatable :: priorities(:), weights(:), edge_weights(:)
    logical, allocatable :: lagged(:)
end type

! tdw_batch_nodes() gives its nodes as an array.
type, bind(c), public :: tdw_batch
    type(c_ptr) :: nodes
    integer(c_int32_t) :: count, worker, consecutive, first, buffer
end type

type, bind(c), public :: tdw_graph_info
    integer(c_int64_t) :: global_nodes, global_edges, global_lagged_edges, levels, bytes
    integer(c_int32_t) :: nodes, ghosts, lagged_slots
    integer(c_int32_t) :: shared_neighbours, rma_neighbours, message_neighbours, clusters, settled
    real(c_double) :: parallelism
    integer(c_int64_t) :: lagged_values, reserved(7)
end type

type, bind(c), public :: tdw_port
    integer(c_int64_t) :: id
    integer(c_int32_t) :: port, slot, reader, entry, buffer, reserved
end type

! tdw_values() makes one from arrays, and tdw_in_place() and tdw_packed() from callbacks.
type, bind(c), public :: tdw_payload
    integer(c_int64_t) :: size = 0
    type(c_ptr) :: values = c_null_ptr
    integer(c_int64_t) :: length = 0
    type(c_ptr) :: ghosts = c_null_ptr
    integer(c_int64_t) :: ghosts_length = 0
    type(c_funptr) :: locate = c_null_funptr, pack = c_null_funptr, unpack = c_null_funptr
    type(c_ptr) :: context = c_null_ptr, lagged = c_null_ptr
    integer(c_int64_t) :: lagged_length = 0
    integer(c_int32_t) :: lagged_apart = 0, ports = 0, concurrent = 0, reserved_word = 0
    integer(c_int64_t) :: reserved(5) = 0
end type

type, bind(c), public :: tdw_run_set_options
    integer(c_int32_t) :: most_open = 0, concurrent_finishers = 0, never_cancels = 0
    integer(c_int32_t) :: reserved_word = 0
    integer(c_int64_t) :: reserved(6) = 0
end type

! tdw_graph_start() also takes these as optional arguments.
type, bind(c), public :: tdw_run_spec
    type(c_funptr) :: body = c_null_funptr
    type(c_ptr) :: context = c_null_ptr, payload = c_null_ptr, follows = c_null_ptr
    integer(c_int32_t) :: follows_count = 0, finishes_after = 0
    type(c_funptr) :: finish = c_null_funptr, fold = c_null_funptr
    type(c_ptr) :: monoid = c_null_ptr, initial = c_null_ptr, result = c_null_ptr
    integer(c_int64_t) :: reserved(6) = 0
end type

! tdw_string() reads its reason.
type, bind(c), public :: tdw_cancellation
    integer(c_int64_t) :: id
    integer(c_int32_t) :: named, rank, node, run
    character(kind=c_char) :: reason(256)
    integer(c_int64_t) :: reserved(4)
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
