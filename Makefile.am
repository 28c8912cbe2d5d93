# One non-recursive build. Each folder's local.am adds to the lists below.
ACLOCAL_AMFLAGS = -I m4

# Programs see only the public headers. The library and its tests also see runtime/.
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include -I$(srcdir)/apps
RUNTIME_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/runtime $(HWLOC_CFLAGS)

# These follow the user's flags, even ones given to make, so that arithmetic stays IEEE's. Only a later
# -O undoes -Ofast, which at a link also makes every program that loads the library flush to zero.
UNDO_OFAST := $(if $(filter -Ofast,$(CC) $(FC) $(CFLAGS) $(FCFLAGS) $(LDFLAGS)),-O3)
override CFLAGS += $(UNDO_OFAST) $(IEEE_CFLAGS)
override LDFLAGS += $(UNDO_OFAST)

BASE_CFLAGS = -std=c11 -pthread
AM_CFLAGS = $(BASE_CFLAGS) $(WARNING_CFLAGS)
AM_CXXFLAGS = -std=c++17 -pthread $(MPI_CXX_CPPFLAGS) $(WARNING_CXXFLAGS)
AM_FCFLAGS = $(WARNING_FCFLAGS)
AM_LDFLAGS = -pthread

# libtool's current:revision:age for each library, which is apart from the release's version.
ABI_VERSION = 1:0:1
FORTRAN_ABI_VERSION = 1:0:0
PETSC_ABI_VERSION = 0:0:0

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
include plugins/petsc/local.am
include tests/local.am
include apps/local.am
include packaging/local.am
