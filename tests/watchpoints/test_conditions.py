"""Watchpoints beside seccomp filters, descriptor limits and debuggers."""
import shutil
from pathlib import Path

import pytest

from support.paths import MPIGUARD
from support.watchpoints import has_watchpoints

HOSTILE = Path(__file__).with_name("hostile.c")


@pytest.fixture
def program(any_mpi):
    return any_mpi.compile(HOSTILE)


@pytest.fixture
def watchpoints():
    if not has_watchpoints():
        pytest.skip("no hardware watchpoints")


@pytest.mark.parametrize("scenario, cause",
                         [("seccomp", "seccomp filter"), ("limit", "watchpoints")])
def test_a_store_is_still_found_where_watchpoints_are_refused(any_mpi, program, guard, scenario,
                                                              cause):
    job = guard([*any_mpi.launch(1), program, scenario])
    assert (job.status, job.rules, job.report["complete"]) == (66, ["buffer-in-use"], True)
    assert "pending MPI_Irecv was changed" in job.findings[0]["message"]
    assert cause in str(job.report["notes"]) and cause in job.stderr


def test_doctor_says_that_they_are_refused(program, run):
    job = run([program, "seccomp", MPIGUARD, "doctor", "--doctor-seconds=1"])
    assert "seccomp filter or kernel.perf_event_paranoid" in job.stdout


def test_they_can_be_turned_off(any_mpi, program, guard):
    job = guard([*any_mpi.launch(1), program], options=["--watchpoints=no"])
    assert (job.status, job.rules, job.report["notes"]) == (0, [], [])


def test_they_are_opened_again_after_the_program_closes_them(watchpoints, any_mpi, program, guard):
    job = guard([*any_mpi.launch(1), program, "closes"])
    assert (job.status, job.rules) == (66, ["buffer-in-use"])
    assert "writes to" in job.findings[0]["message"]


@pytest.mark.skipif(not shutil.which("gdb"), reason="no gdb")
def test_gdb_does_not_stop_at_them_and_can_set_its_own(watchpoints, any_mpi, program, guard):
    commands = ["set debuginfod enabled off", "set auto-solib-add off", "break exchange if touches",
                "run", "watch sent", "continue", "delete", "continue"]
    job = guard([*any_mpi.launch(1), "gdb", "-nx", "-batch",
                 *(word for command in commands for word in ("-ex", command)), program])
    assert "New value = 2" in job.stdout and "exited normally" in job.stdout
    assert job.rules == ["buffer-in-use"] and "writes to" in job.findings[0]["message"]
