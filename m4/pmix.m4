dnl MPIGUARD_FIND_PMIX sets PMIX_CPPFLAGS. The header is optional, and libpmix is never linked.
AC_DEFUN([MPIGUARD_FIND_PMIX], [
  AC_ARG_VAR([PMIX_CPPFLAGS], [finds pmix.h, if pkg-config cannot])
  : ${PMIX_CPPFLAGS:=`pkg-config --cflags-only-I pmix 2>/dev/null | sed 's/\(^\| \)-I/ -isystem /g'`}
  mpiguard_saved_cppflags=$CPPFLAGS
  CPPFLAGS="$CPPFLAGS $PMIX_CPPFLAGS"
  AC_CHECK_DECL([PMIX_GET_REFRESH_CACHE], [PMIX_CPPFLAGS="-DHAVE_PMIX $PMIX_CPPFLAGS"],
    [AC_MSG_WARN([pmix.h of PMIx 4 or later not found (package libpmix-dev): under a PMIx launcher, all ranks of a job must then run under mpiguard])],
    [@%:@include <pmix.h>])
  CPPFLAGS=$mpiguard_saved_cppflags])
