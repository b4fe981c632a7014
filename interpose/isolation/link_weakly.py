"""Runs a link command, and then marks every undefined dynamic symbol of its output as weak.

usage: link_weakly.py OUTPUT COMMAND...

The loader then accepts a back end without its libraries, and isolation.c binds them. No linker has
an option for this.
"""

import struct
import subprocess
import sys
from pathlib import Path

SECTION = struct.Struct("<4xI16xQQ24x")  # of Elf64_Shdr: type, offset, size
SYMBOL = struct.Struct("<4xBxH16x")  # of Elf64_Sym: binding and type, section
INFO_OFFSET = 4
SHT_DYNSYM, SHN_UNDEF, STB_WEAK = 11, 0, 2


def weaken(image: bytearray) -> None:
    table, count = struct.unpack_from("<40xQ12xH", image)
    for index in range(count):
        kind, start, size = SECTION.unpack_from(image, table + index * SECTION.size)
        if kind != SHT_DYNSYM:
            continue
        for symbol in range(start + SYMBOL.size, start + size, SYMBOL.size):
            info, section = SYMBOL.unpack_from(image, symbol)
            if section == SHN_UNDEF:
                image[symbol + INFO_OFFSET] = STB_WEAK << 4 | info & 0xf


def main(output: Path, command: list[str]) -> int:
    status = subprocess.call(command, close_fds=False)  # make's job server is a descriptor
    if status == 0:
        image = bytearray(output.read_bytes())
        weaken(image)
        output.write_bytes(image)
    return status


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
