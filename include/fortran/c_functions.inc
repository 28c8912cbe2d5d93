! The C functions as Fortran sees them.

! These need no wrapper.
interface
    integer(c_int) function tdw_range_block(range, part, parts, block) bind(c)
        import
        type(tdw_range), value :: range
        integer(c_int32_t), value :: part, parts
        type(tdw_range), intent(out) :: block
    end function

    integer(c_int) function tdw_monoid_builtin(operation, type, monoid) bind(c)
        import
        integer(c_int), value :: operation, type
        type(tdw_monoid), intent(out) :: monoid
    end function

    subroutine tdw_exact_sum_add(sum, value) bind(c)
        import
        type(tdw_exact_sum), intent(inout) :: sum
        real(c_double), value :: value
    end subroutine

    real(c_double) function tdw_exact_sum_round(sum) bind(c)
        import
        type(tdw_exact_sum), intent(in) :: sum
    end function
end interface

! Signatures that several functions share.
abstract interface
    type(c_ptr) function gives_text() bind(c)
        import
    end function

    type(c_ptr) function gives_name(enumerator) bind(c)
        import
        integer(c_int), value :: enumerator
    end function

    type(c_ptr) function gives_indices(graph) bind(c)
        import
        type(c_ptr), value :: graph
    end function

    integer(c_int) function takes_handle(handle) bind(c)
        import
        type(c_ptr), value :: handle
    end function

    integer(c_int) function clears_handle(handle) bind(c)
        import
        type(c_ptr), intent(inout) :: handle
    end function

    integer(c_int) function fills_buffer(handle, buffer) bind(c)
        import
        type(c_ptr), value :: handle, buffer
    end function

    integer(c_int) function scans(runtime, scope, input, monoid, initial, output, total) bind(c)
        import
        type(c_ptr), value :: runtime, initial, total
        integer(c_int), value :: scope
        type(tdw_input), intent(in) :: input
        type(tdw_monoid), intent(in) :: monoid
        type(tdw_output), intent(in) :: output
    end function
end interface

! Call each from one place only: gfortran 12 forgets `value` in a second call.
procedure(gives_text), bind(c, name='tdw_last_error') :: c_last_error
procedure(gives_text), bind(c, name='tdw_version') :: c_version
procedure(gives_text), bind(c, name='tdw_instruction_set') :: c_instruction_set
procedure(gives_name), bind(c, name='tdw_status_name') :: c_status_name
procedure(gives_name), bind(c, name='tdw_transport_name') :: c_transport_name
procedure(gives_indices), bind(c, name='tdw_graph_slots') :: c_graph_slots
procedure(gives_indices), bind(c, name='tdw_graph_row_start') :: c_graph_row_start
procedure(gives_indices), bind(c, name='tdw_graph_reversed_entries') :: c_graph_reversed_entries
procedure(takes_handle), bind(c, name='tdw_runtime_rank') :: c_runtime_rank
procedure(takes_handle), bind(c, name='tdw_runtime_ranks') :: c_runtime_ranks
procedure(takes_handle), bind(c, name='tdw_runtime_workers') :: c_runtime_workers
procedure(takes_handle), bind(c, name='tdw_graph_slot_count') :: c_graph_slot_count
procedure(takes_handle), bind(c, name='tdw_graph_begin') :: c_graph_begin
procedure(takes_handle), bind(c, name='tdw_graph_cancel') :: c_graph_cancel
procedure(takes_handle), bind(c, name='tdw_graph_end') :: c_graph_end
procedure(takes_handle), bind(c, name='tdw_run_set_wait') :: c_run_set_wait
procedure(clears_handle), bind(c, name='tdw_run_set_destroy') :: c_run_set_destroy
procedure(clears_handle), bind(c, name='tdw_runtime_destroy') :: c_runtime_destroy
procedure(clears_handle), bind(c, name='tdw_runtime_abandon') :: c_runtime_abandon
procedure(clears_handle), bind(c, name='tdw_graph_abandon') :: c_graph_abandon
procedure(clears_handle), bind(c, name='tdw_graph_destroy') :: c_graph_destroy
procedure(fills_buffer), bind(c, name='tdw_runtime_describe') :: c_runtime_describe
procedure(fills_buffer), bind(c, name='tdw_graph_describe') :: c_graph_describe
procedure(fills_buffer), bind(c, name='tdw_graph_reverse') :: c_graph_reverse
procedure(fills_buffer), bind(c, name='tdw_graph_ids') :: c_graph_ids
procedure(fills_buffer), bind(c, name='tdw_graph_order') :: c_graph_order
procedure(fills_buffer), bind(c, name='tdw_graph_pop_ready') :: c_graph_pop_ready
procedure(fills_buffer), bind(c, name='tdw_graph_carry_payload') :: c_graph_carry_payload
procedure(fills_buffer), bind(c, name='tdw_run_set_test') :: c_run_set_test
procedure(fills_buffer), bind(c, name='tdw_runtime_cancellation') :: c_runtime_cancellation
procedure(scans), bind(c, name='tdw_inclusive_scan') :: c_inclusive_scan
procedure(scans), bind(c, name='tdw_exclusive_scan') :: c_exclusive_scan

