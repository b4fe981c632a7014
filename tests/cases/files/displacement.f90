! A view's displacement counts bytes, and not elements.
include 'case.inc'
program displacement
  use mpi
  use cases
  implicit none
  integer :: rank, file, ierr
  integer(MPI_OFFSET_KIND) :: disp
  real(8) :: field(16)
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  field = rank
  disp = 16 * rank
  if (fixed()) disp = 8 * disp
  call MPI_File_open(MPI_COMM_WORLD, 'field', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file, ierr)
  call MPI_File_set_view(file, disp, MPI_REAL8, MPI_REAL8, 'native', MPI_INFO_NULL, ierr)
  ! expect: io-race ranks=0,1 "byte 16 of field"
  call MPI_File_write_all(file, field, 16, MPI_DOUBLE_PRECISION, MPI_STATUS_IGNORE, ierr)
  call MPI_File_close(file, ierr)
  call MPI_Finalize(ierr)
end program
