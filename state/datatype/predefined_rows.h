/* The predefined datatypes. Only predefined.c includes this. */
#pragma once

#include "state/datatype/datatype.h"

#include <stddef.h>

struct basic_row {
    MPI_Datatype handle; /* MPI_DATATYPE_NULL if it has no name in this library */
    struct basic_type basic;
};

/* Fortran's numeric storage unit. */
#define UNIT sizeof(MPI_Fint)
#define ROW(handle, name, size, group, format, is_fortran)                                         \
    {                                                                                              \
        handle,                                                                                    \
        {                                                                                          \
            name, 0, size, GROUP_##group, FORMAT_##format, is_fortran                              \
        }                                                                                          \
    }
#define C_TYPE(handle, type, group, format) ROW(handle, #handle, sizeof(type), group, format, false)
#define FORTRAN_TYPE(handle, size, group, format) ROW(handle, #handle, size, group, format, true)
#define KIND(kind, size, group, format)                                                            \
    ROW(MPI_DATATYPE_NULL, "f90_" #kind "(" #size " bytes)", size, group, format, true)

enum { BYTE_ROW, UNKNOWN_ROW };

static struct basic_row basic_rows[] = {
    C_TYPE(MPI_BYTE, char, BYTE, UNSIGNED),
    ROW(MPI_DATATYPE_NULL, "bytes of an unknown type", 1, UNKNOWN, OPAQUE, false),
    C_TYPE(MPI_PACKED, char, PACKED, OPAQUE),
    C_TYPE(MPI_CHAR, char, CHARACTER, OPAQUE),
    C_TYPE(MPI_WCHAR, wchar_t, CHARACTER, OPAQUE),
    C_TYPE(MPI_SIGNED_CHAR, char, C_INTEGER, SIGNED),
    C_TYPE(MPI_SHORT, short, C_INTEGER, SIGNED),
    C_TYPE(MPI_INT, int, C_INTEGER, SIGNED),
    C_TYPE(MPI_LONG, long, C_INTEGER, SIGNED),
    C_TYPE(MPI_LONG_LONG, long long, C_INTEGER, SIGNED),
    C_TYPE(MPI_INT8_T, int8_t, C_INTEGER, SIGNED),
    C_TYPE(MPI_INT16_T, int16_t, C_INTEGER, SIGNED),
    C_TYPE(MPI_INT32_T, int32_t, C_INTEGER, SIGNED),
    C_TYPE(MPI_INT64_T, int64_t, C_INTEGER, SIGNED),
    C_TYPE(MPI_UNSIGNED_CHAR, char, C_INTEGER, UNSIGNED),
    C_TYPE(MPI_UNSIGNED_SHORT, short, C_INTEGER, UNSIGNED),
    C_TYPE(MPI_UNSIGNED, int, C_INTEGER, UNSIGNED),
    C_TYPE(MPI_UNSIGNED_LONG, long, C_INTEGER, UNSIGNED),
    C_TYPE(MPI_UNSIGNED_LONG_LONG, long long, C_INTEGER, UNSIGNED),
    C_TYPE(MPI_UINT8_T, uint8_t, C_INTEGER, UNSIGNED),
    C_TYPE(MPI_UINT16_T, uint16_t, C_INTEGER, UNSIGNED),
    C_TYPE(MPI_UINT32_T, uint32_t, C_INTEGER, UNSIGNED),
    C_TYPE(MPI_UINT64_T, uint64_t, C_INTEGER, UNSIGNED),
    C_TYPE(MPI_AINT, MPI_Aint, MULTI_LANGUAGE, SIGNED),
    C_TYPE(MPI_OFFSET, MPI_Offset, MULTI_LANGUAGE, SIGNED),
    C_TYPE(MPI_COUNT, MPI_Count, MULTI_LANGUAGE, SIGNED),
    C_TYPE(MPI_FLOAT, float, FLOATING_POINT, REAL),
    C_TYPE(MPI_DOUBLE, double, FLOATING_POINT, REAL),
    C_TYPE(MPI_LONG_DOUBLE, long double, FLOATING_POINT, REAL),
    C_TYPE(MPI_C_BOOL, bool, LOGICAL, BOOLEAN),
    C_TYPE(MPI_C_FLOAT_COMPLEX, float _Complex, COMPLEX, COMPLEX),
    C_TYPE(MPI_C_DOUBLE_COMPLEX, double _Complex, COMPLEX, COMPLEX),
    C_TYPE(MPI_C_LONG_DOUBLE_COMPLEX, long double _Complex, COMPLEX, COMPLEX),
    C_TYPE(MPI_CXX_BOOL, bool, LOGICAL, BOOLEAN),
    C_TYPE(MPI_CXX_FLOAT_COMPLEX, float _Complex, COMPLEX, COMPLEX),
    C_TYPE(MPI_CXX_DOUBLE_COMPLEX, double _Complex, COMPLEX, COMPLEX),
    C_TYPE(MPI_CXX_LONG_DOUBLE_COMPLEX, long double _Complex, COMPLEX, COMPLEX),
    FORTRAN_TYPE(MPI_CHARACTER, 1, CHARACTER, OPAQUE),
    FORTRAN_TYPE(MPI_INTEGER, UNIT, FORTRAN_INTEGER, SIGNED),
    FORTRAN_TYPE(MPI_REAL, UNIT, FLOATING_POINT, REAL),
    FORTRAN_TYPE(MPI_DOUBLE_PRECISION, 2 * UNIT, FLOATING_POINT, REAL),
    FORTRAN_TYPE(MPI_COMPLEX, 2 * UNIT, COMPLEX, COMPLEX),
    FORTRAN_TYPE(MPI_DOUBLE_COMPLEX, 4 * UNIT, COMPLEX, COMPLEX),
    FORTRAN_TYPE(MPI_LOGICAL, UNIT, LOGICAL, BOOLEAN),
    KIND(integer, 1, FORTRAN_INTEGER, SIGNED),
    KIND(integer, 2, FORTRAN_INTEGER, SIGNED),
    KIND(integer, 4, FORTRAN_INTEGER, SIGNED),
    KIND(integer, 8, FORTRAN_INTEGER, SIGNED),
    KIND(integer, 16, FORTRAN_INTEGER, OPAQUE),
    /* A 16-byte real may be an x87 number or an IEEE quadruple. */
    KIND(real, 4, FLOATING_POINT, REAL),
    KIND(real, 8, FLOATING_POINT, REAL),
    KIND(real, 16, FLOATING_POINT, OPAQUE),
    KIND(complex, 8, COMPLEX, COMPLEX),
    KIND(complex, 16, COMPLEX, COMPLEX),
    KIND(complex, 32, COMPLEX, OPAQUE),
#ifdef MPI_INTEGER1
    FORTRAN_TYPE(MPI_INTEGER1, 1, FORTRAN_INTEGER, SIGNED),
#endif
#ifdef MPI_INTEGER2
    FORTRAN_TYPE(MPI_INTEGER2, 2, FORTRAN_INTEGER, SIGNED),
#endif
#ifdef MPI_INTEGER4
    FORTRAN_TYPE(MPI_INTEGER4, 4, FORTRAN_INTEGER, SIGNED),
#endif
#ifdef MPI_INTEGER8
    FORTRAN_TYPE(MPI_INTEGER8, 8, FORTRAN_INTEGER, SIGNED),
#endif
#ifdef MPI_INTEGER16
    FORTRAN_TYPE(MPI_INTEGER16, 16, FORTRAN_INTEGER, OPAQUE),
#endif
#ifdef MPI_REAL2
    FORTRAN_TYPE(MPI_REAL2, 2, FLOATING_POINT, OPAQUE),
#endif
#ifdef MPI_REAL4
    FORTRAN_TYPE(MPI_REAL4, 4, FLOATING_POINT, REAL),
#endif
#ifdef MPI_REAL8
    FORTRAN_TYPE(MPI_REAL8, 8, FLOATING_POINT, REAL),
#endif
#ifdef MPI_REAL16
    FORTRAN_TYPE(MPI_REAL16, 16, FLOATING_POINT, OPAQUE),
#endif
#ifdef MPI_COMPLEX4
    FORTRAN_TYPE(MPI_COMPLEX4, 4, COMPLEX, OPAQUE),
#endif
#ifdef MPI_COMPLEX8
    FORTRAN_TYPE(MPI_COMPLEX8, 8, COMPLEX, COMPLEX),
#endif
#ifdef MPI_COMPLEX16
    FORTRAN_TYPE(MPI_COMPLEX16, 16, COMPLEX, COMPLEX),
#endif
#ifdef MPI_COMPLEX32
    FORTRAN_TYPE(MPI_COMPLEX32, 32, COMPLEX, OPAQUE),
#endif
#ifdef MPI_LOGICAL1
    FORTRAN_TYPE(MPI_LOGICAL1, 1, LOGICAL, BOOLEAN),
#endif
#ifdef MPI_LOGICAL2
    FORTRAN_TYPE(MPI_LOGICAL2, 2, LOGICAL, BOOLEAN),
#endif
#ifdef MPI_LOGICAL4
    FORTRAN_TYPE(MPI_LOGICAL4, 4, LOGICAL, BOOLEAN),
#endif
#ifdef MPI_LOGICAL8
    FORTRAN_TYPE(MPI_LOGICAL8, 8, LOGICAL, BOOLEAN),
#endif
#ifdef MPI_LOGICAL16
    FORTRAN_TYPE(MPI_LOGICAL16, 16, LOGICAL, OPAQUE),
#endif
#ifdef MPIX_C_FLOAT16
    C_TYPE(MPIX_C_FLOAT16, int16_t, FLOATING_POINT, OPAQUE),
#endif
};

struct composite_row {
    MPI_Datatype handle;
    const char *name;
    MPI_Datatype value, index; /* of a pair; MPI_DATATYPE_NULL for a marker */
};

#define PAIR(handle, value, index)                                                                 \
    {                                                                                              \
        handle, #handle, value, index                                                              \
    }

#ifdef OPEN_MPI
/* mpi.h no longer declares these, but the library may have them, and old programs use them. */
extern struct ompi_predefined_datatype_t ompi_mpi_lb __attribute__((weak));
extern struct ompi_predefined_datatype_t ompi_mpi_ub __attribute__((weak));
#endif

static const struct composite_row composite_rows[] = {
    PAIR(MPI_FLOAT_INT, MPI_FLOAT, MPI_INT),
    PAIR(MPI_DOUBLE_INT, MPI_DOUBLE, MPI_INT),
    PAIR(MPI_LONG_INT, MPI_LONG, MPI_INT),
    PAIR(MPI_2INT, MPI_INT, MPI_INT),
    PAIR(MPI_SHORT_INT, MPI_SHORT, MPI_INT),
    PAIR(MPI_LONG_DOUBLE_INT, MPI_LONG_DOUBLE, MPI_INT),
    PAIR(MPI_2REAL, MPI_REAL, MPI_REAL),
    PAIR(MPI_2DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION),
    PAIR(MPI_2INTEGER, MPI_INTEGER, MPI_INTEGER),
#ifdef MPI_2COMPLEX
    PAIR(MPI_2COMPLEX, MPI_COMPLEX, MPI_COMPLEX),
#endif
#ifdef MPI_2DOUBLE_COMPLEX
    PAIR(MPI_2DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX),
#endif
#ifdef OPEN_MPI
    {(MPI_Datatype)&ompi_mpi_lb, "MPI_LB", MPI_DATATYPE_NULL, MPI_DATATYPE_NULL},
    {(MPI_Datatype)&ompi_mpi_ub, "MPI_UB", MPI_DATATYPE_NULL, MPI_DATATYPE_NULL},
#elif defined(MPI_LB)
    {MPI_LB, "MPI_LB", MPI_DATATYPE_NULL, MPI_DATATYPE_NULL},
    {MPI_UB, "MPI_UB", MPI_DATATYPE_NULL, MPI_DATATYPE_NULL},
#endif
};
