! Correct calls, whose arguments are hard to count in the source.
#define MPI_BARRIER(comm) mpi_barrier(comm, ierr)
#define MPI_LAST_TWO MPI_COMM_WORLD, ierr
program continued
  implicit none
  include 'mpif.h'
  integer :: ierr, n, got
  call MPI_Init(ierr)
  n = 1
  call start_over()
  call MPI_Bcast(n, 1, MPI_INTEGER, 0, MPI_COMM_WORLD &
     , ierr)
  call start_over()
  call MPI_Bcast(n, 1, MPI_INTEGER, &
     (n - 1), MPI_COMM_WORLD, ierr)
  call start_over()
  call MPI_BARRIER(MPI_COMM_WORLD)
  call start_over()
  call MPI_Bcast(n, 1, MPI_INTEGER, 0, MPI_LAST_TWO)
  call start_over()
  call MPI_Sendrecv(n,                                                                            &
                    1,                                                                            &
                    MPI_INTEGER,                                                                  &
                    0,                                                                            &
                    0,                                                                            &
                    got,                                                                          &
                    1,                                                                            &
                    MPI_INTEGER,                                                                  &
                    0,                                                                            &
                    0,                                                                            &
                    MPI_COMM_WORLD,                                                               &
                    MPI_STATUS_IGNORE,                                                            &
                    ierr)
  call start_over()
  call MPI_Finalize(ierr)
contains
  subroutine start_over()
    if (ierr /= MPI_SUCCESS) stop 1
    ierr = -1
  end subroutine
end program
