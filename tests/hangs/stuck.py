"""Rank 1 keeps rank 0 waiting for ever."""
from mpi4py import MPI


def idle():
    while True: pass  # idles


world = MPI.COMM_WORLD
world.Barrier()  # meets
if world.rank == 1:
    idle()
world.Recv(bytearray(4), 1, 7)  # waits
