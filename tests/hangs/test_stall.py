"""A stall in the ways of running that the cases do not cover."""
from support.paths import CASES, MPIGUARD, PRELOAD

OPTIONS = ["--stall-timeout=1", "--halt-on-stall"]


def test_ranks_with_an_mpiguard_each_name_the_culprit_once(any_mpi, run):
    program = any_mpi.compile(CASES / "hangs/culprit.c")
    job = run([*any_mpi.launch(4), MPIGUARD, *OPTIONS, program, "local"])
    assert job.status != 0 and job.stderr.count("error[stall]") == 1
    assert "error[stall]: rank 3 is outside MPI, blocked in read at culprit.c" in job.stderr


def test_a_rank_without_a_log_folder_reports_itself(any_mpi, run):
    program = any_mpi.compile(CASES / "hangs/polling.c")
    job = run([*any_mpi.launch(2), "env", f"LD_PRELOAD={PRELOAD}",
               "MPIGUARD_OPTIONS=stall-timeout=1:halt-on-stall", program, "probe"])
    assert job.status != 0
    assert "error[stall]: rank 0 has been polling with MPI_Iprobe at polling.c" in job.stderr
    assert "the waits lead on to rank 1" in job.stderr
