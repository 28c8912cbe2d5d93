# shellcheck shell=bash
# Check the protocols' Spin models exhaustively: all of them, or the FILEs given.
# Each BREAK_ switch in a model breaks its protocol on purpose, and the search must find that.
install_packages spin build-essential

# search MODEL [SWITCH]: print what is found, and succeed if that is as it should be.
search() {
    local model=$1 switch=${2:-} folder report finding optimisation=-O1
    folder=build/models/$(basename "$model" .pml)/${switch:-whole}
    [[ -z $switch ]] || optimisation=-O0 # compiling takes longer than finding a fault
    mkdir -p "$folder"
    cp "$model" "$folder/model.pml"
    report=$(cd "$folder" && spin ${switch:+"-D$switch"} -a model.pml &&
        cc -w "$optimisation" -DSAFETY -o pan pan.c && ./pan -b -n -w22)

    if [[ -n $switch ]]; then
        finding=$(grep -oE '^pan:1: (assertion violated|invalid end state)' <<<"$report")
    elif [[ $report == *'errors: 0'* && $report != *'Search not completed'* ]]; then
        finding=$(grep -oE '[0-9]+ states' <<<"$report" | head -n 1)
    fi
    if [[ -z ${finding:-} ]]; then
        printf '%s\n' "FAIL: $model${switch:+ is not caught with $switch}. See $folder" "$report"
        return 1
    fi
    echo "PASS: $model${switch:+ with $switch}: ${finding#pan:1: }"
}
export -f search

models=("$@")
(($#)) || models=(tests/models/*.pml)
for model in "${models[@]}"; do
    [[ -f $model ]] || die "there is no file $model"
done
for model in "${models[@]}"; do
    echo "$model"
    grep -oE 'BREAK_[A-Z_]+' "$model" | sort -u | sed "s|^|$model |"
done | xargs -L 1 -P "${jobs:?}" bash -c 'search "$@"' search || die "a model's check failed"
