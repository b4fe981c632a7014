# One rank raises, and MPI is finalized at its exit or in a finally block while the other waits.
from mpi4py import MPI

from case import fixed, scenario

world = MPI.COMM_WORLD
try:
    if world.rank == 1 and not fixed():
        raise KeyError("mesh")
    # expect[uncaught]: collective-mismatch "after an uncaught Python exception (KeyError)"
    # expect[finally]: collective-mismatch "while a Python exception (KeyError) propagates"
    world.Barrier()
finally:
    if scenario("finally"):
        MPI.Finalize()
