"""When the checker can get no more memory, it says what it gives up, and the job goes on."""
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from support.paths import CASES, PREFIX

HERE = Path(__file__).parent


def run_starved(run, folder, mpi, allocations, program, others=(), options=()):
    """Runs a job under a copy of mpiguard, whose heap runs out on rank 0."""
    copy = Path(shutil.copytree(PREFIX, folder / "install"))
    libraries = "lib/mpiguard/private/libraries.so"
    subprocess.run([mpi.tool("mpicc"), "-shared", "-fPIC", "-DALLOCATOR", f"-DPLENTY={allocations}",
                    HERE / "starve.c", "-Wl,--no-as-needed", PREFIX / libraries,
                    "-Wl,--as-needed", "-o", copy / libraries], check=True)
    tool = mpi.compile(HERE / "starve.c", flags=["-shared", "-fPIC"])
    job = run([copy / "bin/mpiguard", "--json=report.json", *options, *mpi.launch(1),
               "env", f"LD_PRELOAD={copy}/lib/libmpiguard.so:{tool}", program, *others])
    job.report = json.loads((folder / "report.json").read_text())
    return job


@pytest.mark.parametrize("allocations", [0, 10, 40, 120])
def test_a_correct_job_ends_well_when_one_rank_runs_out(mpi, run, allocations, tmp_path):
    tour = mpi.compile(CASES / "valgrind/tour.c")
    job = run_starved(run, tmp_path, mpi, allocations, tour, others=[":", "-n", "1", tour])
    assert (job.status, job.rules, job.stdout.count("done")) == (125, [], 2)
    assert any("memory" in note for note in job.report["gaps"])


def test_an_error_found_without_memory_still_fails_the_run(mpi, run, tmp_path):
    job = run_starved(run, tmp_path, mpi, 0, mpi.compile(HERE / "bad_tag.c"),
                      options=["--level=local"])
    assert (job.status, job.rules) == (66, ["invalid-argument"])
    assert job.findings[0]["stack"][0]["function"] == "main"
