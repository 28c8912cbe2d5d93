# shellcheck shell=bash
# Simulate real plans on up to 4,096 ranks: [SIDE DIRECTIONS CUTS WORKERS NODE_NS].
configure_in build/default
make -s -C build/default -j"${jobs:?}" tests/scaling/project >&2
build/default/tests/scaling/project "$@"
