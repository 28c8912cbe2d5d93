#!/usr/bin/env bash
# Each public header stands alone, with no warning, and the C ones say how each call may be made.
# shellcheck source=tests/support/compile.sh
source "$TOP_SRCDIR/tests/support/compile.sh"

strict=(-c -O0 -Wall -Wextra -pedantic -Wshadow -Wconversion -Wundef -Werror)
cd "$TOP_SRCDIR/include"
for header in tideway.h tideway/*.h; do
    echo "#include <$header>" | tee "$scratch/${header#*/}.c" >"$scratch/${header#*/}.cpp"
done
for header in tideway/*.hpp; do
    echo "#include <$header>" >"$scratch/${header#*/}.cpp"
done

# A function's comment is the last one that began before it.
awk '/^\/\*\*/ { comment = "" } { comment = comment $0 }
     /^TDW_API/ && comment !~ /Collective|Local/ { print FILENAME ":" FNR; unmarked = 1 }
     END { exit unmarked }' tideway/*.h ||
    fail "those calls are marked neither Collective nor Local"

cd "$scratch"
cat >version.c <<END
#include <tideway.h>
#if TDW_VERSION_MAJOR != ${VERSION%%.*} || TDW_VERSION_MINOR != $(cut -d. -f2 <<<"$VERSION") || \
    TDW_VERSION_PATCH != ${VERSION##*.}
#error status.h and configure.ac have different versions
#endif
END

compiler_for any.c
"${compiler[@]}" "${strict[@]}" -std=c99 ./*.c
"${compiler[@]}" "${strict[@]}" -std=c11 ./*.c
if compiler_for any.cpp; then
    "${compiler[@]}" "${strict[@]}" -std=c++17 ./*.cpp
fi
