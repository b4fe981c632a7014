"""--wait-for-debugger, with gdb attached to the test's own job."""
import contextlib
import re
import shlex
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

from support.job import TIME_LIMIT, end_process, job_environment
from support.paths import MPIGUARD, PRELOAD

SOURCE = Path(__file__).with_name("debugged.c")
# Debug information of the system's libraries would take gdb seconds to read.
QUICKLY = ["-batch", "-nx", "-iex", "set debug-file-directory", "-iex", "set auto-load off"]


class StoppedJob:
    def __init__(self, process, output, run):
        self.process, self.output, self.run = process, output, run

    def await_text(self, *patterns):
        deadline = time.monotonic() + TIME_LIMIT
        while not all(re.search(pattern, self.output.read_text()) for pattern in patterns):
            assert self.process.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)

    def attach(self, *commands):
        """Runs the first command that the job has printed."""
        self.await_text("`continue`")
        gdb, *words = shlex.split(re.search("^ +(gdb .*)", self.output.read_text(), re.M)[1])
        steps = [word for command in commands for word in ("-ex", command)]
        return self.run([gdb, *QUICKLY, *words, *steps]).stdout

    def finish(self):
        return self.process.wait(TIME_LIMIT), self.output.read_text()


@pytest.fixture
def start(tmp_path, run):
    if not shutil.which("gdb"):
        pytest.skip("gdb is not installed")
    with contextlib.ExitStack() as cleanup:
        def start_job(*command):
            output = tmp_path / "output"
            process = subprocess.Popen(
                [str(word) for word in command], cwd=tmp_path, stdin=subprocess.DEVNULL,
                stderr=cleanup.enter_context(output.open("w")), start_new_session=True,
                env=job_environment({"OMPI_MCA_orte_tmpdir_base": tmp_path}))
            cleanup.callback(lambda: print(output.read_text()))
            cleanup.callback(lambda: process.poll() is None and end_process(process))
            return StoppedJob(process, output, run)
        yield start_job


def test_gdb_finds_the_rank_at_its_error_and_stops_at_the_next(mpi, start):
    hiding_output = ["sh", "-c", '"$@" >/dev/null 2>&1', "sh"]
    job = start(MPIGUARD, "--stall-timeout=0.1", "--wait-for-debugger", *hiding_output,
                *mpi.launch(2), mpi.compile(SOURCE, flags=["-O0"]), "twice")
    seen = job.attach("bt", "continue", "bt", "detach")
    assert re.findall(r"reduce_wrongly \(marker=(\d+)", seen) == ["4711", "4712"]
    status, output = job.finish()
    assert status == 66 and set(re.findall(r"(?:error|warning)\[(.*?)\]", output)) == {
        "invalid-reduction"}
    assert output.index("error[") < output.index(
        f"rank 1 waits for a debugger on host {socket.gethostname()}, pid ")


def test_one_debugger_lets_all_ranks_go(any_mpi, start):
    job = start(*any_mpi.launch(2), MPIGUARD, "--wait-for-debugger", "--log-dir=logs",
                any_mpi.compile(SOURCE, flags=["-O0"]), "all")
    job.await_text("rank 0 waits for a debugger", "rank 1 waits for a debugger")
    job.attach("detach")
    assert job.finish()[0] == 66


def test_a_crash_stops_under_the_preload_alone(any_mpi, start):
    job = start(*any_mpi.launch(2), "env", f"LD_PRELOAD={PRELOAD}",
                "MPIGUARD_OPTIONS=wait-for-debugger", any_mpi.compile(SOURCE, flags=["-O0"]),
                "crash")
    assert "reduce_wrongly (marker=4711" in job.attach("bt", "detach")
    status, output = job.finish()
    assert status != 0 and "error[crash]" in output


def test_a_signal_ends_the_wait(any_mpi, start):
    job = start(MPIGUARD, "--wait-for-debugger", any_mpi.compile(SOURCE, flags=["-O0"]), "all")
    job.await_text("waits for a debugger")
    job.process.terminate()
    assert job.finish()[0] == 66


@pytest.mark.parametrize("option, word, status", [
    ("--wait-for-debugger=0.2", "all", 66), ("--wait-for-debugger", "fixed", 0)])
def test_a_job_ends_without_a_debugger_in_time_or_if_it_is_correct(
        any_mpi, guard, option, word, status):
    job = guard([*any_mpi.launch(2), any_mpi.compile(SOURCE, flags=["-O0"]), word], [option])
    assert job.status == status and job.report["complete"] and not job.notes
