# shellcheck shell=bash
# Check layout, clang-tidy, shellcheck and strict warnings: of everything, or of the FILEs given.
install_packages git clang-format clang-tidy shellcheck libsimgrid-dev
configure_strictly

# Flags are relative to the build folder, and quoted for a shell.
tidy() {
    local flags=$1 includes
    shift
    includes=$(mpicc --showme:compile | sed 's/-I/-isystem /g')
    (($#)) || return 0
    printf '%s\0' "${@/#/$PWD/}" | (cd "${folder:?}" && xargs -0 -P "${jobs:?}" -I FILE \
        sh -c "clang-tidy --quiet \"\$0\" -- -fopenmp $includes $flags 2>&1" FILE) |
        sed '/^[0-9]* warnings\? generated/d'
}

files=("$@")
(($#)) || mapfile -t files < <(git ls-files --cached --others --exclude-standard)
# shellcheck disable=SC2016 # These are make's variables.
{
    # The code of a peer that is not installed cannot be compiled.
    left_out=" $(make_says "$folder" '$(filter-out $(SOURCES), $(DIST_SOURCES))') "
    c_flags=$(make_says "$folder" '$(DEFS) $(TEST_CPPFLAGS) $(JANSSON_CFLAGS) $(PETSC_CPPFLAGS) $(AM_CFLAGS)')
    cxx_flags=$(make_says "$folder" '$(DEFS) $(TEST_CPPFLAGS) $(tideway_bench_CPPFLAGS) $(BENCH_CXXFLAGS)')
}

formatted=() c=() cxx=() scripts=()
for file in "${files[@]}"; do
    [[ -f $file || $# == 0 ]] || die "there is no file $file"
    case $file in
    *.c) c+=("$file") formatted+=("$file") ;;
    *.cpp) formatted+=("$file") && [[ $left_out != *" $file "* ]] && cxx+=("$file") ;;
    *.h | *.hpp) formatted+=("$file") ;;
    *.sh) scripts+=("$file") ;;
    *) ! grep -qszE '^#!.{0,16}sh\b' "$file" || scripts+=("$file") ;;
    esac
done

status=0
((${#formatted[@]} == 0)) || clang-format --dry-run --Werror "${formatted[@]}" || status=1
((${#scripts[@]} == 0)) || shellcheck --external-sources "${scripts[@]}" || status=1
tidy "$c_flags" "${c[@]}" || status=1
tidy "$cxx_flags" "${cxx[@]}" || status=1
if (($#)); then
    for file in "${c[@]}"; do
        (cd "$folder" && sh -c "mpicc -O2 -fopenmp $c_flags -c -o /dev/null \"\$0\"" "$OLDPWD/$file") ||
            status=1
    done
else
    check_in "$folder" -k TESTS= >/dev/null || status=1
fi
exit "$status"
