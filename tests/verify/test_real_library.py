"""--verify against whatever the installed libraries get wrong by themselves."""
import subprocess
from pathlib import Path

import pytest

# Libraries that are known to compare some unsigned integers as signed, on any processor.
FAULTY = {"openmpi": "Open MPI) 4.1.4", "mpich": "4.0.2"}


def test_findings_are_exactly_the_wrong_results(mpi, guard, run, tmp_path):
    program = mpi.compile(Path(__file__).parent / "unsigned.c")
    job = guard([*mpi.launch(2), program], ["--verify"])
    wrong_lines = sorted(int(line) for line in job.stdout.split())
    version = subprocess.check_output([mpi.tool("mpirun"), "--version"], text=True)
    if not wrong_lines and FAULTY[mpi.name] not in version:
        assert (job.status, job.findings) == (0, [])
        pytest.skip("this library gets none of them wrong")
    assert wrong_lines
    assert sorted(finding["stack"][0]["line"] for finding in job.findings) == wrong_lines
    assert (job.status, set(job.rules)) == (66, {"wrong-result"})

    reproducers = sorted(tmp_path.glob("mpiguard-*.c"))
    assert len(reproducers) == len(wrong_lines)
    for source in reproducers[:1]:
        assert run([mpi.tool("mpicc"), source, "-lm"]).status == 0
        assert run([*mpi.launch(2), "./a.out"]).stdout.startswith("WRONG")
