# shellcheck shell=bash
# Simulate real plans beside hand schedules, on up to thousands of ranks. See --help.
configure_in build/default
make -s -C build/default -j"${jobs:?}" tests/scaling/project >&2
build/default/tests/scaling/project "$@"
