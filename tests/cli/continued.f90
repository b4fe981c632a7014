program continued
   use mpi
   implicit none
   integer :: value = 1, error
   call MPI_Init(error)
   call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN, error)
   call MPI_Send(value, 1, MPI_INTEGER, &
                 MPI_PROC_NULL, -5, & ! the tag is wrong
                 MPI_COMM_WORLD, error)
   call MPI_Finalize(error)
end program
