# shellcheck shell=bash
# The MPIs and compilers that Tideway is tested with.

# use_mpi openmpi4|openmpi5|mpich gcc|clang: install them, and configure a build named in $folder.
# The last two MPIs come from conda-forge into build/mpi, as Debian's MPICH would replace mpicc.
use_mpi() {
    local mpi=$1 compiler=$2 prefix=$PWD/build/mpi/$1 package cxx
    case $compiler in
    gcc) cxx=g++ ;;
    clang) cxx=clang++ && install_packages clang libomp-dev ;;
    *) die "there is no compiler '$compiler' here: give gcc or clang" ;;
    esac
    case $mpi in
    openmpi4) package= ;;
    openmpi5) package='openmpi=5' ;;
    mpich) package=mpich ;;
    *) die "there is no MPI '$mpi' here: give openmpi4, openmpi5 or mpich" ;;
    esac
    export OMPI_CC=$compiler OMPI_CXX=$cxx OMPI_FC=gfortran
    export MPICH_CC=$compiler MPICH_CXX=$cxx MPICH_FC=gfortran
    folder=build/$mpi-$compiler
    if [[ -z $package ]]; then
        configure_in "$folder"
        return
    fi

    if [[ ! -x $prefix/bin/mpicc ]]; then
        command -v micromamba >/dev/null ||
            die "$mpi comes from conda-forge, which takes micromamba. Install that, or give openmpi4"
        micromamba create --quiet --yes --override-channels --channel conda-forge \
            --prefix "$prefix" "$package"
    fi
    export PATH=$prefix/bin:$PATH
    configure_in "$folder" MPIRUN="$prefix/bin/mpirun" LDFLAGS="-Wl,-rpath,$prefix/lib"
}
