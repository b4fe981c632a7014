"""Rank 1 keeps rank 0 waiting for ever."""
import itertools

from mpi4py import MPI


def idle():
    any(False for _ in itertools.count())  # idles


world = MPI.COMM_WORLD
world.Barrier()  # meets
if world.rank == 1:
    idle()
world.Recv(bytearray(4), 1, 7)  # waits
