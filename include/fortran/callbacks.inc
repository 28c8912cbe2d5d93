! The callbacks' interfaces. Declare yours recursive, so that each thread has its own variables.

public :: tdw_loop_body, tdw_tile_body, tdw_loop_fold, tdw_graph_body, tdw_graph_fold
public :: tdw_packer, tdw_unpacker, tdw_row_counter, tdw_row_filler, tdw_transform
public :: tdw_reader, tdw_tile_fold, tdw_fold, tdw_fold_prefixes
public :: tdw_port_locator, tdw_port_packer, tdw_port_unpacker, tdw_run_finisher, tdw_row_source

abstract interface
    integer(c_int) function tdw_loop_body(context, span) bind(c)
        import
        type(c_ptr), value :: context
        type(tdw_span), intent(in) :: span
    end function

    integer(c_int) function tdw_tile_body(context, tile) bind(c)
        import
        type(c_ptr), value :: context
        type(tdw_tile), intent(in) :: tile
    end function

    integer(c_int) function tdw_loop_fold(context, span, accumulator) bind(c)
        import
        type(c_ptr), value :: context, accumulator
        type(tdw_span), intent(in) :: span
    end function

    integer(c_int) function tdw_tile_fold(context, tile, accumulator) bind(c)
        import
        type(c_ptr), value :: context, accumulator
        type(tdw_tile), intent(in) :: tile
    end function

    integer(c_int) function tdw_graph_body(context, batch) bind(c)
        import
        type(c_ptr), value :: context
        type(tdw_batch), intent(in) :: batch
    end function

    integer(c_int) function tdw_graph_fold(context, batch, accumulator) bind(c)
        import
        type(c_ptr), value :: context, accumulator
        type(tdw_batch), intent(in) :: batch
    end function

    integer(c_int) function tdw_packer(context, node, payload) bind(c)
        import
        type(c_ptr), value :: context, payload
        integer(c_int32_t), value :: node
    end function

    integer(c_int) function tdw_unpacker(context, slot, payload) bind(c)
        import
        type(c_ptr), value :: context, payload
        integer(c_int32_t), value :: slot
    end function

    type(c_ptr) function tdw_port_locator(context, port, length) bind(c)
        import
        type(c_ptr), value :: context
        type(tdw_port), intent(in) :: port
        integer(c_int64_t), intent(inout) :: length
    end function

    integer(c_int) function tdw_port_packer(context, port, payload, bytes) bind(c)
        import
        type(c_ptr), value :: context, payload
        type(tdw_port), intent(in) :: port
        integer(c_int64_t), intent(inout) :: bytes
    end function

    integer(c_int) function tdw_port_unpacker(context, port, payload, bytes) bind(c)
        import
        type(c_ptr), value :: context, payload
        type(tdw_port), intent(in) :: port
        integer(c_int64_t), value :: bytes
    end function

    integer(c_int) function tdw_run_finisher(context, buffer) bind(c)
        import
        type(c_ptr), value :: context
        integer(c_int32_t), value :: buffer
    end function

    ! This one is not bind(c), as its arrays are allocatable. The index counts from 1.
    integer(c_int) function tdw_row_source(context, index, rows)
        import
        type(c_ptr), value :: context
        integer(c_int32_t), value :: index
        type(tdw_rows), intent(inout) :: rows
    end function

    integer(c_int) function tdw_row_counter(context, rows, counts) bind(c)
        import
        type(c_ptr), value :: context
        type(tdw_span), intent(in) :: rows
        integer(c_int64_t), intent(inout) :: counts(*)
    end function

    integer(c_int) function tdw_row_filler(context, rows, row_start, after) bind(c)
        import
        type(c_ptr), value :: context
        type(tdw_span), intent(in) :: rows
        integer(c_int64_t), intent(in) :: row_start(*)
        integer(c_int64_t), intent(inout) :: after(*)
    end function

    integer(c_int) function tdw_transform(context, span, x, y, values) bind(c)
        import
        type(c_ptr), value :: context, x, y, values
        type(tdw_span), intent(in) :: span
    end function

    integer(c_int) function tdw_reader(context, values, count) bind(c)
        import
        type(c_ptr), value :: context, values
        integer(c_int64_t), intent(inout) :: count
    end function

    subroutine tdw_fold(context, accumulator, values, count) bind(c)
        import
        type(c_ptr), value :: context, accumulator, values
        integer(c_int64_t), value :: count
    end subroutine

    subroutine tdw_fold_prefixes(context, accumulator, values, count, prefixes) bind(c)
        import
        type(c_ptr), value :: context, accumulator, values, prefixes
        integer(c_int64_t), value :: count
    end subroutine
end interface
