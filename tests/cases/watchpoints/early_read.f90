! needs: watchpoints
! flags: -O2
program early_read
    use mpi
    implicit none
    double precision, allocatable :: u(:, :)
    integer :: rank, request, error, i, last
    character(len=8) :: argument

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call get_command_argument(1, argument)
    last = merge(3, 4, argument == 'fixed')
    allocate (u(50, 5), source=0d0)
    call MPI_Irecv(u(1, 5), 50, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, request, error)
    call MPI_Send(u(1, 1), 50, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, error)
    do i = 2, last
        u(:, i) = u(:, i - 1) + u(:, i + 1) ! expect: buffer-in-use "reads" "MPI_Irecv"
    end do
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    deallocate (u)
    call MPI_Finalize(error)
end program
