C     Correct calls in fixed form, whose arguments are hard to count.
      PROGRAM COLUMNS
      INCLUDE 'mpif.h'
      CALL MPI_INIT(IERR)
      N = 1
      IERR = -1
      CALL MPI_BCAST(N, 1, MPI_INTEGER,
C     CALL MPI_BCAST(N, 1,
     &     0, MPI_COMM_WORLD, IERR)
      IF (IERR .NE. MPI_SUCCESS) STOP 1
      CALL MPI_BARRIER
     X     (MPI_COMM_WORLD, IERR)
      CALL MPI_FINALIZE(IERR)
      END
