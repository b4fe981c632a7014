# ranks: 3
import os
import time

from mpi4py import MPI

from case import fixed

comm = MPI.COMM_WORLD


def take():
    return comm.recv(source=MPI.ANY_SOURCE)


def farm():
    status = MPI.Status()
    if comm.rank > 0:
        comm.send(None, 0)
        while (task := comm.recv(source=0)) is not None:
            comm.send([task] * task, 0)
        return
    for task in range(20):
        comm.recv(status=status)
        comm.send(task, status.source)
    for _ in range(2):
        comm.recv(status=status)
        comm.send(None, status.source)


farm()
comm.Barrier()
if comm.rank == 0:
    names = [take() for _ in range(2)]  # expect: message-race
    open("named", "w").close()
else:
    comm.send("name", 0)
    while not os.path.exists("named"):
        time.sleep(0.001)
if fixed():
    comm.Barrier()
if comm.rank == 0:
    sums = [take() for _ in range(2)]  # related: the racing message was meant for this call
else:
    comm.send(1.5, 0)
