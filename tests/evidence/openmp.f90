! As idioms.h says, for Fortran.
module pairs
  use mpi
  use omp_lib
  use, intrinsic :: iso_c_binding
  implicit none
  integer :: rank, rounds = 200000
  logical, volatile :: raised = .false.
  real(8) :: total

  interface
    subroutine usleep(microseconds) bind(c)
      import :: c_int
      integer(c_int), value :: microseconds
    end subroutine
  end interface

contains

  subroutine right_atomic_read()
    integer :: done, seen, error
    done = 0
    !$omp parallel private(seen, error)
    if (omp_get_thread_num() == 0) then
      call MPI_Barrier(MPI_COMM_SELF, error)
      !$omp atomic write seq_cst
      done = 1
    else
      call usleep(3000)
      !$omp atomic read seq_cst
      seen = done
      !$omp end atomic
      if (seen == 1) call MPI_Barrier(MPI_COMM_SELF, error)
    end if
    !$omp end parallel
  end subroutine

  subroutine right_flush()
    integer :: done, error
    done = 0
    !$omp parallel private(error)
    if (omp_get_thread_num() == 0) then
      call MPI_Barrier(MPI_COMM_SELF, error)
      !$omp flush
      done = 1
      !$omp flush
    else
      do
        !$omp flush
        if (done == 1) exit
      end do
      call MPI_Barrier(MPI_COMM_SELF, error)
    end if
    !$omp end parallel
  end subroutine

  subroutine right_volatile()
    integer :: error
    !$omp parallel private(error)
    if (omp_get_thread_num() == 0) then
      call MPI_Barrier(MPI_COMM_SELF, error)
      raised = .true.
    else
      call usleep(3000)
      if (raised) call MPI_Barrier(MPI_COMM_SELF, error)
    end if
    !$omp end parallel
  end subroutine

  subroutine lucky_sleep()
    integer :: error
    !$omp parallel private(error)
    if (omp_get_thread_num() == 1) call usleep(3000)
    if (rank == 0) call MPI_Barrier(MPI_COMM_SELF, error)
    !$omp end parallel
  end subroutine

  subroutine lucky_computing()
    integer :: error, i
    real(8) :: sum
    !$omp parallel private(error, i, sum)
    if (omp_get_thread_num() == 1) then
      sum = 0
      do i = 1, rounds
        sum = sum + sqrt(dble(i))
      end do
      total = sum
      write (0, *) 'sum', sum
    end if
    call MPI_Barrier(MPI_COMM_SELF, error)
    !$omp end parallel
  end subroutine

  subroutine lucky_sections()
    integer :: error
    !$omp parallel sections private(error)
    call MPI_Barrier(MPI_COMM_SELF, error)
    !$omp section
    call usleep(3000)
    call MPI_Barrier(MPI_COMM_WORLD, error)
    !$omp end parallel sections
  end subroutine
end module

program idioms
  use pairs
  integer :: provided, error
  call MPI_Init_thread(MPI_THREAD_SERIALIZED, provided, error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call omp_set_dynamic(.false.)
  call omp_set_num_threads(2)
  call right_atomic_read()
  call right_flush()
  call right_volatile()
  call lucky_sleep()
  call lucky_computing()
  call lucky_sections()
  call MPI_Finalize(error)
end program
