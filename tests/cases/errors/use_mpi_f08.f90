! ranks: 1
! skip@impi: its package has no mpi_f08 module
include 'case.inc'
subroutine note_error(comm, code)
  use mpi_f08
  implicit none
  type(MPI_Comm) :: comm
  integer :: code, seen
  common /noted/ seen
  seen = code
end subroutine note_error

program errors
  use cases
  use mpi_f08
  implicit none
  integer :: ierror, seen
  common /noted/ seen
  type(MPI_Errhandler) :: saved, own
  procedure(MPI_Comm_errhandler_function) :: note_error

  call MPI_Init(ierror)
  call MPI_Comm_get_errhandler(MPI_COMM_WORLD, saved, ierror)
  if (saved /= MPI_ERRORS_ARE_FATAL) stop 1
  call MPI_Comm_create_errhandler(note_error, own, ierror)
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, own, ierror)
  call MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_ARG, ierror)
  if (seen /= MPI_ERR_ARG) stop 2
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, saved, ierror)
  call MPI_Errhandler_free(saved, ierror)
  call MPI_Errhandler_free(own, ierror)
  if (.not. fixed()) then
    call MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_OTHER, ierror) ! expect: mpi-error
  end if
  call MPI_Finalize(ierror)
end program errors
