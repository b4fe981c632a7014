"""Builds the benchmark programs, and runs one job bare or checked."""
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Optional, Sequence

ROOT = Path(__file__).resolve().parents[1]
TIME_LIMIT = 1800
MODES = {
    "local": ["--level=local"],
    "full": ["--level=full"],
    "verify": ["--verify"],
    "record": ["--record=record"],
    "valgrind": ["--valgrind"],
}
BARE = "bare"


@dataclass
class Result:
    output: str
    seconds: float
    largest_process_megabytes: float

    def number(self, pattern: str) -> float:
        match = re.search(pattern, self.output)
        if not match:
            sys.exit(f"bench: no line matches '{pattern}' in:\n{self.output}")
        return float(match[1])

    @property
    def nanoseconds(self) -> float:
        return self.number(r"(\S+) ns per iteration")

    @property
    def peak_megabytes(self) -> float:
        return self.number(r"(\d+) KiB peak") * 1024 / 1e6


@dataclass
class Bench:
    mpi: str
    prefix: Path
    scale: float
    built: set[Path] = field(default_factory=set)

    @property
    def mpiguard(self) -> str:
        return str(self.prefix / "bin/mpiguard")

    def tool(self, name: str) -> str:
        return shutil.which(f"{name}.{self.mpi}") or name

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def program(self, name: str, instrumented: bool = False) -> str:
        program = ROOT / "build/bench" / self.mpi / (name + "-instrumented" * instrumented)
        if program not in self.built:
            program.parent.mkdir(parents=True, exist_ok=True)
            launcher = [self.mpiguard, "cc"] if instrumented else []
            openmp = ["-fopenmp"] if name == "threads" else []
            execute([*launcher, self.tool("mpicc"), "-O2", "-g", *openmp, "-o", str(program),
                     str(ROOT / "bench/programs" / f"{name}.c")])
            self.built.add(program)
        return str(program)

    def launch(self, mode: str, ranks: int = 2, *options: str) -> list[str]:
        checker = [] if mode == BARE else [self.mpiguard, *MODES[mode], *options]
        return [*checker, self.tool("mpirun"), "-n", str(ranks)]

    def job(self, mode: str, command: Sequence[str], ranks: int = 2) -> Result:
        return execute([*self.launch(mode, ranks), *command])

    def micro(self, mode: str, program: str, workload: str, iterations: int,
              ranks: int = 2) -> Result:
        return self.job(mode, [self.program(program), workload, str(self.scaled(iterations))],
                        ranks)


def execute(command: Sequence[str], prepare: Callable[[Path], object] = lambda folder: None,
            environment: Optional[dict[str, str]] = None) -> Result:
    """Any status but 0 ends the benchmark: a run with a finding measures the wrong thing."""
    lines = (ROOT / "tests/mpi.env").read_text().splitlines()
    settings = dict(line.split("=", 1) for line in lines if line and not line.startswith("#"))
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile("w+") as log:
        prepare(Path(scratch))
        started = time.perf_counter()
        process = subprocess.Popen(["timeout", "--foreground", str(TIME_LIMIT), *command],
                                   env={**settings, **os.environ, **(environment or {})},
                                   cwd=scratch, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read()
    if process.returncode != 0:
        sys.exit(f"bench: status {process.returncode} from {shlex.join(command)}\n{output}")
    return Result(output, seconds, usage.ru_maxrss * 1024 / 1e6)
