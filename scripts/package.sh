# shellcheck shell=bash
# Check the tarball, installation, and outside projects that link the installed copy.
#
# Everything happens in build/package, on a copy of the working tree. These checks are about files
# and links, so nothing is optimised, and distcheck builds all tests but runs only a few of them.
install_build_packages
install_packages git cmake doxygen
work=$PWD/build/package
clone=$work/clone unpacked=$work/unpacked prefix=$work/prefix stage=$work/stage
quick=(CFLAGS=-O0 CXXFLAGS=-O0 FCFLAGS=-O0)
export MAKEFLAGS=-j${jobs:?} PKG_CONFIG_PATH=$prefix/lib/pkgconfig
unset LD_LIBRARY_PATH

# holds WHAT COMMAND...: stop unless the command succeeds.
holds() {
    "${@:2}" || die "expected that $1"
}

# none WHAT: stop if standard input has any line.
none() {
    ! grep . || die "those are $1"
}

# configure_stops TEXT OPTION...
configure_stops() {
    local folder
    folder=$(mktemp -d -p "$work")
    if (cd "$folder" && "$unpacked/configure" "${@:2}" >output 2>&1); then
        die "configure ${*:2} succeeded"
    fi
    holds "configure ${*:2} names $1" grep -F -- "$1" "$folder/output"
}

# run_examples FOLDER LANGUAGE...
run_examples() {
    local language
    for language in "${@:2}"; do
        run_ranks 2 "$1/trisolve_$language" | grep 'the largest error is 0.0'
    done
}

# build_with_cmake NAME OPTION...
build_with_cmake() {
    cmake -S "$work/examples" -B "$work/$1" -Werror=dev "${@:2}"
    cmake --build "$work/$1"
}

public_functions() {
    awk -f tests/languages/declarations.awk include/tideway/*.h |
        awk '$1 == "function" { print $2 }' | sort
}

# defined_symbols VISIBILITY OPTION FILE
defined_symbols() {
    readelf --wide "${@:2}" |
        awk -v wanted="$1" '$5 ~ /GLOBAL|WEAK/ && $6 == wanted && $7 != "UND" { print $8 }' |
        sort -u
}

a_clone_builds_in_its_own_tree() {
    mkdir "$clone"
    git ls-files -z --cached --others --exclude-standard | tar c --null -T - --ignore-failed-read |
        tar x -C "$clone"
    cd "$clone" || exit
    git init -q
    git add -A
    ./autogen.sh
    ./configure --prefix="$prefix" --disable-static "${quick[@]}"
    make
}

distcheck_passes() {
    make -C "$clone" distcheck DISTCHECK_CONFIGURE_FLAGS="${quick[*]}" \
        TESTS="tests/core/test_runtime_mpi tests/languages/test_examples.sh"
}

building_leaves_git_status_clean() {
    git -C "$clone" status --porcelain | sed '/^A /d' | none "new or changed files"
}

the_tarball_has_every_file_and_the_man_pages() {
    mkdir "$unpacked"
    tar xf "$clone"/tideway-*.tar.gz -C "$unpacked" --strip-components=1
    local file
    for file in $(git -C "$clone" ls-files | grep -v '^\.') man/tideway-{info,sweep,trisolve}.1; do
        holds "the tarball has $file" test -f "$unpacked/$file"
    done
}

a_missing_mpi_or_hwloc_names_its_package() {
    configure_stops libopenmpi-dev MPICC=gcc MPICXX=no MPIFC=no
    configure_stops libhwloc-dev HWLOC_CFLAGS=" " HWLOC_LIBS=-lno-such-hwloc MPICXX=no MPIFC=no
}

# As on a bare machine: no Autotools, C++, Fortran, cmocka, Jansson or METIS, and hwloc in a prefix.
the_tarball_builds_the_library_with_only_mpi_and_hwloc() {
    local tool pc=$stage/opt/tideway/lib/pkgconfig/tideway.pc
    mkdir -p "$work"/bare/{bin,hwloc/include,hwloc/lib}
    cd "$work/bare" || exit
    for tool in aclocal{,-1.16,-1.17} auto{conf,make,make-1.16,make-1.17} help2man \
        mpicxx mpifort g++ gfortran; do
        ln -s /bin/false "bin/$tool"
    done
    ln -s /usr/include/hwloc* hwloc/include
    ln -s "$(pkg-config --variable=libdir hwloc)"/libhwloc.so hwloc/lib
    ln -s "$(command -v mpicc)" bin/mpicc
    PATH=$PWD/bin:$PATH PKG_CONFIG_LIBDIR=/nonexistent
    export PKG_CONFIG_LIBDIR
    "$unpacked/configure" --prefix=/opt/tideway --with-hwloc="$PWD/hwloc" --without-metis \
        MPICC="$PWD/bin/mpicc" "${quick[@]}" | tee output
    for tool in libjansson-dev libmetis-dev libcmocka-dev gfortran g++; do
        holds "configure asks for $tool" grep -F ": install $tool" output
    done
    make install DESTDIR="$stage"
    holds "MPICC is recorded" grep -x "mpicc=$PWD/bin/mpicc" "$pc"
    holds "--with-hwloc is recorded" grep -F -- "-L$PWD/hwloc/lib" "$pc"
    readelf -d "$stage/opt/tideway/lib/libtideway.so" | grep "R.*PATH.*$PWD/hwloc/lib"
    holds "nothing names DESTDIR" test -z "$(grep -rlF "$stage" "$stage")"
}

the_libraries_are_versioned_and_export_only_the_public_names() {
    local lib=$stage/opt/tideway/lib
    readelf -d "$lib/libtideway.so" | grep 'SONAME.*libtideway\.so\.[0-9]'
    diff <(public_functions) <(defined_symbols DEFAULT --dyn-syms "$lib/libtideway.so")
    diff <(public_functions) <(defined_symbols DEFAULT --syms "$lib/libtideway.a")
    # A static link also meets the hidden names.
    defined_symbols HIDDEN --syms "$lib/libtideway.a" | sed /^tdw_/d | none "without the prefix"
}

installed_programs_run_and_have_man_pages() {
    local program
    make -C "$clone" install
    for program in "$prefix"/bin/*; do
        "$program" --version
        grep '\\-\\-help' "$prefix/share/man/man1/${program##*/}.1"
    done
    run_ranks 2 "$prefix/bin/tideway-info"
    cp -r "$prefix/share/doc/tideway/examples" "$work/examples"
}

