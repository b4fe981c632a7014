"""Runs a command with a time limit, and keeps what it left behind."""
import contextlib
import json
import os
import shlex
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from support.paths import CASES, MPIGUARD, ROOT

TIME_LIMIT = 90
VALGRIND_TIME_LIMIT = 400

# A shell's background command ignores these, and our jobs would inherit that. Not so a handler.
for _number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
    if signal.getsignal(_number) == signal.SIG_IGN:
        signal.signal(_number, lambda *_: None)


@dataclass
class Job:
    command: list
    status: int
    stdout: str
    stderr: str
    report: Optional[dict] = None

    @property
    def findings(self):
        """Every finding, whether or not it is folded into its cause."""
        return [finding for cause in self.causes
                for finding in (cause, *cause.get("consequences", ()))]

    @property
    def causes(self):
        assert self.report is not None, "no JSON report was written"
        return self.report["findings"]

    @property
    def rules(self):
        return sorted(finding["rule"] for finding in self.findings)

    @property
    def notes(self):
        """Without the one that depends on whether the machine has watchpoints."""
        return [note for note in self.report["notes"] if "hardware watchpoints" not in str(note)]

    def __str__(self):
        return (f"$ {shlex.join(self.command)}\n[status {self.status}]\n"
                f"--- stdout\n{self.stdout[-4000:]}--- stderr\n{self.stderr[-12000:]}")


def job_environment(extra=None):
    """A value of None in `extra` unsets the variable."""
    lines = (ROOT / "tests/mpi.env").read_text().splitlines()
    environment = {
        **os.environ,
        **dict(line.split("=", 1) for line in lines if line and not line.startswith("#")),
        "OMPI_MCA_mpi_yield_when_idle": "1",  # jobs share their cores
        # The search for devices is a third of a small job's time.
        "HWLOC_COMPONENTS": "-linuxio,-x86",
        "HWLOC_PLUGINS_PATH": "/dev/null",
        "MPIGUARD_OPTIONS": None,
        "PYTHONPATH": CASES,
        **(extra or {}),
    }
    return {name: str(value) for name, value in environment.items() if value is not None}


def family(pid):
    """Launchers give ranks their own process groups, so a group's id does not reach them."""
    members = [pid]
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in listing.read_text().split():
                members += family(int(child))
    return members


def end_process(process):
    """Ends a subprocess.Popen and everything it started, politely first."""
    members = family(process.pid)
    process.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(5)
    for pid in members:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    process.wait()


def run(command, cwd, env=None, timeout=None):
    """Runs any command. Its output is printed, which pytest shows if the test fails."""
    command = [str(word) for word in command]
    if timeout is None:
        under_valgrind = {"valgrind", "--valgrind"} & set(command)
        timeout = VALGRIND_TIME_LIMIT if under_valgrind else TIME_LIMIT
    timed_out = False
    with tempfile.TemporaryDirectory() as scratch, \
            tempfile.TemporaryFile("w+", errors="replace") as stdout, \
            tempfile.TemporaryFile("w+", errors="replace") as stderr:
        # Concurrent Open MPI jobs race to create and remove a shared session folder.
        environment = job_environment({"OMPI_MCA_orte_tmpdir_base": scratch, **(env or {})})
        process = subprocess.Popen(command, cwd=cwd, env=environment, stdin=subprocess.DEVNULL,
                                   stdout=stdout, stderr=stderr, start_new_session=True)
        try:
            process.wait(timeout)
        except subprocess.TimeoutExpired:
            timed_out = True
        finally:
            if process.returncode is None:
                end_process(process)
        stdout.seek(0)
        stderr.seek(0)
        job = Job(command, process.returncode, stdout.read(), stderr.read())
    print(job)
    assert not timed_out, f"still running after {timeout} s"
    return job


def run_guarded(command, cwd, options=(), env=None, timeout=None):
    """Runs `mpiguard --json=FILE OPTIONS COMMAND`, and reads the report."""
    report = Path(cwd, "mpiguard-report.json")
    report.unlink(missing_ok=True)
    job = run([MPIGUARD, f"--json={report}", *options, *command], cwd, env, timeout)
    if report.exists():
        job.report = json.loads(report.read_text())
    return job
