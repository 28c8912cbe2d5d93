! The enumerators and limits of the C headers.

integer(c_int), parameter, public :: &
    TDW_VERSION_MAJOR = 0, TDW_VERSION_MINOR = 2, TDW_VERSION_PATCH = 0

integer(c_int), parameter, public :: &
    TDW_OK = 0, TDW_CANCELLED = 1, TDW_ERROR_ARGUMENT = 2, TDW_ERROR_CYCLE = 3, &
    TDW_ERROR_USAGE = 4, TDW_ERROR_LIMIT = 5, TDW_ERROR_UNSUPPORTED = 6, TDW_ERROR_MEMORY = 7, &
    TDW_ERROR_SYSTEM = 8, TDW_ERROR_PIVOT = 9

integer(c_int), parameter, public :: &
    TDW_BIND_DEFAULT = 0, TDW_BIND_AUTO = 1, TDW_BIND_CORES = 2, TDW_BIND_NONE = 3

integer(c_int), parameter, public :: &
    TDW_TRANSPORT_DEFAULT = 0, TDW_TRANSPORT_AUTO = 1, TDW_TRANSPORT_SHARED = 2, &
    TDW_TRANSPORT_RMA = 3, TDW_TRANSPORT_MESSAGE = 4

integer(c_int), parameter, public :: &
    TDW_SPLIT_ADAPTIVE = 0, TDW_SPLIT_HALF = 1, TDW_SPLIT_GUIDED = 2, TDW_SPLIT_DELEGATED = 3

integer(c_int), parameter, public :: &
    TDW_PRIORITY_WAITING = 0, TDW_PRIORITY_CRITICAL_PATH = 1, TDW_PRIORITY_SEEK_RANKS = 2

integer(c_int), parameter, public :: TDW_CLUSTERING_AUTO = 0, TDW_CLUSTERING_NONE = 1

integer(c_int), parameter, public :: TDW_CYCLES_REJECT = 0, TDW_CYCLES_LAG = 1

integer(c_int), parameter, public :: &
    TDW_TRIANGLE_BOTH = 0, TDW_TRIANGLE_LOWER = 1, TDW_TRIANGLE_UPPER = 2

integer(c_int), parameter, public :: TDW_ROWS_COPY = 0, TDW_ROWS_LEND = 1, TDW_ROWS_DISCARD = 2

integer(c_int), parameter, public :: TDW_VIEW_NODES = 0, TDW_VIEW_PLAN = 1

integer(c_int), parameter, public :: TDW_POP_NODE = 0, TDW_POP_NOT_YET = 1, TDW_POP_DONE = 2

integer(c_int), parameter, public :: &
    TDW_TYPE_DEFAULT = 0, TDW_TYPE_INT32 = 1, TDW_TYPE_INT64 = 2, TDW_TYPE_UINT32 = 3, &
    TDW_TYPE_UINT64 = 4, TDW_TYPE_FLOAT = 5, TDW_TYPE_DOUBLE = 6, TDW_TYPE_FLOAT_COMPLEX = 7, &
    TDW_TYPE_DOUBLE_COMPLEX = 8

integer(c_int), parameter, public :: &
    TDW_OP_CUSTOM = 0, TDW_OP_SUM = 1, TDW_OP_PRODUCT = 2, TDW_OP_MIN = 3, TDW_OP_MAX = 4, &
    TDW_OP_MIN_LOCATION = 5, TDW_OP_MAX_LOCATION = 6, TDW_OP_BIT_AND = 7, TDW_OP_BIT_OR = 8, &
    TDW_OP_BIT_XOR = 9, TDW_OP_REPRODUCIBLE_SUM = 10

integer(c_int), parameter, public :: &
    TDW_SCOPE_THREADS = 0, TDW_SCOPE_SERIAL = 1, TDW_SCOPE_RANKS = 2, TDW_SCOPE_RANKS_START = 3

integer(c_int), parameter, public :: &
    TDW_MAX_THREADS = 1024, TDW_MAX_DEPTH = 16, TDW_MAX_GRAPH_SIZE = 2000000000, &
    TDW_MAX_PAYLOAD = 1073741824, TDW_MAX_VALUE_SIZE = 1073741824, TDW_MAX_PARTS = 16, &
    TDW_MAX_STARTED = 16, TDW_MAX_OPEN_RUNS = 64

integer(c_int64_t), parameter, public :: TDW_NO_LOCATION = huge(0_c_int64_t), TDW_UNTIL_END = -1