pkg_config_builds_each_language() {
    make -C "$work/examples"
    run_examples "$work/examples" c cpp fortran
}

cmake_builds_each_language_alone_and_all_together() {
    build_with_cmake all -DCMAKE_PREFIX_PATH="$prefix"
    run_examples "$work/all" c cpp fortran
    local language
    for language in C CXX Fortran; do
        build_with_cmake "$language" -DCMAKE_PREFIX_PATH="$prefix" -DLANGUAGES="$language"
    done
}

the_static_library_links_both_ways() {
    local staged=$stage/opt/tideway flags
    build_with_cmake static -DCMAKE_PREFIX_PATH="$staged" -DLANGUAGES=C -DTideway_USE_STATIC_LIBS=ON
    read -ra flags < <(PKG_CONFIG_PATH=$staged/lib/pkgconfig pkg-config --static --libs tideway)
    mpicc "$work/examples/trisolve.c" -I"$staged/include" -o "$work/static/trisolve_pc" \
        "${flags[@]/#-ltideway/$staged/lib/libtideway.a}"
    readelf -d "$work"/static/trisolve_{c,pc} | sed -n '/NEEDED.*libtideway/p' | none "shared"
    run_examples "$work/static" c pc
}

uninstall_removes_everything() {
    make -C "$work/bare" uninstall DESTDIR="$stage"
    make -C "$clone" uninstall
    find "$stage/opt/tideway"/* "$prefix" ! -type d -o -iname '*tideway*' | none "left behind"
}

the_api_reference_covers_every_name() {
    ./dev docs
    grep -q tdw_graph_run build/docs/html/graph_8h.html
}

# A check runs in a subshell that stops at its first failure. Later ones need what it made.
check() {
    local log=$work/$1.log status start=$SECONDS
    set +e
    (set -e && "$1") >"$log" 2>&1
    status=$?
    set -e
    ((status == 0)) || { tail -n 40 "$log" && echo "FAIL: $1" && die "all output is in $log"; }
    echo "PASS: $1 ($((SECONDS - start)) s)"
}

# With names, repeat only those checks, on what an earlier run left.
checks=("$@")
if (($# == 0)); then
    [[ ! -d $work ]] || chmod -R u+w "$work"
    rm -rf "$work"
    mkdir -p "$work"
    checks=(a_clone_builds_in_its_own_tree distcheck_passes
        the_tarball_has_every_file_and_the_man_pages a_missing_mpi_or_hwloc_names_its_package
        the_tarball_builds_the_library_with_only_mpi_and_hwloc
        the_libraries_are_versioned_and_export_only_the_public_names
        installed_programs_run_and_have_man_pages building_leaves_git_status_clean
        pkg_config_builds_each_language cmake_builds_each_language_alone_and_all_together
        the_static_library_links_both_ways uninstall_removes_everything
        the_api_reference_covers_every_name)
fi
for name in "${checks[@]}"; do
    check "$name"
done
