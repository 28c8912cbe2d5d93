# Build the examples against an installed Tideway, through pkg-config. Copy this folder, and run
#
#     PKG_CONFIG_PATH=PREFIX/lib/pkgconfig make
CC = $(shell pkg-config --variable=mpicc tideway)
CXX = $(shell pkg-config --variable=mpicxx tideway)
FC = $(shell pkg-config --variable=mpifort tideway-fortran 2>/dev/null)
FLAGS = -O2
TIDEWAY = $(shell pkg-config --cflags --libs tideway)

all: block_sweep face_sweep poisson_cg trisolve_c $(if $(CXX),trisolve_cpp) $(if $(FC),trisolve_fortran)

block_sweep face_sweep: %: %.c
	$(CC) $(FLAGS) -o $@ $< $(TIDEWAY)

poisson_cg: poisson_cg.c
	$(CC) $(FLAGS) -ffp-contract=off -o $@ $< $(TIDEWAY) -lm

trisolve_c: trisolve.c
	$(CC) $(FLAGS) -o $@ $< $(TIDEWAY) -lm

trisolve_cpp: trisolve.cpp
	$(CXX) $(FLAGS) -std=c++17 -o $@ $< $(TIDEWAY)

trisolve_fortran: trisolve.f90
	$(FC) $(FLAGS) -o $@ $< $(shell pkg-config --cflags --libs tideway-fortran)

.PHONY: all
