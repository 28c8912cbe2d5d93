! The assertions of the Fortran tests, for a module that has `rank`.

subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print '(a, i0, 4a)', 'FAILED on rank ', rank, ': ', what, '. Last error: ', tdw_last_error()
    error stop 1
end subroutine

subroutine ok(status)
    integer(c_int), intent(in) :: status
    call expect(status == TDW_OK, tdw_status_name(status))
end subroutine

subroutine refused(status, text)
    integer(c_int), intent(in) :: status
    character(*), intent(in) :: text
    call expect(status == TDW_ERROR_ARGUMENT, 'a refusal about '//text)
    call expect(index(tdw_last_error(), text) > 0, 'a message about '//text)
end subroutine
