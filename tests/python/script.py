"""usage: script.py EXTENSION [fixed]"""
import ctypes
import sys
import threading
import time

releasing, holding = ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL), ctypes.PyDLL(sys.argv[1])


class Größe:
    def __init__(self):
        releasing.receive("fixed" not in sys.argv)


def messages():
    yield holding.send_int()


def step(rank):
    return Größe() if rank else list(messages())


rank = releasing.start()
worker = threading.Thread(target=lambda: releasing.exchange_under_mutex())
worker.start()
while not releasing.mutex_is_held():
    time.sleep(0.001)
holding.take_mutex()
worker.join()
step(rank)
releasing.finish()
