"""A correct mpi4py program for two ranks. With the argument "bug" it sends the wrong type."""
import sys
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
peer = 1 - world.rank
total = world.allreduce(world.sendrecv({"rank": world.rank}, peer)["rank"])
total += sum(world.allgather(world.bcast(3)))

copy = world.Dup()
column = MPI.INT.Create_vector(2, 1, 2).Commit()
got = array("i", [0, 0])
copy.Sendrecv([array("i", [1, 2, 3, 4]), 1, column], peer, recvbuf=got)
column.Free()
copy.Free()
total += got[1]

window = MPI.Win.Create(got, got.itemsize, comm=world)
five = array("i", [5])
window.Fence()
window.Put(five, peer)
window.Fence()
window.Free()
total += got[0]

request = world.Irecv(got, peer)
world.Send(array("I" if "bug" in sys.argv else "i", [6, 7]), peer)
request.Wait()
if world.rank == 0:
    print("result", total + got[1])
