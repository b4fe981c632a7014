! Calls ScaLAPACK, whose reductions have a known issue. With the argument "bug", it also gives BLACS
! a sum of its own that it has not written.
program eigenvalues
   implicit none
   integer, parameter :: n = 12, block = 2
   integer, external :: numroc
   integer :: rank, ranks, context, rows, columns, row, column, descriptor(9), info, i, j
   double precision, allocatable :: a(:, :), work(:), sums(:)
   double precision :: values(n), unused(1)
   character(8) :: argument

   call blacs_pinfo(rank, ranks)
   call blacs_get(-1, 0, context)
   call blacs_gridinit(context, 'R', ranks, 1)
   call blacs_gridinfo(context, rows, columns, row, column)
   allocate (a(numroc(n, block, row, 0, rows), n), work(10000), sums(4))
   work = 0
   call descinit(descriptor, n, n, block, block, 0, 0, context, size(a, 1), info)
   do j = 1, n
      do i = 1, n
         call pdelset(a, i, j, descriptor, 1d0/(i + j))
      end do
   end do
   call pdsyev('N', 'U', n, a, 1, 1, descriptor, values, unused, 1, 1, descriptor, work, &
               size(work), info)

   call get_command_argument(1, argument)
   if (argument /= 'bug') sums = values(n)
   call dgsum2d(context, 'All', '1', 4, 1, sums, 4, -1, -1)
   if (rank == 0) print '(a, f12.8)', 'result ', values(n)
   call blacs_exit(0)
end program
