! Rank 1 keeps rank 0 waiting for ever.
program stuck
    use mpi
    implicit none
    integer :: rank, error, value
    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Barrier(MPI_COMM_WORLD, error) ! meets
    do while (rank == 1)
        call sleep(100) ! idles
    end do
    call MPI_Recv(value, 1, MPI_INTEGER, 1, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error) ! waits
    call MPI_Finalize(error)
end program
