! A correct program for two ranks. Some libraries do these calls without their C functions.
program tour
    implicit none
    include 'mpif.h'
    integer :: copy, keyval, rank, total, ierror
    integer(kind=MPI_ADDRESS_KIND) :: stored, unused = 0
    logical :: is_set

    call MPI_Init(ierror)
    call MPI_Comm_dup(MPI_COMM_WORLD, copy, ierror)
    call MPI_Comm_rank(copy, rank, ierror)
    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, keyval, unused, ierror)
    call MPI_Comm_set_attr(copy, keyval, 5_MPI_ADDRESS_KIND, ierror)
    call MPI_Comm_get_attr(copy, keyval, stored, is_set, ierror)
    call MPI_Allreduce(rank, total, 1, MPI_INTEGER, MPI_SUM, copy, ierror)
    if (rank == 0) print '(a, i0)', 'result ', total + stored
    call MPI_Comm_free(copy, ierror)
    call MPI_Comm_free_keyval(keyval, ierror)
    call MPI_Finalize(ierror)
end program
