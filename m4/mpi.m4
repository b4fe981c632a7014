dnl MPIGUARD_FIND_MPIS finds one mpi.h for each ABI. Only its folder is taken from the compiler
dnl wrapper: a back end is never linked to libmpi, which could put two MPIs into one process.
AC_DEFUN([MPIGUARD_FIND_MPIS], [
  AC_ARG_WITH([mpicc],
    [AS_HELP_STRING([--with-mpicc=A,B], [build back ends for these MPI compilers first])],
    [], [with_mpicc=])
  AC_ARG_WITH([other-mpis],
    [AS_HELP_STRING([--without-other-mpis], [and for none of those in PATH])])
  for mpicc in `echo "$with_mpicc" | tr , ' '`; do
    MPIGUARD_TRY_MPICC([AC_MSG_ERROR([--with-mpicc: $mpicc: $mpi_abi])])
  done
  AS_IF([test "$with_other_mpis" != no], [
    for mpicc in mpicc mpicc.openmpi mpicc.mpich mpicc_abi; do
      MPIGUARD_TRY_MPICC([:])
    done])
  AS_IF([test -z "$OPENMPI_CPPFLAGS$MPICH_CPPFLAGS$STANDARD_CPPFLAGS"],
        [MPIGUARD_MISSING([an MPI], [libopenmpi-dev or libmpich-dev])])
  AC_SUBST([OPENMPI_CPPFLAGS])
  AC_SUBST([MPICH_CPPFLAGS])
  AC_SUBST([STANDARD_CPPFLAGS])
  AC_SUBST([OPENMPI_MPICC])
  AC_SUBST([MPICH_MPICC])
  AC_SUBST([STANDARD_MPICC])
  AM_CONDITIONAL([HAVE_STANDARD], [test -n "$STANDARD_CPPFLAGS"])
  AM_CONDITIONAL([HAVE_OPENMPI], [test -n "$OPENMPI_CPPFLAGS"])
  AM_CONDITIONAL([HAVE_MPICH], [test -n "$MPICH_CPPFLAGS"])])

AC_DEFUN([MPIGUARD_FOLDER_OF_MPI_H], [`sed -n 's|^@%:@ 1 "\(.*\)/mpi\.h".*|\1|p' conftest.i | sed 1q`])

dnl MPIGUARD_TRY_MPICC(IF-UNUSABLE) looks at $mpicc. The first compiler of each ABI wins.
AC_DEFUN([MPIGUARD_TRY_MPICC], [
  AC_MSG_CHECKING([the MPI behind $mpicc])
  echo '@%:@include <mpi.h>' > conftest.c
  $mpicc -E -dD conftest.c > conftest.i 2> conftest.err
  mpi_include=MPIGUARD_FOLDER_OF_MPI_H
  AS_IF([test -z "$mpi_include"], [mpi_abi="not found, or it cannot compile mpi.h: `sed 1q conftest.err`"],
        [grep '^@%:@define MPI_ABI_VERSION  *1' conftest.i > /dev/null], [mpi_abi=standard],
        [grep '^@%:@define OPEN_MPI ' conftest.i > /dev/null], [mpi_abi=openmpi],
        [grep '^@%:@define MPICH_VERSION ' conftest.i > /dev/null], [mpi_abi=mpich],
        [mpi_abi="an ABI for which mpiguard has no back end"])
  dnl Another mpi.h may lie in a folder of CPPFLAGS or CPATH, or beside pmix.h. Only -I goes first.
  mpi_flag="-isystem $mpi_include"
  $CC $PMIX_CPPFLAGS $mpi_flag $CPPFLAGS -E conftest.c > conftest.i 2> conftest.err
  mpi_first=MPIGUARD_FOLDER_OF_MPI_H
  AS_IF([test "$mpi_first/mpi.h" -ef "$mpi_include/mpi.h"], [], [mpi_flag="-I$mpi_include"])
  rm -f conftest.c conftest.i conftest.err
  AC_MSG_RESULT([$mpi_abi])
  AS_CASE([$mpi_abi],
          [openmpi], [: ${OPENMPI_MPICC:=$mpicc} ${OPENMPI_CPPFLAGS:="$mpi_flag"}],
          [mpich], [: ${MPICH_MPICC:=$mpicc} ${MPICH_CPPFLAGS:="$mpi_flag"}],
          [standard], [: ${STANDARD_MPICC:=$mpicc} ${STANDARD_CPPFLAGS:="-DMPI_ABI $mpi_flag"}],
          [$1])])
