# Each rank takes its own length for that of the parts before it.
from array import array

from case import fixed
from mpi4py import MPI

world = MPI.COMM_WORLD
values = array("i", [world.rank] * (4 - world.rank))
start = (world.exscan(len(values)) or 0) if fixed() else world.rank * len(values)
file = MPI.File.Open(world, "values", MPI.MODE_CREATE | MPI.MODE_WRONLY)
file.Write_at_all(start * values.itemsize, values)  # expect: io-race ranks=0,1 "byte 12 of values"
file.Close()
