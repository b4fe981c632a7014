"""`mpiguard status`, on jobs that hang."""
import json
import os
import signal
import struct
import sys
import time

import pytest

from support.paths import MPIGUARD
from support.running_job import PROGRAMS, RunningJob, line_of

GUARD = [MPIGUARD, "--log-dir=logs"]


def lines(holder):
    return [frame.get("line") for frame in holder["stack"]]


def lines_in_c(*comments):
    return [line_of("stuck.c", comment) for comment in comments]


@pytest.fixture
def stuck(mpi):
    return mpi.compile(PROGRAMS / "stuck.c", flags=["-pthread"])


@pytest.mark.parametrize("level", ["full", "local"])
def test_the_odd_rank_comes_first_and_is_not_disturbed(mpi, stuck, tmp_path, level):
    with RunningJob([*GUARD, f"--level={level}", *mpi.launch(3), stuck, "fork"], tmp_path) as job:
        status = job.status_when_stuck("MPI_Barrier")
        odd, others = status["groups"]
        assert (odd["ranks"], lines(odd)) == ([1], lines_in_c("sleeps", "calls the sleep"))
        assert (others["ranks"], lines(others)) == ([0, 2], lines_in_c("waits"))
        split, broadcast = lines_in_c("splits", "broadcasts")
        assert odd["last_calls"][0] == f"MPI_Bcast with root 0 at stuck.c:{broadcast}"
        assert status["behind"] == [
            f"rank 1 is behind on the communicator of 3 ranks from MPI_Comm_split "
            f"at stuck.c:{split}, with 1 collective call begun against 2 on ranks 0, 2"]
        assert job.text.index("rank 1: outside MPI") < job.text.index("ranks 0, 2: in MPI_Barrier")
        assert "blocked in clock_nanosleep" in job.text
        assert job.release()[0] == 0
    assert {path.suffix for path in (tmp_path / "logs").iterdir()} == {".jsonl"}


@pytest.mark.parametrize("flags, arguments", [([], []), (["-O2"], ["no-perf"])],
                         ids=["perf", "timer"])
def test_a_rank_that_computes_and_one_that_polls(any_mpi, tmp_path, flags, arguments):
    program = any_mpi.compile(PROGRAMS / "stuck.c", flags=["-pthread", *flags])
    command = [*GUARD, *any_mpi.launch(2), program, "compute", "poll", *arguments]
    with RunningJob(command, tmp_path) as job:
        polling, computing = job.status_when_stuck("MPI_Test")["processes"]
        main, sleeper = computing["threads"]
        assert main["activity"] == "computing"
        assert lines(main) == lines_in_c("computes", "calls the loop")
        assert lines(sleeper)[0] == line_of("stuck.c", "sleeps")
        (thread,) = polling["threads"]
        assert (thread["state"], lines(thread)[0]) == ("polling", line_of("stuck.c", "polls"))
        assert thread["stack"][-1]["function"] == "main"
        assert job.release()[0] == 0


def check_language(command, tmp_path, name):
    with RunningJob(command, tmp_path) as job:
        odd, other = job.status_when_stuck("MPI_Recv")["groups"]
        assert line_of(name, "idles") in lines(odd) and lines(other)[0] == line_of(name, "waits")
        assert f"MPI_Barrier at {name}:{line_of(name, 'meets')}" in odd["last_calls"]
        assert "in MPI_Recv from 1 with tag 7 on MPI_COMM_WORLD" in job.text


def test_fortran(mpi, tmp_path):
    program = mpi.compile(PROGRAMS / "stuck.f90")
    check_language([*GUARD, "--level=local", *mpi.launch(2), program], tmp_path, "stuck.f90")


def test_python(mpi, tmp_path):
    if not mpi.has_mpi4py() or sys.version_info >= (3, 13):
        pytest.skip("needs mpi4py, and a Python that shows other threads' frames")
    command = [*GUARD, *mpi.launch(2), sys.executable, PROGRAMS / "stuck.py"]
    check_language(command, tmp_path, "stuck.py")


