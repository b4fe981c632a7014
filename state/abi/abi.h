/* What each ABI fixes: the layout of handles and statuses, and the quirks that all of its libraries
 * have. */
#pragma once

#include "state/abi/library.h"
#include "state/objects/kind.h"

/* Whether a value of which we have no record could be such a handle. Safe on any value. */
bool abi_handle_is_plausible(enum object_kind kind, handle_value value);

#ifdef OPEN_MPI

#define ABI_FAMILY FAMILY_OPEN_MPI
#define ABI_QUIRKS OPEN_MPI_ABI_QUIRKS
#define ABI_FROM_FORTRAN(kind, value) PMPI_##kind##_f2c(value)

/* Whether this is a value that the library gives to every operation that is complete at once. */
static inline bool abi_request_is_shared(MPI_Request request)
{
    return request == loaded_library.completed_request;
}

static inline int64_t abi_status_bytes(const MPI_Status *status)
{
    return (int64_t)status->_ucount;
}

#elif defined(MPICH_VERSION)

#define ABI_FAMILY FAMILY_MPICH
#define ABI_QUIRKS MPICH_ABI_QUIRKS
#define ABI_FROM_FORTRAN(kind, value) (value) /* there are functions for it only since 4.2 */

/* The top two bits of a handle say how its object is stored. */
enum { ABI_STORAGE_SHIFT = 30, ABI_STORAGE_BUILTIN = 1 };

static inline bool abi_request_is_shared(MPI_Request request)
{
    return (unsigned)request >> ABI_STORAGE_SHIFT == ABI_STORAGE_BUILTIN;
}

/* The lowest bit says "cancelled", but probes and file calls leave it as it was. */
static inline int64_t abi_status_bytes(const MPI_Status *status)
{
    uint64_t high = (unsigned)status->count_hi_and_cancelled;
    return (int64_t)(high >> 1 << 32 | (unsigned)status->count_lo);
}

#else /* The standard ABI of MPI-5, which tells nothing of the library behind it. */

#define ABI_FAMILY FAMILY_UNKNOWN
#define ABI_QUIRKS STANDARD_ABI_QUIRKS
#define ABI_FROM_FORTRAN(kind, value) PMPI_##kind##_fromint(value)

/* Such a value shows only when it is handed out a second time. */
static inline bool abi_request_is_shared(MPI_Request request)
{
    (void)request;
    return false;
}

static inline int64_t abi_status_bytes(const MPI_Status *status)
{
    MPI_Count bytes = 0;
    PMPI_Get_count_c(status, MPI_BYTE, &bytes);
    return bytes;
}

#endif

static inline bool abi_has(enum abi_quirk quirk)
{
    return ABI_QUIRKS & quirk;
}
