! ranks: 2
! options: --enable=nan-payload
include 'case.inc'
program reals
  use cases
  use mpi
  implicit none
  real(16) :: quad(2)
  complex :: pair(1)
  real, volatile :: divisor
  integer :: rank, ierror

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  divisor = merge(1, 0, fixed())
  quad = [1.0_16 / 3, 1.0_16 / divisor]
  pair = cmplx(1, divisor / divisor)
  if (rank == 0) then
    call MPI_Bcast(quad, 2, MPI_REAL16, 0, MPI_COMM_SELF, ierror) ! expect: nan-payload "+infinity"
  else
    call MPI_Bcast(pair, 1, MPI_COMPLEX, 0, MPI_COMM_SELF, ierror) ! expect: nan-payload "a NaN"
  end if
  call MPI_Finalize(ierror)
end program reals
