"""Whether the kernel lends this process hardware watchpoints."""
import ctypes
import functools
import os
import struct
from pathlib import Path

PERF_EVENT_OPEN = 298 if os.uname().machine == "x86_64" else 241
TYPE_BREAKPOINT, USER_ONLY, ON_STORES = 5, 0x60, 2


@functools.cache
def has_watchpoints():
    if "Seccomp:\t0" not in Path("/proc/self/status").read_text():
        return False
    byte = ctypes.c_char()
    attributes = struct.pack("II32xQ4xIQQ", TYPE_BREAKPOINT, 72, USER_ONLY, ON_STORES,
                             ctypes.addressof(byte), 1)
    event = ctypes.CDLL(None).syscall(PERF_EVENT_OPEN, attributes, 0, -1, -1, 0)
    if event < 0:
        return False
    byte.value = b"x"
    with os.fdopen(event, "rb", buffering=0) as counter:
        return any(counter.read(8))
