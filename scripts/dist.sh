# shellcheck shell=bash
# Make the release tarball in build/dist, with a man page for every program.
# The programs are built only for their --help, so they are not optimised.
configure_in build/dist --enable-bench CFLAGS=-O0 CXXFLAGS=-O0 FCFLAGS=-O0
make -s -C build/dist -j"${jobs:?}" dist
ls build/dist/tideway-*.tar.gz
