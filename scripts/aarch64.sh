# shellcheck shell=bash
# Cross-build for AArch64, run the C tests under QEMU, and compare the bits with this machine's.
# PATTERNs such as tests/numeric/% narrow the tests. QEMU shows neither speed nor weak ordering.
install_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user

folder=build/aarch64
root=$PWD/build/aarch64-root
libraries=$root/usr/lib/aarch64-linux-gnu

# Debian's own arm64 packages, unpacked apart, so that the machine's package database is left alone.
unpack_libraries() {
    local state=$root/apt package
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=true -o Dir::State="$state"
        -o Dir::State::status="$state/status" -o Dir::Cache="$state")
    mkdir -p "$state/lists/partial" "$state/archives/partial"
    touch "$state/status"
    "${apt[@]}" update
    "${apt[@]}" install --yes --download-only --no-install-recommends libopenmpi3 libhwloc15 \
        libcmocka-dev libc6-dev
    (cd "$state/archives" && "${apt[@]}" download libopenmpi-dev libhwloc-dev)
    for package in "$state"/archives/*.deb; do
        dpkg-deb --extract "$package" "$root"
    done
    rm -rf "$state"
}

write_wrapper() {
    cat >"$root/mpicc" <<END
#!/bin/sh
exec aarch64-linux-gnu-gcc --sysroot="$root" -isystem "$libraries/openmpi/include" "\$@" \\
    -L"$libraries/openmpi/lib" -Wl,-rpath-link,"$libraries:$root/lib/aarch64-linux-gnu" -lmpi
END
    chmod +x "$root/mpicc"
}

if [[ ! -x $root/mpicc ]]; then
    unpack_libraries
    write_wrapper
fi
configure_in "$folder" --host=aarch64-linux-gnu MPICC="$root/mpicc" MPICXX=false MPIFC=false \
    PKG_CONFIG=pkg-config PKG_CONFIG_LIBDIR="$libraries/pkgconfig" CMOCKA_CFLAGS=" " \
    CMOCKA_LIBS=-lcmocka HWLOC_CFLAGS=" " HWLOC_LIBS=-lhwloc

patterns=("$@")
(($#)) || patterns=(tests/{numeric,loop,pool,plan,graph}/%)
TEST_EMULATOR="qemu-aarch64 -L $root" TEST_RANKS=${TEST_RANKS:-1 2} TEST_TIMEOUT=${TEST_TIMEOUT:-900} \
    check_programs "$folder" tests/numeric/test_forms "${patterns[@]}"

kernels=$(find "$folder/runtime/numeric" -name '*kernels_baseline.o' -print -quit)
[[ $(aarch64-linux-gnu-objdump --disassemble "$kernels") =~ fadd[[:space:]]+v[0-9]+\.2d ]] ||
    die "the kernels do not use NEON"

configure_in build/default
emulated=$(grep '^hash of all results' "$folder/tests/numeric/test_forms.log")
native=$(launch_in build/default tests/numeric/test_forms 2>&1 | grep '^hash of all results')
[[ $emulated == "$native" ]] || die "results differ between AArch64 and $(uname -m)"
echo "The kernels use NEON, and AArch64 and $(uname -m) have the same $native"
