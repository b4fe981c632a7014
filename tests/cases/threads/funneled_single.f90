! ranks: 1
! flags: -fopenmp
! The main thread gets the single block, since the other waits until it is done.
include 'case.inc'
program funneled
  use mpi
  use cases
  use omp_lib
  implicit none
  integer :: error, provided, ranks
  integer(omp_lock_kind) :: lock

  call MPI_Init_thread(merge(MPI_THREAD_SERIALIZED, MPI_THREAD_FUNNELED, fixed()), provided, error)
  call omp_init_lock(lock)
  call omp_set_lock(lock)
  !$omp parallel num_threads(2)
  if (omp_get_thread_num() /= 0) call omp_set_lock(lock)
  !$omp single
  call MPI_Comm_size(MPI_COMM_SELF, ranks, error) ! expect: thread-level "a single block"
  call omp_unset_lock(lock)
  !$omp end single
  !$omp end parallel
  call MPI_Finalize(error)
end program
