# One non-recursive build. Each folder's local.am adds to the lists below.
ACLOCAL_AMFLAGS = -I m4

# Programs see only the public headers. The library and its tests also see runtime/.
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include -I$(srcdir)/apps
RUNTIME_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/runtime $(HWLOC_CFLAGS)

# Contraction to FMA would make results depend on the instruction set.
BASE_CFLAGS = -std=c11 -pthread -ffp-contract=off
AM_CFLAGS = $(BASE_CFLAGS) $(WARNING_CFLAGS)
AM_CXXFLAGS = -std=c++17 -pthread $(MPI_CXX_CPPFLAGS) $(WARNING_CXXFLAGS)
AM_FCFLAGS = $(WARNING_FCFLAGS)
AM_LDFLAGS = -pthread

# libtool's current:revision:age, which is apart from the release's version.
ABI_VERSION = 0:0:0

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
check_DATA =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
check_LTLIBRARIES =
TESTS =
CLEANFILES =
EXTRA_DIST = CHANGELOG.md README.md autogen.sh dev docs scripts

include include/local.am
include runtime/local.am
include include/fortran/local.am
include tests/local.am
include apps/local.am
include packaging/local.am
