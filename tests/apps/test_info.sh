#!/usr/bin/env bash
# tideway-info under real launches. test_advice.c has the placements that need a larger machine.
program=tideway-info
# shellcheck source=tests/apps/programs.sh
source "$TOP_SRCDIR/tests/apps/programs.sh"

says() {
    grep -qE -- "$1" out || fail "the report lacks: $1"
}

test_each_rank_has_a_row_with_its_host_and_workers() {
    succeeds 3x2/message
    says '^job +3 ranks on 1 host$'
    says '^transports +message on a host, none between hosts \(it was requested\)$'
    for rank in 0 1 2; do
        says "^ +$rank  $(uname -n | cut -d. -f1)[^ ]* +[0-9]+ of [0-9]+ +2  the threads requested  (yes|no ) +[0-9]"
    done
}

test_json_lists_the_ranks_in_order() {
    succeeds 2x1 --json
    [[ $(field rank | xargs) == "0 1" && $(field workers | xargs) == "1 1" ]] || fail "wrong ranks"
    [[ $(field transport_on_host) == '"shared"' ]] || fail "wrong transport"
}

test_a_rank_bound_to_one_core_is_told_the_flags_and_a_free_one_is_not() {
    run_ranks 1 env -u TIDEWAY_THREADS "$executable" --json >out 2>err
    local cores first
    cores=$(field host_cores) first=$(field processors | grep -oP '^"\K[0-9]+')
    ((cores > 1 && cores == $(field workers) && cores == $(field cores))) || return 0
    says '"advice":\[\]'
    run_ranks 1 taskset -c "$first" "$executable" >out 2>err
    says "^Rank 0 is bound to 1 core, but .* has $cores for each"
    says "--map-by slot:PE=$cores "
}

# alone COMMAND...: the report of one process with default settings, which the command starts.
alone() {
    "${alone[@]}" timeout 120 env -u TIDEWAY_THREADS "$@" "$executable" --json \
        >out 2>err || fail "$* gave status $?"
}

test_the_report_says_what_limited_the_workers() {
    alone
    local workers first
    workers=$(field workers) first=$(field processors | grep -oP '^"\K[0-9]+')
    ((workers > 1)) || return 0
    alone taskset -c "$first"
    says '"workers":1,"limited_by":"the affinity mask"'
    alone PALS_LOCAL_SIZE=9999
    says '"workers":1,"limited_by":"ranks outside the communicator"'
}

test_the_stack_is_reported() {
    alone TIDEWAY_STACK_BYTES=48m
    holds "$(field stack_bytes) == 48 * 2 ^ 20"
}

test_a_bad_setting_is_refused() {
    TIDEWAY_BIND=tight is_refused TIDEWAY_BIND 2x1
}

run_tests
