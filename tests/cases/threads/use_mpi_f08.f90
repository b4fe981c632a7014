! ranks: 1
! flags: -fopenmp
! skip@impi: its package has no mpi_f08 module
include 'case.inc'
program threads
  use cases
  use omp_lib
  use mpi_f08
  implicit none
  integer :: ierror, provided, rank

  call MPI_Init_thread(merge(MPI_THREAD_SERIALIZED, MPI_THREAD_FUNNELED, fixed()), provided, ierror)
  !$omp parallel num_threads(2)
  if (omp_get_thread_num() == 1) then
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror) ! expect: thread-level "FUNNELED"
    if (rank /= 0) stop 1
  end if
  !$omp end parallel
  call MPI_Finalize(ierror)
end program threads
