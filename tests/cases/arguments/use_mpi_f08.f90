! ranks: 1
! skip@impi: its package has no mpi_f08 module
include 'case.inc'
program arguments
  use cases
  use mpi_f08
  implicit none
  integer :: values(4), sums(4), ierror, bad, dims(2)
  type(MPI_Comm) :: ring

  values = 1
  bad = merge(0, 1, fixed())
  call MPI_Init(ierror)
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN, ierror)
  call MPI_Allreduce(MPI_IN_PLACE, values, 4, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
  call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [0], MPI_UNWEIGHTED, 1, [0], &
                                      MPI_UNWEIGHTED, MPI_INFO_NULL, .false., ring, ierror)
  call MPI_Comm_free(ring, ierror)
  ! expect: invalid-argument "root is 1"
  call MPI_Reduce(values, sums, 4, MPI_INTEGER, MPI_SUM, bad, MPI_COMM_WORLD, ierror)
  dims = [2, 0]
  call MPI_Dims_create(6 + bad, 2, dims, ierror) ! expect: invalid-argument "nnodes is 7"
  call MPI_Finalize(ierror)
end program arguments
