! flags: -fopenmp
! options: --halt-on-error
! env: OMP_WAIT_POLICY=passive
! ranks: 1
! Two sections start their requests in one variable. The twin gives each its own.
include 'case.inc'
program unordered
    use cases
    use mpi
    implicit none
    integer :: provided, error, second, requests(2), values(1) = 0

    call MPI_Init_thread(MPI_THREAD_MULTIPLE, provided, error)
    second = merge(2, 1, fixed())
    !$omp parallel sections num_threads(2)
    !$omp section
    call start(requests(1))
    !$omp section
    call start(requests(second))
    !$omp end parallel sections
    call MPI_Waitall(second, requests, MPI_STATUSES_IGNORE, error)
    call MPI_Finalize(error)

contains

    subroutine start(request)
        integer :: request, status
        ! expect: thread-level "request variable"
        call MPI_Isend(values, 1, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, request, status)
    end subroutine
end program