interface
    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
        import
        type(c_ptr), value :: text
    end function

    integer(c_int) function c_runtime_create(communicator, predefined, options, runtime) &
            bind(c, name='tdw_fortran_runtime_create')
        import
        integer(c_int), value :: communicator
        integer(c_int), intent(in) :: predefined(3)
        type(c_ptr), value :: options
        type(c_ptr), intent(out) :: runtime
    end function

    integer(c_int) function c_runtime_defer_error(runtime, status, message) &
            bind(c, name='tdw_runtime_defer_error')
        import
        type(c_ptr), value :: runtime
        integer(c_int), value :: status
        character(kind=c_char), intent(in) :: message(*)
    end function

    integer(c_int) function c_runtime_statistics(runtime, rank, job) &
            bind(c, name='tdw_runtime_statistics')
        import
        type(c_ptr), value :: runtime
        type(tdw_statistics), intent(out) :: rank, job
    end function

    integer(c_int) function c_graph_write_dot(graph, view, path) bind(c, name='tdw_graph_write_dot')
        import
        type(c_ptr), value :: graph
        integer(c_int), value :: view
        character(kind=c_char), intent(in) :: path(*)
    end function

    integer(c_int) function c_loop_run(runtime, range, options, body, context) &
            bind(c, name='tdw_loop_run')
        import
        type(c_ptr), value :: runtime, options, context
        type(tdw_range), value :: range
        type(c_funptr), value :: body
    end function

    integer(c_int) function c_loop_tiles(runtime, axes, ranges, options, body, context) &
            bind(c, name='tdw_loop_tiles')
        import
        type(c_ptr), value :: runtime, options, context
        integer(c_int32_t), value :: axes
        type(tdw_range), intent(in) :: ranges(*)
        type(c_funptr), value :: body
    end function

    integer(c_int) function c_graph_create(runtime, spec, graph) bind(c, name='tdw_graph_create')
        import
        type(c_ptr), value :: runtime
        type(tdw_graph_spec), intent(in) :: spec
        type(c_ptr), intent(out) :: graph
    end function

    integer(c_int) function c_graph_generate(runtime, spec, count, fill, context, graph) &
            bind(c, name='tdw_graph_generate')
        import
        type(c_ptr), value :: runtime, context
        type(tdw_graph_spec), intent(in) :: spec
        type(c_funptr), value :: count, fill
        type(c_ptr), intent(out) :: graph
    end function

    integer(c_int) function c_graph_create_many(runtime, shared, count, source, context, graphs) &
            bind(c, name='tdw_graph_create_many')
        import
        type(c_ptr), value :: runtime, context
        type(tdw_graph_spec), intent(in) :: shared
        integer(c_int32_t), value :: count
        type(c_funptr), value :: source
        type(c_ptr), intent(out) :: graphs(*)
    end function

    integer(c_int) function c_match_faces(runtime, count, faces, nodes, ports) &
            bind(c, name='tdw_match_faces')
        import
        type(c_ptr), value :: runtime
        integer(c_int64_t), value :: count
        integer(c_int64_t), intent(in) :: faces(*)
        integer(c_int64_t), intent(inout) :: nodes(*)
        integer(c_int32_t), intent(inout) :: ports(*)
    end function

    integer(c_int) function c_graph_ports(graph, ports, length) bind(c, name='tdw_graph_ports')
        import
        type(c_ptr), value :: graph
        type(tdw_port), intent(out) :: ports(*)
        integer(c_int64_t), value :: length
    end function

    integer(c_int) function c_run_set_create(runtime, options, set) &
            bind(c, name='tdw_run_set_create')
        import
        type(c_ptr), value :: runtime
        type(tdw_run_set_options), intent(in) :: options
        type(c_ptr), intent(out) :: set
    end function

    integer(c_int) function c_graph_start(graph, set, spec, number) bind(c, name='tdw_graph_start')
        import
        type(c_ptr), value :: graph, set
        type(tdw_run_spec), intent(in) :: spec
        integer(c_int32_t), intent(inout) :: number
    end function

    integer(c_int) function c_cancel(node, reason) bind(c, name='tdw_cancel')
        import
        integer(c_int32_t), value :: node
        character(kind=c_char), intent(in) :: reason(*)
    end function

    integer(c_int) function c_graph_carry(graph, array, size) bind(c, name='tdw_graph_carry')
        import
        type(c_ptr), value :: graph, array
        integer(c_int64_t), value :: size
    end function

    integer(c_int) function c_graph_carry_packed(graph, size, pack, unpack, context) &
            bind(c, name='tdw_graph_carry_packed')
        import
        type(c_ptr), value :: graph, context
        integer(c_int64_t), value :: size
        type(c_funptr), value :: pack, unpack
    end function

    integer(c_int) function c_graph_run(graph, body, context) bind(c, name='tdw_graph_run')
        import
        type(c_ptr), value :: graph, context
        type(c_funptr), value :: body
    end function

    integer(c_int) function c_graph_reduce(graph, body, context, monoid, initial, result) &
            bind(c, name='tdw_graph_reduce')
        import
        type(c_ptr), value :: graph, context, initial, result
        type(c_funptr), value :: body
        type(tdw_monoid), intent(in) :: monoid
    end function

    integer(c_int) function c_graph_plan(graph, seconds_per_node) bind(c, name='tdw_graph_plan')
        import
        type(c_ptr), value :: graph
        real(c_double), value :: seconds_per_node
    end function

    integer(c_int) function c_graph_complete(graph, node) bind(c, name='tdw_graph_complete')
        import
        type(c_ptr), value :: graph
        integer(c_int32_t), value :: node
    end function

    integer(c_int) function c_reduce(runtime, scope, input, monoid, initial, result) &
            bind(c, name='tdw_reduce')
        import
        type(c_ptr), value :: runtime, initial, result
        integer(c_int), value :: scope
        type(tdw_input), intent(in) :: input
        type(tdw_monoid), intent(in) :: monoid
    end function

    integer(c_int) function c_loop_reduce(runtime, scope, range, body, context, monoid, initial, &
            result) bind(c, name='tdw_loop_reduce')
        import
        type(c_ptr), value :: runtime, context, initial, result
        integer(c_int), value :: scope
        type(tdw_range), value :: range
        type(c_funptr), value :: body
        type(tdw_monoid), intent(in) :: monoid
    end function

    integer(c_int) function c_loop_reduce_tiles(runtime, scope, axes, ranges, body, context, &
            monoid, initial, result) bind(c, name='tdw_loop_reduce_tiles')
        import
        type(c_ptr), value :: runtime, context, initial, result
        integer(c_int), value :: scope
        integer(c_int32_t), value :: axes
        type(tdw_range), intent(in) :: ranges(*)
        type(c_funptr), value :: body
        type(tdw_monoid), intent(in) :: monoid
    end function

    integer(c_int) function c_reduce_wait(runtime, result) bind(c, name='tdw_reduce_wait')
        import
        type(c_ptr), value :: runtime, result
    end function

    subroutine c_exact_sum_add_array(sum, values, count) bind(c, name='tdw_exact_sum_add_array')
        import
        type(tdw_exact_sum), intent(inout) :: sum
        real(c_double), intent(in) :: values(*)
        integer(c_int64_t), value :: count
    end subroutine
end interface
