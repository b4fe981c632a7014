"""--verify against a library that damages one result in each family of calls."""
import json
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RANKS = 3


@pytest.fixture(name="program")
def program_fixture(mpi):
    faults = mpi.compile(HERE / "faults.c", flags=["-shared", "-fPIC"])
    return mpi.compile(HERE / "calls.c", flags=[str(faults)])


def is_about(finding, announcement):
    rank, line, text = announcement.split(" ", 2)
    return (finding["ranks"] == [int(rank)] and text in json.dumps(finding)
            and any(frame.get("line") == int(line) for frame in finding["stack"]))


def test_right_results_are_silent(mpi, guard, program):
    job = guard([*mpi.launch(RANKS), program], ["--verify"])
    assert (job.status, job.findings) == (0, [])


@pytest.mark.finds("wrong-result")
def test_each_damaged_result_is_found_once(mpi, guard, program):
    job = guard([*mpi.launch(RANKS), program, "damage"], ["--verify"])
    announcements = job.stdout.splitlines()
    assert len(announcements) == 40
    assert [a for a in announcements if not any(is_about(f, a) for f in job.findings)] == []
    assert job.rules == ["wrong-result"] * len(announcements)
    assert all("not at fault" in json.dumps(finding) for finding in job.findings)
    assert job.status == 66


def test_reproducers_compile_and_pass_on_a_sound_library(openmpi, guard, run, tmp_path):
    faults = openmpi.compile(HERE / "faults.c", flags=["-shared", "-fPIC"])
    program = openmpi.compile(HERE / "calls.c", flags=[str(faults)])
    guard([*openmpi.launch(RANKS), program, "damage"], ["--verify", "--log-dir=logs"])
    sources = sorted((tmp_path / "logs").glob("mpiguard-*.c"))
    assert len(sources) == 15
    assert run([openmpi.tool("mpicc"), "-Wall", "-Werror", "-c", *sources]).status == 0
    for kind in ("Reduce_scatter-", "Exscan", "DOUBLE_COMPLEX", "MAXLOC"):
        source = next(source for source in sources if kind in source.name)
        assert run([openmpi.tool("mpicc"), source.stem + ".o", "-lm"]).status == 0
        job = run([*openmpi.launch(RANKS), "./a.out"])
        assert (job.status, job.stdout.split(":")[0]) == (0, "right")
