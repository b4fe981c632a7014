"""How consequences are shown, and --expect-errors."""
import shlex
from pathlib import Path

import pytest

from support.paths import CASES, MPIGUARD, PRELOAD

WRONG = Path(__file__).with_name("wrong_on_purpose.c")
EXPECT = "--expect-errors"


def suite(*jobs):
    """A command that runs the jobs, and passes whatever they do."""
    return ["sh", "-c", "".join(shlex.join(map(str, job)) + "; " for job in jobs) + "true"]


def test_consequences_take_a_line_each_and_outlive_a_suppressed_cause(any_mpi, guard, run,
                                                                      tmp_path):
    program = any_mpi.compile(CASES / "causes/missing_wait.c")
    job = guard([*any_mpi.launch(2), program, "halo"], options=["--log-dir=logs"])
    assert (job.status, job.report["errors"], job.report["folded"]) == (66, 1, 6)

    text = run([MPIGUARD, "report", "logs"]).stderr
    assert text.count("mpiguard: error[") == 1 and text.count("\n    error[") == 6
    assert "  MPI_Irecv called here:\n" in text and "; 6 more follow from it" in text

    (tmp_path / "known.supp").write_text("{\n  known\n  mpiguard:pending-request\n}\n")
    rest = run([MPIGUARD, "report", "logs", "--suppressions=known.supp"])
    assert rest.status == 66 and "mpiguard: error[buffer-overlap]" in rest.stderr


def test_a_rank_that_prints_for_itself_folds_too(any_mpi, run):
    program = any_mpi.compile(CASES / "causes/cascades.c")
    job = run([*any_mpi.launch(2), *any_mpi.export("LD_PRELOAD", PRELOAD), program, "objects"])
    assert job.stderr.count("same cause as error[freed-handle] at cascades.c") == 2


def test_refused_calls_are_only_counted(mpi, guard):
    command = [*mpi.launch(1), mpi.compile(WRONG)]
    plain = guard(command)
    assert plain.status == 66
    job = guard(command, options=[EXPECT, "--halt-on-error"])
    assert (job.status, job.rules) == (0, [])
    assert job.report["expected"] == sum(finding["count"] for finding in plain.findings) >= 4
    assert "error[" not in job.stderr


@pytest.mark.parametrize("scenario, rule", [("accepted", "buffer-alias"),
                                            ("fatal", "invalid-argument")])
def test_a_wrong_call_that_returns_no_error_still_fails(mpi, guard, scenario, rule):
    job = guard(suite([*mpi.launch(1), mpi.compile(WRONG), scenario]), options=[EXPECT])
    assert (job.status, job.rules, job.findings[0]["count"]) == (66, [rule], 1)


@pytest.mark.parametrize("scenario, status, printed", [("refused", 0, 0), ("accepted", 66, 1)])
def test_a_rank_that_prints_for_itself_waits_for_the_outcome(any_mpi, run, scenario, status,
                                                             printed):
    job = run([*any_mpi.launch(1), MPIGUARD, EXPECT, any_mpi.compile(WRONG), scenario])
    assert (job.status, job.stderr.count("mpiguard: error[")) == (status, printed)


def test_an_abort_is_expected_only_by_a_suite_that_passes(any_mpi, guard):
    command = [*any_mpi.launch(1), any_mpi.compile(WRONG), "abort"]
    passing = guard(suite(command), options=[EXPECT])
    assert (passing.status, passing.rules) == (0, [])
    failing = guard(command, options=[EXPECT])
    assert (failing.status, failing.rules) == (66, ["crash"])
