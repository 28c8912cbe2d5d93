# shellcheck shell=bash
# Run libFuzzer, with ASan and UBSan, on each file reader: [SECONDS each, 60 by default].
seconds=${1:-60}
[[ $seconds =~ ^[1-9][0-9]*$ ]] || die "give a whole number of seconds"
install_packages clang libclang-rt-dev
export OMPI_CC=clang
folder=build/fuzz
configure_in "$folder" \
    CFLAGS="-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"

for reader in matrix mesh; do
    make -s -C "$folder" -j"${jobs:?}" "tests/fuzz/fuzz_$reader"
    mkdir -p "$folder/corpus/$reader"
    # The limits catch memory or time that follows what a short file claims.
    "$folder/tests/fuzz/fuzz_$reader" -seed=1 -max_total_time="$seconds" -max_len=4096 -verbosity=0 \
        -malloc_limit_mb=64 -timeout=20 -print_final_stats=1 -artifact_prefix="$folder/" \
        "$folder/corpus/$reader" "tests/fuzz/seeds/$reader"
    echo "PASS: fuzzing the $reader reader"
done
