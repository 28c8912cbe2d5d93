! Runs in flight, and cancelling them.

recursive integer(c_int) function tdw_run_set_create(runtime, set, options) result(status)
    type(tdw_runtime), intent(in) :: runtime
    type(tdw_run_set), intent(out) :: set
    type(tdw_run_set_options), intent(in), optional :: options
    type(tdw_run_set_options) :: chosen
    if (present(options)) chosen = options
    status = c_run_set_create(runtime%handle, chosen, set%handle)
end function

recursive integer(c_int) function tdw_run_set_destroy(set) result(status)
    type(tdw_run_set), intent(inout) :: set
    status = c_run_set_destroy(set%handle)
end function

recursive integer(c_int) function start_spec(graph, set, spec, number) result(status)
    type(tdw_graph), intent(in) :: graph
    type(tdw_run_set), intent(in) :: set
    type(tdw_run_spec), intent(in) :: spec
    integer(c_int32_t), intent(inout), optional :: number
    integer(c_int32_t) :: given
    given = 0
    status = c_graph_start(graph%handle, set%handle, spec, given)
    if (present(number)) number = given
end function

recursive integer(c_int) function start_body(graph, set, body, context, payload, follows, finish, &
        finishes_after, number) result(status)
    type(tdw_graph), intent(in) :: graph
    type(tdw_run_set), intent(in) :: set
    procedure(tdw_graph_body) :: body
    type(c_ptr), intent(in), optional :: context
    type(tdw_payload), intent(in), optional :: payload
    integer(c_int32_t), intent(in), optional :: follows(:)
    integer(c_int32_t), intent(in), optional :: finishes_after
    procedure(tdw_run_finisher), optional :: finish
    integer(c_int32_t), intent(inout), optional :: number
    type(tdw_run_spec) :: spec
    spec%body = c_funloc(body)
    status = start_with(graph, set, spec, context, payload, follows, finish, finishes_after, number)
end function

! The wait writes to `result`.
recursive integer(c_int) function start_fold(graph, set, fold, monoid, result, context, initial, &
        payload, follows, finish, finishes_after, number) result(status)
    type(tdw_graph), intent(in) :: graph
    type(tdw_run_set), intent(in) :: set
    procedure(tdw_graph_fold) :: fold
    type(tdw_monoid), intent(in), target :: monoid
    type(c_ptr), intent(in) :: result
    type(c_ptr), intent(in), optional :: context, initial
    type(tdw_payload), intent(in), optional :: payload
    integer(c_int32_t), intent(in), optional :: follows(:)
    integer(c_int32_t), intent(in), optional :: finishes_after
    procedure(tdw_run_finisher), optional :: finish
    integer(c_int32_t), intent(inout), optional :: number
    type(tdw_run_spec) :: spec
    spec = tdw_run_spec(monoid=c_loc(monoid), initial=or_null(initial), result=result)
    spec%fold = c_funloc(fold)
    status = start_with(graph, set, spec, context, payload, follows, finish, finishes_after, number)
end function

recursive integer(c_int) function start_with(graph, set, spec, context, payload, follows, finish, &
        finishes_after, number) result(status)
    type(tdw_graph), intent(in) :: graph
    type(tdw_run_set), intent(in) :: set
    type(tdw_run_spec), intent(inout) :: spec
    type(c_ptr), intent(in), optional :: context
    type(tdw_payload), intent(in), target, optional :: payload
    integer(c_int32_t), intent(in), optional :: follows(:)
    integer(c_int32_t), intent(in), optional :: finishes_after
    procedure(tdw_run_finisher), optional :: finish
    integer(c_int32_t), intent(inout), optional :: number
    integer(c_int32_t), allocatable, target :: earlier(:)
    spec%context = or_null(context)
    if (present(payload)) then
        status = check_widths(graph, payload) ! which the wait returns
        spec%payload = c_loc(payload)
    end if
    if (present(follows)) then
        spec%follows_count = size(follows)
        allocate (earlier(size(follows)))
        earlier(:) = follows
        if (size(follows) > 0) spec%follows = c_loc(earlier(1))
    end if
    if (present(finish)) spec%finish = c_funloc(finish)
    if (present(finishes_after)) spec%finishes_after = finishes_after
    status = start_spec(graph, set, spec, number)
end function

recursive integer(c_int) function tdw_run_set_test(set, done) result(status)
    type(tdw_run_set), intent(in) :: set
    logical, intent(out) :: done
    integer(c_int32_t), target :: flag
    flag = 0
    status = c_run_set_test(set%handle, c_loc(flag))
    done = flag /= 0
end function

recursive integer(c_int) function tdw_run_set_wait(set) result(status)
    type(tdw_run_set), intent(in) :: set
    status = c_run_set_wait(set%handle)
end function

recursive integer(c_int) function tdw_cancel(node, reason) result(cancel)
    integer(c_int32_t), intent(in) :: node
    character(*), intent(in), optional :: reason
    if (present(reason)) then
        cancel = c_cancel(node, reason(:len_trim(reason))//c_null_char)
    else
        cancel = c_cancel(node, c_null_char)
    end if
end function

recursive integer(c_int) function tdw_runtime_cancellation(runtime, cancellation) result(status)
    type(tdw_runtime), intent(in) :: runtime
    type(tdw_cancellation), intent(out), target :: cancellation
    status = c_runtime_cancellation(runtime%handle, c_loc(cancellation))
end function
