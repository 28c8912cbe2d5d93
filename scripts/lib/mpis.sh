# shellcheck shell=bash
# The MPIs and compilers that Tideway is tested with.

# from_conda NAME PACKAGE PROGRAM: install a package of conda-forge into build/mpi/NAME, unless its
# program is there.
from_conda() {
    [[ ! -x build/mpi/$1/bin/$3 ]] || return 0
    command -v micromamba >/dev/null ||
        die "$1 comes from conda-forge, which takes micromamba. Install that, or give openmpi4 and gcc"
    micromamba create --quiet --yes --override-channels --channel conda-forge \
        --prefix "$PWD/build/mpi/$1" "$2"
}

# install_intel MPI: put icx, icpx and ifx on the path, with their own default flags, and add to
# $options. The two packages need different versions of Intel's libraries, so each has a prefix.
install_intel() {
    local root=$PWD/build/mpi
    local links=$root/intel
    from_conda icx dpcpp_impl_linux-64 icx
    from_conda ifx ifx_impl_linux-64 ifx
    # Only these are taken, as the prefixes also hold another hwloc and another C++ library.
    mkdir -p "$links"/{bin,lib,include}
    ln -sf "$root"/icx/bin/{icx,icpx} "$root/ifx/bin/ifx" "$links/bin"
    ln -sf "$root"/ifx/lib/lib{if,imf,intlc,iomp,irc,irng,omp,svml}*.so* "$links/lib"
    export PATH=$links/bin:$PATH LD_LIBRARY_PATH=$links/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    # conda's own settings would hide the system's headers and libraries, and its icx has no omp.h.
    ln -sf "$root/ifx/include/omp.h" "$links/include"
    echo "-isystem $links/include" >"$links/icx.cfg"
    export ICXCFG=$links/icx.cfg ICPXCFG=$links/icx.cfg IFXCFG=/dev/null
    [[ $1 == openmpi4 ]] || return 0
    install_build_packages
    # shellcheck disable=SC2046 # Each flag is a word.
    ifx -shared -fPIC $(mpicc --showme:compile) -module "$links/include" \
        -o "$links/lib/libmpi_f08.so" scripts/lib/mpi_f08.f90
    options+=(FCFLAGS="-O2 -I$links/include" {LIBS,LDFLAGS}"=-L$links/lib -lmpi_f08")
}

# use_mpi openmpi4|openmpi5|mpich gcc|clang|intel: install them, and configure a build named in
# $folder. The last two MPIs come from conda-forge, as Debian's MPICH would replace mpicc.
use_mpi() {
    local mpi=$1 compiler=$2 prefix=$PWD/build/mpi/$1 package cc=$2 cxx fc=gfortran options=()
    case $mpi in
    openmpi4) package= ;;
    openmpi5) package='openmpi=5' ;;
    mpich) package=mpich ;;
    *) die "there is no MPI '$mpi' here: give openmpi4, openmpi5 or mpich" ;;
    esac
    case $compiler in
    gcc) cxx=g++ ;;
    clang) cxx=clang++ && install_packages clang libomp-dev ;;
    intel) cc=icx cxx=icpx fc=ifx && install_intel "$mpi" ;;
    *) die "there is no compiler '$compiler' here: give gcc, clang or intel" ;;
    esac
    export OMPI_CC=$cc OMPI_CXX=$cxx OMPI_FC=$fc
    export MPICH_CC=$cc MPICH_CXX=$cxx MPICH_FC=$fc
    folder=build/$mpi-$compiler
    if [[ -n $package ]]; then
        from_conda "$mpi" "$package" mpicc
        export PATH=$prefix/bin:$PATH
        options+=(MPIRUN="$prefix/bin/mpirun" LDFLAGS="-Wl,-rpath,$prefix/lib")
    fi
    configure_in "$folder" "${options[@]}"
}
