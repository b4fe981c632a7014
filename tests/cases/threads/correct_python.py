# Threads take turns on one communicator, and else use tags and communicators of their own.
import array
import queue
import threading
from concurrent.futures import ThreadPoolExecutor

from mpi4py import MPI

world = MPI.COMM_WORLD
peer = 1 - world.rank
comms = [world.Dup() for _ in range(3)]
shared = array.array("i", [0] * 4)


def own_work(index: int) -> None:
    for number in range(5):
        assert world.sendrecv(number, peer, index, source=peer, recvtag=index) == number
        operand, result = array.array("i", [number]), array.array("i", [0])
        comms[index].Iallreduce(operand, result).Wait()
        assert result[0] == 2 * number
    comms[index].Free()


def serve(jobs: "queue.Queue[MPI.Request | None]") -> None:
    while (request := jobs.get()) is not None:
        request.Wait()
        jobs.task_done()


with ThreadPoolExecutor(3) as pool:
    list(pool.map(own_work, range(3)))
    for _ in range(6):
        pool.submit(world.Bcast, shared).result()
        world.Allreduce(MPI.IN_PLACE, shared)

requests: "queue.Queue[MPI.Request | None]" = queue.Queue()
server = threading.Thread(target=serve, args=(requests,))
server.start()
for _ in range(4):
    requests.put(world.Ibcast(shared))
    requests.join()
requests.put(None)
server.join()
