# shellcheck shell=bash
# Run the tests, and fail unless they execute over 90% of the lines of runtime/.
install_packages gcovr
folder=build/coverage
configure_in "$folder" CFLAGS="-O1 -fno-inline --coverage -fprofile-update=atomic" LDFLAGS=--coverage
find "$folder" -name '*.gcda' -delete
TEST_SMALL=1 TEST_TIMEOUT=600 check_in "$folder"
gcovr --root . --filter runtime/ --fail-under-line 90 "$folder/runtime"
