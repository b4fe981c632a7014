"""Calls the library through ctypes, so that the interpreter's frames lie between the two."""
import ctypes
import sys

from mpi4py import MPI

solver = ctypes.CDLL(sys.argv[1])
solver.solver_new.restype = ctypes.POINTER(ctypes.c_double)


def user_deletes_early():
    data = solver.solver_new(1)
    solver.solver_begin(data)
    solver.solver_delete(data)
    solver.solver_end()


solver.solver_frees_early()
user_deletes_early()
MPI.COMM_WORLD.Barrier()
