# shellcheck shell=bash
# What the ./dev commands share. They run in the project's root.

# shellcheck source=tests/support/mpi.sh
source tests/support/mpi.sh

jobs=${JOBS:-$(nproc)}

die() {
    echo "dev: $*" >&2
    exit 1
}

# install_packages NAME...: install those that are missing, as root or through sudo.
install_packages() {
    local missing=() sudo=() package
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || sudo=(sudo)
    echo "Installing ${missing[*]}"
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

install_build_packages() {
    install_packages build-essential autoconf automake libtool pkg-config gfortran help2man \
        libopenmpi-dev openmpi-bin libhwloc-dev libcmocka-dev libjansson-dev libmetis-dev iproute2
}

# configure_in FOLDER OPTION...: configure out of tree, unless that is done with these options.
# A static library would compile every file a second time.
configure_in() {
    local folder=$1 root=$PWD
    shift
    install_build_packages
    [[ -x configure ]] || ./autogen.sh
    [[ -f $folder/Makefile && $(cat "$folder/options" 2>/dev/null) == "$*" ]] && return
    rm -rf "$folder"
    mkdir -p "$folder"
    (cd "$folder" && "$root/configure" --quiet --disable-static "$@" && echo "$*" >options)
}

# configure_strictly: everything, the benchmark too, with warnings as errors, in a build named in $folder.
configure_strictly() {
    install_packages libtbb-dev libomp-dev libpetsc-real-dev libpthreadpool-dev
    folder=build/lint
    configure_in "$folder" --enable-werror --enable-bench CFLAGS=-O2 CXXFLAGS=-O0
}

# build_in FOLDER OPTION...: configure, then build.
build_in() {
    configure_in "$@"
    make -s -C "$1" -j"$jobs"
}

# check_in FOLDER [VARIABLE=VALUE...]: run the tests, and show the logs of those that fail.
check_in() {
    make -s -C "$1" -j"$jobs" check VERBOSE=1 "${@:2}"
}

# make_says FOLDER TEXT: expand the build's variables in the text.
make_says() {
    make -s -C "$1" Makefile >&2
    make -s -C "$1" --eval "show: ; @:\$(info $2)" show
}

# check_programs FOLDER PATTERN...: build and run only the test programs whose names match one of
# make's patterns, such as %_mpi.
check_programs() {
    local programs
    programs=$(make_says "$1" "\$(filter ${*:2}, \$(check_PROGRAMS))")
    [[ -n $programs ]] || die "no test program matches ${*:2}"
    make -s -C "$1" -j"$jobs" check-TESTS VERBOSE=1 check_PROGRAMS="$programs" TESTS="$programs"
}

# launch_in FOLDER PROGRAM: build one test program, and run it with its output shown.
launch_in() {
    make -s -C "$1" -j"$jobs" "$2" >&2
    tests/support/launch "$1/$2"
}
