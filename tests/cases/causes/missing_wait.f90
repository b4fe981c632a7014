! The requests of one array lack one wait.
include 'case.inc'
program missing_wait
  use mpi
  use cases
  implicit none
  integer :: requests(2), ghost, edge, rank, ierr
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  edge = rank
  ! expect: pending-request consequence
  call MPI_Isend(edge, 1, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, requests(1), ierr)
  ! expect: pending-request cause
  call MPI_Irecv(ghost, 1, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, requests(2), ierr)
  if (fixed()) call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, ierr)
  call MPI_Finalize(ierr)
end program
