! The program's calls are seen, under their own names, through each of the three bindings.
! ranks: 1
! flags: -DHEADER -fallow-argument-mismatch | -DMODULE | -DF08
! flags@impi: -DHEADER -fallow-argument-mismatch | -DMODULE
! twin[after,attribute-after]: none
include 'case.inc'

#ifdef F08
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif

module world
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#endif
  implicit none
#ifdef HEADER
  include 'mpif.h'
#endif
  HANDLE(MPI_Datatype) :: stale
  integer :: deletions = 0
contains
  subroutine forget(comm, keyval, attribute, state, ierror)
    use cases
    HANDLE(MPI_Comm) :: comm
    integer :: keyval, ierror, bytes
    integer(kind=MPI_ADDRESS_KIND) :: attribute, state

    if (attribute == 42) deletions = deletions + 1
    if (scenario('objects') .and. .not. fixed()) then
      call MPI_Type_size(MPI_DATATYPE_NULL, bytes, ierror) ! expect[objects]: invalid-handle
    end if
    ierror = MPI_SUCCESS
  end subroutine forget
end module world

program bindings
  use cases
  use world
  implicit none
  HANDLE(MPI_Comm) :: comm
  HANDLE(MPI_Datatype) :: pair, triple
  HANDLE(MPI_Request) :: request
  integer :: ierror, keyval, bytes
  integer, asynchronous :: cells(3) = 1
  integer(kind=MPI_ADDRESS_KIND) :: attribute = 42, state = 0
  logical :: is_set, is_wrong

  is_wrong = scenario('objects') .and. .not. fixed()
  call MPI_Init(ierror)
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN, ierror)
  call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN, ierror)
  call MPI_Comm_dup(MPI_COMM_WORLD, comm, ierror)

  ! expect[objects]: handle-leak "keyval"
  call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, keyval, state, ierror)
  call MPI_Comm_set_attr(comm, keyval, attribute, ierror)
  attribute = 0
  call MPI_Comm_get_attr(comm, keyval, attribute, is_set, ierror)
  if (.not. is_set .or. attribute /= 42) error stop 'the attribute changed'
  call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, attribute, is_set, ierror)
  if (.not. is_set .or. attribute < 32767) error stop 'there is no MPI_TAG_UB'
  call MPI_Comm_free(comm, ierror)
  if (deletions /= 1) error stop 'the delete callback did not run once'
  if (.not. is_wrong) call MPI_Comm_free_keyval(keyval, ierror)

  call MPI_Type_contiguous(2, MPI_INTEGER, pair, ierror)
  stale = pair
  call MPI_Type_free(pair, ierror) ! related[objects]: freed here
  call MPI_Type_contiguous(3, MPI_INTEGER, triple, ierror)
  if (is_wrong) call MPI_Type_size(stale, bytes, ierror) ! expect[objects]: freed-handle
  if (.not. is_wrong) call MPI_Type_commit(triple, ierror)
  call MPI_Bcast(cells, 1, triple, 0, MPI_COMM_SELF, ierror) ! expect[objects]: uncommitted-datatype
  call MPI_Type_free(triple, ierror)

  call MPI_Ibarrier(MPI_COMM_SELF, request, ierror) ! expect[objects]: pending-request
  if (.not. is_wrong) call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)

  call MPI_Finalize(ierror) ! related[after,attribute-after]: finalized here
  if (scenario('after')) then
    call MPI_Comm_size(MPI_COMM_WORLD, bytes, ierror) ! expect[after]: use-after-finalize call=MPI_Comm_size
  else if (scenario('attribute-after')) then
    ! expect[attribute-after]: use-after-finalize call=MPI_Comm_get_attr
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, attribute, is_set, ierror)
  end if
end program bindings
