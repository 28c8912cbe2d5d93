# shellcheck shell=bash
# Install what is missing, build, and solve a built-in transport problem on 2 ranks.
build_in build/default
run_ranks 2 build/default/tideway-sweep
