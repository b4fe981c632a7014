! The two sides of an intercommunicator, and loops that the compiler unrolls.
! ranks: 3
! flags: -O2
include 'case.inc'

program two_phases
    use cases
    use mpi
    implicit none
    integer :: rank, error, i, sizes(2), sums(2), side, inter
    logical :: is_there
    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_split(MPI_COMM_WORLD, min(rank, 1), 0, side, error)
    call MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, 1 - min(rank, 1), 3, inter, error)
    if (rank == 0) then
        do i = 1, 2
            ! expect: message-race
            call MPI_Recv(sizes(i), 1, MPI_INTEGER, MPI_ANY_SOURCE, 0, inter, MPI_STATUS_IGNORE, error)
        end do
        open (10, file='turn')
        close (10)
        if (fixed()) call MPI_Barrier(inter, error)
        do i = 1, 2
            call MPI_Recv(sums(i), 1, MPI_INTEGER, MPI_ANY_SOURCE, 0, inter, MPI_STATUS_IGNORE, error)
        end do
    else
        call MPI_Send(rank, 1, MPI_INTEGER, 0, 0, inter, error)
        is_there = fixed()
        do while (.not. is_there)
            inquire (file='turn', exist=is_there)
        end do
        if (fixed()) call MPI_Barrier(inter, error)
        call MPI_Send(rank, 1, MPI_INTEGER, 0, 0, inter, error)
    end if
    call MPI_Comm_free(inter, error)
    call MPI_Comm_free(side, error)
    call MPI_Finalize(error)
end program
