#!/usr/bin/env bash
# The Fortran module has every public name of the C headers, and the same constants and layouts.
# A program in each language is written from the headers' declarations. They must print the same.
# shellcheck source=tests/support/compile.sh
source "$TOP_SRCDIR/tests/support/compile.sh"

compiler_for any.f90 || exit 77
awk -f "$TOP_SRCDIR/tests/languages/declarations.awk" "$TOP_SRCDIR"/include/tideway/*.h \
    >declarations
for known in "function tdw_graph_run" "callback tdw_fold" "constant TDW_MAX_DEPTH" \
    "constant TDW_OP_SUM" "field tdw_loop_options tile" "field tdw_located value"; do
    grep -qx "$known" declarations || fail "the headers were misread: there is no $known"
done

# show C_EXPRESSION FORTRAN_EXPRESSION
show() {
    printf 'printf("%s %%lld\\n", (long long)(%s));\n' "$kind $name $field" "$1" >>statements.h
    printf "print '(a, 1x, i0)', '%s', &\n%s\n" "$kind $name $field" "$2" >>statements.inc
}

while read -r kind name field; do
    case $kind in
    function | callback) echo "use tideway, only: $name" >>names.inc ;;
    constant) show "$name" "$name" ;;
    struct)
        echo "type($name), target :: a_$name" >>variables.inc
        show "sizeof($name)" "c_sizeof(a_$name)"
        ;;
    field)
        show "offsetof($name, $field)" "at(c_loc(a_$name%$field)) - at(c_loc(a_$name))"
        show "sizeof((($name *)0)->$field)" "c_sizeof(a_$name%$field)"
        ;;
    esac
done <declarations

cat >in_c.c <<'END'
#include <stdio.h>
#include <tideway.h>
int main(void)
{
#include "statements.h"
}
END
cat >in_fortran.f90 <<'END'
module names
    include 'names.inc'
end module
program layouts
    use, intrinsic :: iso_c_binding
    use tideway
    implicit none
    include 'variables.inc'
    include 'statements.inc'
contains
    integer(c_intptr_t) function at(address)
        type(c_ptr), intent(in) :: address
        at = transfer(address, at)
    end function
end program
END
build in_c.c -O0
build in_fortran.f90 -O0 || fail "the module in include/fortran/ lacks something of the C headers"
./in_c >c.txt
./in_fortran >fortran.txt
diff c.txt fortran.txt || fail "C (<) and Fortran (>) differ"
