# Build the examples against an installed Tideway:
#
#     cmake -S THIS_FOLDER -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.13)
project(TidewayExamples NONE)

set(LANGUAGES C CXX Fortran CACHE STRING "The languages whose examples are built")
enable_language(${LANGUAGES})
find_package(Tideway 0.2 REQUIRED)

if(C IN_LIST LANGUAGES)
  add_executable(trisolve_c trisolve.c)
  target_link_libraries(trisolve_c PRIVATE Tideway::tideway m)

  foreach(example block_sweep face_sweep)
    add_executable(${example} ${example}.c)
    target_link_libraries(${example} PRIVATE Tideway::tideway)
  endforeach()

  add_executable(poisson_cg poisson_cg.c)
  target_compile_options(poisson_cg PRIVATE -ffp-contract=off)
  target_link_libraries(poisson_cg PRIVATE Tideway::tideway m)
endif()

if(CXX IN_LIST LANGUAGES)
  add_executable(trisolve_cpp trisolve.cpp)
  target_link_libraries(trisolve_cpp PRIVATE Tideway::tideway)
endif()

if(TARGET Tideway::fortran)
  add_executable(trisolve_fortran trisolve.f90)
  target_link_libraries(trisolve_fortran PRIVATE Tideway::fortran)
endif()
