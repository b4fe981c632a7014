"""A job in which only some ranks check across ranks."""

import pytest
from support.paths import CASES, MPIGUARD


@pytest.mark.parametrize("other", [[], [MPIGUARD, "--level=local"]], ids=["bare", "local"])
def test_the_job_runs_as_before_and_says_what_is_unchecked(mpi, run, other):
    program = mpi.compile(CASES / "matching/unchanged.c")
    job = run([*mpi.launch(2), MPIGUARD, program, ":", "-n", "1", *other, program])
    assert job.status == 125, job
    assert "rank 2 does not run under mpiguard at level full" in job.stderr
