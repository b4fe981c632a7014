# Python's faulthandler still works, and the finding has the script's line.
# ranks: 1
# stderr: Fatal Python error: Segmentation fault
import ctypes
import faulthandler

from mpi4py import MPI

from case import fixed

faulthandler.enable()
MPI.COMM_WORLD.Barrier()
if not fixed():
    # expect-anywhere: crash "a read of address 0x8"
    ctypes.string_at(8)  # related: in Python
