import sys
import time

from mpi4py import MPI

world = MPI.COMM_WORLD
if world.rank == 0:
    print([world.recv() for _ in range(2)])
else:
    time.sleep(0.2 * (world.rank == int(sys.argv[1])))
    world.send(world.rank, 0)
