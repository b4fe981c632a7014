"""Jobs that run in the background while a test looks at them."""
import contextlib
import json
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from support.job import end_process, family, job_environment
from support.paths import MPIGUARD, ROOT

PROGRAMS = ROOT / "tests/hangs"


def line_of(name, comment):
    """The number of the line of a program in tests/hangs that ends with this comment."""
    lines = (PROGRAMS / name).read_text().splitlines()
    (number,) = [index + 1 for index, line in enumerate(lines) if line.endswith(" " + comment)]
    return number


def is_alive(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] not in "ZX"
    return False


class RunningJob:
    """A command that logs in "logs". What is left of it at the end of `with` is killed."""

    def __init__(self, command, folder, env=None):
        self.folder = folder
        self.pids = {}
        self.text = ""
        self.scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        environment = job_environment(
            {"OMPI_MCA_orte_tmpdir_base": self.scratch.name, **(env or {})})
        with open(folder / "stderr", "w") as stderr:
            self.process = subprocess.Popen(
                [str(word) for word in command], cwd=folder, env=environment, stderr=stderr,
                stdin=subprocess.DEVNULL, start_new_session=True)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self.process.poll() is None:
            end_process(self.process)
        print(self.text, (self.folder / "stderr").read_text(), sep="\n")
        self.scratch.cleanup()

    def status(self, is_ready=lambda job: True):
        """The job as `mpiguard status` gives it, once `is_ready` accepts it."""
        for _ in range(40):
            time.sleep(0.5)
            asked = subprocess.run([MPIGUARD, "status", "logs", "--json=status.json"], text=True,
                                   cwd=self.folder, capture_output=True, timeout=60, check=False)
            self.text = asked.stdout + asked.stderr
            if asked.returncode == 0:
                (job,) = json.loads((self.folder / "status.json").read_text())["jobs"]
                self.pids.update((rank["rank"], rank["pid"]) for rank in job["processes"])
                if len(job["processes"]) == job["ranks"] and is_ready(job):
                    return job
            assert self.process.poll() is None, self.finish()
        raise AssertionError(self.text)

    def status_when_stuck(self, call):
        """Once rank 1 is outside MPI, and the others have been in `call` for a second."""
        return self.status(lambda job: all(
            rank["answered"] and rank["threads"][0]["seconds"] >= 1 and
            (rank["threads"][0]["state"] == "outside" if rank["rank"] == 1
             else rank["threads"][0]["call"] == call) for rank in job["processes"]))

    def finish(self):
        return self.process.wait(60), (self.folder / "stderr").read_text()

    def release(self):
        (self.folder / "go").touch()
        return self.finish()

    def kill_all(self):
        """At once, as far as the processes can tell."""
        members = family(self.process.pid)
        for number in (signal.SIGSTOP, signal.SIGKILL):
            for pid in members:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, number)
        self.process.wait()
        deadline = time.monotonic() + 30
        while any(map(is_alive, members)) and time.monotonic() < deadline:
            time.sleep(0.05)
