# shellcheck shell=bash
# Install what is missing, build, and run the tests.
build_in build/default
check_in build/default
