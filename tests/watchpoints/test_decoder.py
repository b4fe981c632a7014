"""The instruction decoder agrees with objdump on libraries that use every vector extension."""
import re
import subprocess
from pathlib import Path

import pytest

from support.paths import IS_X86_64, ROOT

pytestmark = pytest.mark.skipif(not IS_X86_64, reason="only x86-64 code is read")

BYTES = {"BYTE": 1, "WORD": 2, "DWORD": 4, "QWORD": 8, "TBYTE": 10, "XMMWORD": 16, "YMMWORD": 32,
         "ZMMWORD": 64}
FWAIT = "9b"  # objdump joins it to the next instruction


def output_of(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def disagreements(decoder, library):
    listing = output_of("objdump", "-d", "-Mintel", "--insn-width=15", "-j.text", library)
    rows = [row for row in re.findall(r":\t([0-9a-f ]+)\t(.*)", listing)
            if not row[0].startswith(FWAIT)]
    answers = output_of(decoder, input="\n".join(code for code, _ in rows)).splitlines()
    assert len(answers) == len(rows) > 10000
    for (code, text), answer in zip(rows, answers):
        length, size, stores = map(int, answer.split())
        operand = re.search(r"(,?)(\w+) (?:PTR|BCST)", text)
        if length != len(code.split()) or (size and operand and (
                size != BYTES[operand[2]] or (stores and operand[1]))):
            yield f"{code.strip()}: {text}: {answer}"


@pytest.mark.parametrize("name", ["libm.so.6", "libmvec.so.1"])
def test_lengths_and_operand_sizes(tmp_path, name):
    output_of("cc", f"-I{ROOT}", Path(__file__).with_name("decode.c"), "-o", tmp_path / "decode",
              ROOT / "base/arch/x86_64_decode.c", ROOT / "base/arch/x86_64_meaning.c")
    library = output_of("cc", f"-print-file-name={name}").strip()
    assert list(disagreements(tmp_path / "decode", library))[:20] == []
