#!/usr/bin/env bash
# What all programs share, seen through one of them: options, help and output files.
program=tideway-trisolve
# shellcheck source=tests/apps/programs.sh
source "$TOP_SRCDIR/tests/apps/programs.sh"

test_help_and_version_are_printed_once() {
    succeeds 2x1 --help
    [[ $(grep -c "^Usage: $program" out) == 1 ]] || fail "the help is not there once"
    succeeds 1x1 --version
    grep -qE "^$program \(Tideway\) [0-9.]+$" out || fail "no version"
}

test_bad_options_are_named() {
    is_refused "unknown option '--gird'" 2x1 --gird 4
    is_refused "--grid '4x': expected a whole number" 1x1 --grid 4x
    is_refused "--repeat needs a value" 1x1 --grid 4 --repeat
    is_refused "unexpected argument 'b.mtx'" 1x1 a.mtx b.mtx
}

test_a_link_is_followed_and_permissions_are_kept() {
    echo old >target
    chmod 640 target
    ln -s target link
    succeeds 1x1 --grid 2 --output link
    [[ -L link && $(stat -c %a target) == 640 && $(wc -l <target) == 10 ]] || fail "$(ls -l)"
}

test_a_dangling_link_gets_its_file() {
    mkdir results
    ln -s x.mtx results/latest
    ln -s results/latest dangling
    succeeds 1x1 --grid 2 --output dangling
    [[ -L dangling && -L results/latest && $(wc -l <results/x.mtx) == 10 ]] || fail "$(ls -lR)"
}

test_every_name_of_a_file_sees_the_new_text() {
    seq 1000 >first
    ln first second
    succeeds 1x1 --grid 2 --output second
    [[ first -ef second && $(wc -l <first) == 10 ]] || fail "$(ls -li)"
}

test_a_log_that_is_open_grows() {
    local solve=("${alone[@]}" timeout 120 "$executable" --grid 2 --json)
    echo earlier >log
    local name
    for name in /dev/stdout log; do
        "${solve[@]}" --output "$name" >>log
    done
    "${solve[@]}" --output /dev/fd/7 7>>log >out
    [[ $(head -1 log) == earlier && $(wc -l <log) == $((1 + 11 + 11 + 10)) ]] || fail "$(<log)"
}

test_the_report_follows_a_solution_on_standard_output() {
    succeeds 1x1 --grid 2 --json --output /dev/stdout
    [[ $(head -1 out) == %%MatrixMarket* && $(sed 1,10d out) == '{"matrix"'* ]] || fail "overlaid"
}

test_a_pipe_is_written_in_place() {
    mkfifo pipe
    timeout 60 cat pipe >piped &
    succeeds 1x1 --grid 2 --output pipe
    wait $!
    [[ -p pipe && $(wc -l <piped) == 10 ]] || fail "$(ls -l)"
}

test_an_output_that_cannot_be_written_is_an_error() {
    is_refused "cannot write missing/x.mtx" 1x1 --grid 2 --output missing/x.mtx
    ln -s loop loop
    is_refused "cannot write loop" 1x1 --grid 2 --output loop
    echo input >a.mtx
    is_refused "would overwrite an input" 1x1 a.mtx --output ./a.mtx
}

test_a_write_that_fails_midway_keeps_the_old_file() {
    echo old >kept.mtx
    (ulimit -f 6000 && is_refused "cannot write kept.mtx" 1x1 --grid 66 --output kept.mtx)
    [[ $(<kept.mtx) == old && -z $(compgen -G '.tideway-*') ]] || fail "$(ls -la)"
}

run_tests
