# shellcheck shell=bash
# Run the tests under ASan with UBSan and leak checks, and under TSan: [address|thread [PATTERN...]].
export TEST_SMALL=1 TEST_TIMEOUT=${TEST_TIMEOUT:-600}

# A leak is MPI's only if its stack says so, and the quick unwinder stops at MPI's first frame.
export ASAN_OPTIONS=fast_unwind_on_malloc=0:allocator_may_return_null=1
export LSAN_OPTIONS=suppressions=$PWD/tests/support/mpi-leaks.supp:print_suppressions=0
export UBSAN_OPTIONS=print_stacktrace=1
# Open MPI takes its own locks in either order.
export TSAN_OPTIONS=halt_on_error=1:detect_deadlocks=0:allocator_may_return_null=1

for sanitizer in ${1:-address thread}; do
    case $sanitizer in
    address)
        # With its checks inline, the vector kernels take minutes to compile.
        flags="-fsanitize=address,undefined -fno-sanitize-recover=all" options=()
        flags+=" --param=asan-instrumentation-with-call-threshold=0"
        ;;
    # TSan cannot see how an OpenMP runtime orders its threads.
    thread) flags=-fsanitize=thread options=(--disable-openmp) ;;
    *) die "there is no sanitizer '$sanitizer' here: give address or thread" ;;
    esac
    echo "== $flags"
    flags="-O1 -g1 $flags"
    configure_in "build/$sanitizer" "${options[@]}" CFLAGS="$flags" CXXFLAGS="$flags" \
        FCFLAGS="$flags"
    if (($# > 1)); then
        check_programs "build/$sanitizer" "${@:2}"
    else
        check_in "build/$sanitizer"
    fi
done
