! The program's own request variable is known, although a binding passes a copy to C.
! flags: -DF08=0 | -DF08=1
! flags@impi: -DF08=0
include 'case.inc'
program lost_handle
  use cases
#if F08
  use mpi_f08
#define REQUEST type(MPI_Request)
#else
  use mpi
#define REQUEST integer
#endif
  implicit none
  integer :: other, ierror, got(4), given = 1

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, other, ierror)
  other = 1 - other
  call overwrite()
  call wait_for_too_few()
  call MPI_Finalize(ierror)
contains
  subroutine overwrite()
    REQUEST :: requests(2)
    requests = MPI_REQUEST_NULL
    ! expect: pending-request "a variable of its own"
    call MPI_Irecv(got(1), 1, MPI_INTEGER, other, 1, MPI_COMM_WORLD, requests(1), ierror)
    ! related: stored in the same variable here
    call MPI_Irecv(got(2), 1, MPI_INTEGER, other, 2, MPI_COMM_WORLD, &
                   requests(merge(2, 1, fixed())), ierror)
    call MPI_Send(given, 1, MPI_INTEGER, other, 1, MPI_COMM_WORLD, ierror)
    call MPI_Send(given, 1, MPI_INTEGER, other, 2, MPI_COMM_WORLD, ierror)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, ierror)
  end subroutine

  subroutine wait_for_too_few()
    REQUEST :: pair(2)
    call MPI_Irecv(got(3), 1, MPI_INTEGER, other, 3, MPI_COMM_WORLD, pair(1), ierror)
    ! expect: pending-request "raise the count"
    call MPI_Irecv(got(4), 1, MPI_INTEGER, other, 4, MPI_COMM_WORLD, pair(2), ierror)
    call MPI_Send(given, 1, MPI_INTEGER, other, 3, MPI_COMM_WORLD, ierror)
    call MPI_Send(given, 1, MPI_INTEGER, other, 4, MPI_COMM_WORLD, ierror)
    ! related: before it in memory is completed here
    call MPI_Waitall(merge(2, 1, fixed()), pair, MPI_STATUSES_IGNORE, ierror)
  end subroutine
end program
