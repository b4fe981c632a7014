/* mpi.h as a back end sees it. Here, PMPI_X() goes straight to the library, unchecked. */
#pragma once

/* Declare the functions that MPI-3 removed: the library still has them, and programs call them. */
#define OMPI_OMIT_MPI1_COMPAT_DECLS 0
#define OMPI_WANT_MPI_INTERFACE_WARNING 0

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include "state/abi/supplement.h"

#ifdef MPI_ABI_VERSION
/* The standard ABI has no name for a Fortran INTEGER. */
typedef int MPI_Fint;
#endif
