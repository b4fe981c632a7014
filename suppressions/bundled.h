/* The installed file with all of the bundled suppressions for valgrind. */
#pragma once

/* A path from the folder of libmpiguard.so. */
#define BUNDLED_SUPPRESSIONS PKGDATADIR_FROM_LIBDIR "/mpi.supp"
