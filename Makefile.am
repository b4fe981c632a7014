# Each folder's sources.am adds its files to these lists.
#   common_sources    know nothing of MPI; an archive for the back ends, the command and unit tests
#   backend_sources   see mpi.h; compiled once for each ABI
#   shim_sources      libmpiguard.so, which needs only libc
common_sources =
backend_sources =
shim_sources =
mpiguard_SOURCES =
bin_PROGRAMS =
check_PROGRAMS =
shim_PROGRAMS =
backend_PROGRAMS =
noinst_LIBRARIES = libcommon.a
BUILT_SOURCES =
CLEANFILES = $(BUILT_SOURCES)
EXTRA_DIST = CHANGELOG.md README.md docs

shimdir = $(libdir)
backenddir = $(libdir)/mpiguard

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)
AM_CFLAGS = -std=gnu11 -Wall -Wextra $(WERROR) -fPIC -fvisibility=hidden -pthread \
	-ftls-model=initial-exec $(TUNING_CFLAGS)

ARFLAGS = cr
libcommon_a_SOURCES = $(common_sources)
common_libs = libcommon.a -ljansson -ldw -lelf -liberty -lm

include base/sources.am
include suppressions/sources.am
include symbols/sources.am
include report/sources.am
include state/sources.am
include checks/sources.am
include interpose/sources.am
include cli/sources.am
include packaging/sources.am
include tests/sources.am
