# A Python rank gets under memcheck too, although it loads MPI late.
# options: --valgrind
# env: VALGRIND_OPTS=--track-origins=no
# needs: valgrind
# ranks: 1
from array import array

from case import fixed
from mpi4py import MPI

comm = MPI.COMM_WORLD
halo = array("i", [0, 0])
request = comm.Irecv(halo, source=0)  # related: started here
comm.Send(array("i", [1, 2]), dest=0)
if fixed():
    request.Wait()
first = halo[0]  # expect-anywhere: buffer-in-use
request.Wait()
assert comm.allreduce(halo[1]) == 2
