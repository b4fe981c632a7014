! Ends as every program on OpenCoarrays does, with a known issue. With the argument "bug", it also
! sums a value that it has not written.
program coarrays
   implicit none
   double precision, allocatable :: total(:)
   character(8) :: argument

   allocate (total(4))
   call get_command_argument(1, argument)
   if (argument /= 'bug') total = this_image()
   sync images (*)
   call co_sum(total)
   if (this_image() == 1) print '(a, f4.1)', 'result ', total(1)
end program
