# A thread polls with a pause, while the main thread of the other rank sleeps.
# options: --stall-timeout=1 --halt-on-stall
# only: openmpi
import threading
import time

from mpi4py import MPI

from case import fixed

world = MPI.COMM_WORLD


def listen():
    while not world.iprobe(1, 3):  # expect: stall error "rank 1 is outside MPI" "with tag 3"
        time.sleep(0.001)
    world.recv(None, 1, 3)


if world.rank == 0:
    listener = threading.Thread(target=listen)
    listener.start()
    listener.join()
else:
    time.sleep(0 if fixed() else 600)  # related: the stack of rank 1
    world.send("done", 0, 3)