def test_a_stopped_rank_under_its_own_mpiguard(mpi, stuck, tmp_path):
    with RunningJob([*mpi.launch(3), *GUARD, stuck, "poll"], tmp_path) as job:
        job.status_when_stuck("MPI_Test")
        os.kill(job.pids[2], signal.SIGSTOP)
        first = job.status()["groups"][0]
        os.kill(job.pids[2], signal.SIGCONT)
        assert (first["ranks"], first["condition"], first["call"]) == ([2], "stopped", "MPI_Test")
        assert job.release()[0] == 0


def test_without_a_folder_it_finds_the_jobs_of_this_host(any_mpi, run):
    alone = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
    if run([*alone, "true"]).status != 0:
        pytest.skip("cannot hide this machine's other jobs")
    program = any_mpi.compile(PROGRAMS / "stuck.c", flags=["-pthread"])
    script = ('"$0" status; echo "status $?"; "$0" "$@" &'
              ' until "$0" status | grep "rank 1: outside MPI"; do sleep 0.5; done;'
              ' touch go; wait $!')
    job = run([*alone, "sh", "-c", script, MPIGUARD, *any_mpi.launch(2), program, "poll"])
    assert job.status == 0 and "status 125" in job.stdout and "you have no job" in job.stderr


def test_only_the_owner_is_answered(any_mpi, tmp_path):
    if os.geteuid() != 0:
        pytest.skip("cannot make another user's file")
    program = any_mpi.compile(PROGRAMS / "stuck.c", flags=["-pthread"])
    with RunningJob([*GUARD, *any_mpi.launch(2), program, "poll"], tmp_path) as job:
        job.status_when_stuck("MPI_Test")
        answer = next(tmp_path.glob("logs/*/.*.answer"))
        before = answer.read_bytes()
        (tmp_path / "draft").touch()
        os.chown(tmp_path / "draft", 65534, 65534)
        question = (tmp_path / "draft").rename(answer.with_suffix(".question"))
        while question.exists():
            assert job.process.poll() is None
            time.sleep(0.5)
        time.sleep(0.5)
        assert answer.read_bytes() == before
        assert job.release()[0] == 0


def test_thousands_of_ranks_fit_a_screen(any_mpi, tmp_path, run):
    program = any_mpi.compile(PROGRAMS / "stuck.c", flags=["-pthread"])
    with RunningJob([*GUARD, *any_mpi.launch(2), program, "poll"], tmp_path) as job:
        job.status_when_stuck("MPI_Test")
        answers = [path.read_bytes() for path in tmp_path.glob("logs/*/.*.answer")]
        job.release()
    rank_offset = 28
    answers.sort(key=lambda answer: struct.unpack_from("i", answer, rank_offset))
    (tmp_path / "many").mkdir()
    for rank in range(2000):
        record = bytearray(answers[rank == 1234])
        struct.pack_into("iii", record, rank_offset, rank, 2000, os.getpid())
        (tmp_path / f"many/{rank}.flight").write_bytes(record)
    status = run([MPIGUARD, "status", "many", "--json", "many.json"])
    assert status.status == 0 and len(status.stdout.splitlines()) < 50
    text = status.stdout
    assert text.index("rank 1234: no answer") < text.index("\nranks 0-1233, 1235-1999")
    assert len(json.loads((tmp_path / "many.json").read_text())["jobs"][0]["processes"]) == 2000


@pytest.mark.parametrize("arguments, message", [
    (["missing"], "cannot read missing"), (["."], "no job is running"), ([".", "."], "one folder"),
    (["--html=x"], "no option"), (["--json"], "needs a file")])
def test_no_job_and_bad_arguments(run, arguments, message):
    job = run([MPIGUARD, "status", *arguments])
    assert job.status == 125 and message in job.stderr


def test_explain_leads_to_it(run):
    job = run([MPIGUARD, "explain", "hang"])
    assert job.status == 0 and "mpiguard status" in job.stdout


def test_a_busy_job_is_not_disturbed(any_mpi, tmp_path):
    program = any_mpi.compile(PROGRAMS / "busy.c", flags=["-pthread"])
    with RunningJob([*GUARD, *any_mpi.launch(2), program], tmp_path) as job:
        for _ in range(3):
            job.status(lambda status: all(rank["answered"] for rank in status["processes"]))
        status, stderr = job.release()
        assert status == 0 and "warning[" not in stderr
