! Through mpif.h, the compiler checks neither the number of arguments nor their sizes.
! ranks: 1
! flags: -O0 -fallow-argument-mismatch -w | -O2 -fallow-argument-mismatch -w
! status[abort]: any
include 'case.inc'

program mpif_h
  use cases
  implicit none
  include 'mpif.h'
  integer :: ierr, rank, length, got, requests(3), i
  integer, allocatable :: state(:), states(:, :), tags(:)
  character(len=MPI_MAX_OBJECT_NAME) :: name
  logical :: found

  call MPI_Init(ierr)
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN, ierr)
  if (scenario('abort')) then
    ierr = 1
    if (.not. fixed()) then
      ! expect[abort]: invalid-argument "MPI_Abort is called without" "`ierr` is taken for errorcode"
      ! expect[abort]: crash
      call MPI_Abort(MPI_COMM_WORLD, ierr)
    end if
  else
    call arguments()
  end if
  call MPI_Finalize(ierr)

contains

  subroutine arguments()
    rank = -1
    if (fixed()) then
      call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
      call MPI_Comm_set_name(MPI_COMM_SELF, 'self', ierr)
      call MPI_Sendrecv(rank, 1, MPI_INTEGER, 0, 0, got, 1, MPI_INTEGER, 0, 0, & ! to itself
                        MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierr)
    else
      call MPI_Comm_rank(MPI_COMM_WORLD, rank) ! expect: invalid-argument "without its last argument, ierror" "has 2 arguments"
      call MPI_Comm_set_name(MPI_COMM_SELF, 'self') ! expect: invalid-argument "ierror"
      ! expect: invalid-argument "has 12 arguments"
      call MPI_Sendrecv(rank, 1, MPI_INTEGER, 0, 0, got, 1, MPI_INTEGER, 0, 0, &
                        MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    end if
    call MPI_Comm_get_name(MPI_COMM_SELF, name, length, ierr)
    if (rank /= 0 .or. got /= 0 .or. name /= 'self') stop 1

    allocate(state(MPI_STATUS_SIZE - merge(0, 1, fixed())), tags(4))
    allocate(states(MPI_STATUS_SIZE, merge(3, 2, fixed())))
    ! expect: buffer-overflow "past the end of status" "MPI_STATUS_SIZE"
    call MPI_Iprobe(0, 0, MPI_COMM_WORLD, found, state, ierr)
    requests = MPI_REQUEST_NULL
    ! expect: buffer-overflow warning "needs 3 columns (incount), but has room for 2"
    call MPI_Testsome(3, requests, i, tags, states, ierr)
    call MPI_Waitall(3, requests, MPI_STATUSES_IGNORE, ierr)

    if (fixed()) tags(4) = 0
    ! expect: invalid-argument "tag was never written"
    call MPI_Iprobe(0, tags(4), MPI_COMM_WORLD, found, MPI_STATUS_IGNORE, ierr)
  end subroutine
end program
