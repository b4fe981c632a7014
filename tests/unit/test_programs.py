"""Runs each cmocka program that a file in this folder adds to check_PROGRAMS."""
import re
from pathlib import Path

import pytest

from support.paths import BUILD

DECLARED = [program for path in sorted(Path(__file__).parent.glob("*.am"))
            for line in re.findall(r"check_PROGRAMS \+= (.*)", path.read_text())
            for program in line.split()]
LISTING = BUILD / "unit-programs.txt"


def test_there_are_unit_programs():
    assert DECLARED
    assert LISTING.exists(), "scripts/test builds them"
    assert set() < set(LISTING.read_text().split()) <= set(DECLARED)


@pytest.mark.parametrize("program", DECLARED)
def test_unit_program(program, run):
    if program not in LISTING.read_text().split():
        pytest.skip("its MPI is not installed")
    job = run([BUILD / program])
    assert job.status == 0
    assert re.search(r"PASSED +\] [1-9]\d* test", job.stdout + job.stderr)
