! Strings, optional arguments and the runtime.

! A copy of a C string, such as tdw_runtime_info%processors.
recursive function string_at(text) result(copy)
    type(c_ptr), intent(in) :: text
    character(:), allocatable :: copy
    call copy_text(text, copy)
end function

! The same for one in an array, such as tdw_cancellation%reason.
recursive function string_in(text) result(copy)
    character(kind=c_char), intent(in) :: text(:)
    character(:), allocatable :: copy
    integer :: length
    length = findloc([text, c_null_char], c_null_char, dim=1) - 1
    allocate (character(length) :: copy)
    if (length > 0) copy = transfer(text(:length), copy)
end function

! A subroutine, as gfortran keeps the length of a function's result where all threads share it.
recursive subroutine copy_text(text, copy)
    type(c_ptr), intent(in) :: text
    character(:), allocatable, intent(out) :: copy
    character(kind=c_char), pointer :: letters(:)
    if (.not. c_associated(text)) then
        copy = ''
        return
    end if
    call c_f_pointer(text, letters, [c_strlen(text)])
    allocate (character(size(letters)) :: copy)
    if (size(letters) > 0) copy = transfer(letters, copy)
end subroutine

recursive type(c_ptr) function or_null(address)
    type(c_ptr), intent(in), optional :: address
    or_null = c_null_ptr
    if (present(address)) or_null = address
end function

! The bytes from one address to another.
recursive integer(c_int64_t) function distance(from, to)
    type(c_ptr), intent(in) :: from, to
    distance = transfer(to, 0_c_intptr_t) - transfer(from, 0_c_intptr_t)
end function

recursive function tdw_last_error() result(text)
    character(:), allocatable :: text
    call copy_text(c_last_error(), text)
end function

recursive function tdw_version() result(text)
    character(:), allocatable :: text
    call copy_text(c_version(), text)
end function

recursive function tdw_status_name(status) result(text)
    integer(c_int), intent(in) :: status
    character(:), allocatable :: text
    call copy_text(c_status_name(status), text)
end function

recursive function tdw_transport_name(transport) result(text)
    integer(c_int), intent(in) :: transport
    character(:), allocatable :: text
    call copy_text(c_transport_name(transport), text)
end function

recursive integer(c_int) function create_on_handle(communicator, runtime, options, trace) &
        result(status)
    integer, intent(in) :: communicator
    type(tdw_runtime), intent(out) :: runtime
    type(tdw_runtime_options), intent(in), optional :: options
    character(*), intent(in), optional :: trace
    type(tdw_runtime_options), target :: chosen
    character(kind=c_char), allocatable, target :: path(:)
    integer(c_int) :: predefined(3)
    if (present(options)) chosen = options
    if (present(trace)) then
        allocate (path(len_trim(trace) + 1))
        path(:) = transfer(trim(trace)//c_null_char, path)
        chosen%trace = c_loc(path(1))
    end if
    predefined = [MPI_COMM_SELF%MPI_VAL, MPI_COMM_WORLD%MPI_VAL, MPI_COMM_NULL%MPI_VAL]
    status = c_runtime_create(int(communicator, c_int), predefined, c_loc(chosen), runtime%handle)
end function

recursive integer(c_int) function create_on_f08(communicator, runtime, options, trace) &
        result(status)
    type(MPI_Comm), intent(in) :: communicator
    type(tdw_runtime), intent(out) :: runtime
    type(tdw_runtime_options), intent(in), optional :: options
    character(*), intent(in), optional :: trace
    status = create_on_handle(communicator%MPI_VAL, runtime, options, trace)
end function

recursive integer(c_int) function tdw_runtime_destroy(runtime) result(status)
    type(tdw_runtime), intent(inout) :: runtime
    status = c_runtime_destroy(runtime%handle)
end function

recursive integer(c_int) function tdw_runtime_abandon(runtime) result(status)
    type(tdw_runtime), intent(inout) :: runtime
    status = c_runtime_abandon(runtime%handle)
end function

recursive integer(c_int) function tdw_runtime_defer_error(runtime, status, message) &
        result(same)
    type(tdw_runtime), intent(in) :: runtime
    integer(c_int), intent(in) :: status
    character(*), intent(in) :: message
    same = c_runtime_defer_error(runtime%handle, status, trim(message)//c_null_char)
end function

recursive integer(c_int32_t) function tdw_runtime_rank(runtime) result(rank)
    type(tdw_runtime), intent(in) :: runtime
    rank = c_runtime_rank(runtime%handle)
end function

recursive integer(c_int32_t) function tdw_runtime_ranks(runtime) result(ranks)
    type(tdw_runtime), intent(in) :: runtime
    ranks = c_runtime_ranks(runtime%handle)
end function

recursive integer(c_int32_t) function tdw_runtime_workers(runtime) result(workers)
    type(tdw_runtime), intent(in) :: runtime
    workers = c_runtime_workers(runtime%handle)
end function

recursive integer(c_int) function tdw_runtime_describe(runtime, info) result(status)
    type(tdw_runtime), intent(in) :: runtime
    type(tdw_runtime_info), intent(out), target :: info
    status = c_runtime_describe(runtime%handle, c_loc(info))
end function

recursive integer(c_int) function tdw_runtime_statistics(runtime, rank, job) result(status)
    type(tdw_runtime), intent(in) :: runtime
    type(tdw_statistics), intent(out), optional :: rank, job
    type(tdw_statistics) :: of_rank, of_job
    status = c_runtime_statistics(runtime%handle, of_rank, of_job)
    if (present(rank)) rank = of_rank
    if (present(job)) job = of_job
end function
