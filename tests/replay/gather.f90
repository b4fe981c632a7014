program gather
  use mpi_f08
  implicit none
  integer :: rank, values(2), index
  character :: late
  type(MPI_Request) :: requests(2)

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call get_command_argument(1, late)
  if (rank == 0) then
    do index = 1, 2
      call MPI_Irecv(values(index), 1, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &
                     requests(index))
    end do
    call MPI_Waitany(2, requests, index, MPI_STATUS_IGNORE)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    print *, index, values
  else
    if (late == achar(iachar('0') + rank)) call execute_command_line('sleep 0.2')
    call MPI_Send(rank, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD)
  end if
  call MPI_Finalize()
end program
