! One work array, whose parts a subroutine takes as arrays of other types.
! ranks: 1
! flags: -O0 -fallow-argument-mismatch -w | -O2 -fallow-argument-mismatch -w

program work_array
  use mpi
  implicit none
  real(8) :: work(1000)
  integer :: ierr
  call MPI_Init(ierr)
  call solve(work(1), work(101), 50)
  call MPI_Finalize(ierr)
end program

subroutine solve(indices, weights, n)
  use mpi
  implicit none
  integer :: n, indices(n), ierr
  real :: weights(*)
  indices = 1
  weights(1:n) = 1
  call MPI_Allreduce(MPI_IN_PLACE, indices, n, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)
  call MPI_Bcast(weights(2), n - 1, MPI_REAL, 0, MPI_COMM_WORLD, ierr)
end subroutine
