"""--explore runs a command again with other outcomes of its races."""
import shlex
from pathlib import Path

from support.paths import MPIGUARD

FLAKY = Path(__file__).with_name("flaky.c")


def flaky(mpi, *scenarios, ranks=3):
    return [*mpi.launch(ranks), mpi.compile(FLAKY, ["-pthread"]), *scenarios]


def leftovers(folder):
    return sorted(path.name for path in folder.glob("mpiguard-*/*"))


def test_each_order_of_a_good_gather_is_tried_once(any_mpi, guard, tmp_path):
    job = guard(flaky(any_mpi, ranks=4), ["--explore=20"])
    assert (job.status, job.rules, leftovers(tmp_path)) == (0, [], [])
    orders = (tmp_path / "orders").read_text().split()
    assert sorted(orders) == ["123", "132", "213", "231", "312", "321"]
    assert job.stdout == f"order {orders[0]}\n"
    assert job.report["exploration"] == {"runs": 5, "passed": 5, "failed": 0, "unreached": 0,
                                         "undecided": 0, "remaining": 0}


def test_what_remains_is_told(any_mpi, guard):
    job = guard(flaky(any_mpi, ranks=4), ["--explore=1"])
    assert job.report["exploration"]["runs"] == 1
    assert f"; {job.report['exploration']['remaining']} remain" in job.stderr
    assert job.report["exploration"]["remaining"] > 0


def test_a_deadlock_makes_the_race_an_error(mpi, guard, run):
    job = guard(flaky(mpi, "deadlock", "it's \"quoted\""), ["--explore=3", "--log-dir=logs"])
    assert (job.status, job.rules) == (66, ["message-race"])
    race = job.findings[0]
    assert race["severity"] == "error" and "deadlocks" in race["message"]
    assert "// wildcard" in race["stack"][0]["source"]
    assert race["replay"]["command"] in job.stderr
    again = run(["sh", "-c", race["replay"]["command"]])
    assert again.status == 66 and "error[deadlock]" in again.stderr
    assert "1 error and 0 warnings" in run([MPIGUARD, "report", "logs"]).stderr


def test_every_run_gets_the_standard_input(any_mpi, run, tmp_path):
    command = shlex.join(map(str, [MPIGUARD, "--explore=1", *flaky(any_mpi, "input")]))
    assert run(["sh", "-c", f"echo 2 | {command}"]).status == 0
    (tmp_path / "received").unlink()
    job = run(["sh", "-c", f"echo 1 | {command}"])
    assert job.status == 66 and "ended with status 3" in job.stderr
    assert leftovers(tmp_path) == ["input", "run-1"]


def test_a_command_that_cannot_run_twice_is_no_race(any_mpi, guard):
    job = guard(flaky(any_mpi, "once"), ["--explore=3"])
    assert (job.status, job.rules) == (125, [])
    assert "also fails when it is run again" in job.stderr


def test_a_rank_cannot_explore(any_mpi, run):
    job = run([*any_mpi.launch(1), MPIGUARD, "--explore=1", any_mpi.compile(FLAKY, ["-pthread"])])
    assert job.status == 125 and "put mpiguard first" in job.stderr
