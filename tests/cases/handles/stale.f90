! Open MPI's Fortran handles are numbers, which it reuses as well.
! ranks: 1
! skip@impi: its package has no mpi_f08 module
include 'case.inc'

program stale
  use cases
  use mpi_f08
  implicit none
  type(MPI_Request) :: first, second, copy
  integer, asynchronous :: cell
  logical :: is_done

  call MPI_Init()
  call MPI_Irecv(cell, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, first) ! related: created here
  copy = first
  call MPI_Send(1, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF)
  call MPI_Wait(first, MPI_STATUS_IGNORE) ! related: completed here
  call MPI_Irecv(cell, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, second)
  if (fixed()) copy = second
  call MPI_Test(copy, is_done, MPI_STATUS_IGNORE) ! expect: freed-handle "request"
  call MPI_Send(2, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF)
  call MPI_Wait(second, MPI_STATUS_IGNORE)
  call MPI_Finalize()
end program
