"""What bench/run measures."""
import operator
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from applications import APPLICATIONS
from jobs import BARE, ROOT, Bench, Result, execute
from logs import write_logs

MELT = Path("/usr/share/lammps/examples/melt/in.melt")

Measure = Callable[[Bench, str], float]
LEVELS = ["local", "full"]


@dataclass
class Workload:
    name: str
    modes: list[str]
    measure: Measure
    unit: str
    is_difference: bool = False  # shown as checked - bare, and not as checked / bare
    is_count: bool = False  # which one round tells
    needs_open_mpi: bool = False
    program: str = ""  # that must be installed, and is built for Open MPI

    def compare(self, checked: float, bare: float) -> float:
        return float((operator.sub if self.is_difference else operator.truediv)(checked, bare))


def timed(name: str, iterations: int, modes: list[str] = LEVELS,
          program: str = "calls") -> Workload:
    return Workload(name, modes,
                    lambda bench, mode: bench.micro(mode, program, name, iterations).nanoseconds,
                    "ns")


def threaded(name: str, iterations: int) -> Workload:
    """One rank, so that its two threads have a core each."""
    def measure(bench: Bench, mode: str) -> float:
        job = bench.job(mode, ["--bind-to", "none", bench.program("threads"), name,
                               str(bench.scaled(iterations))], ranks=1)
        return job.nanoseconds
    return Workload(name, ["full"], measure, "ns", is_difference=True)


def message_floor(name: str, iterations: int) -> Workload:
    """Every job is bare: the program itself adds what any checker must do at each level."""
    return Workload(
        f"floor-{name}", LEVELS,
        lambda bench, mode: bench.micro(BARE, "message_floor", f"{name}-{mode}",
                                        iterations).nanoseconds, "ns")


def sized(name: str, program: str, workload: str, iterations: int) -> Workload:
    return Workload(
        name, LEVELS,
        lambda bench, mode: bench.micro(mode, program, workload, iterations).peak_megabytes,
        "MB", is_difference=True)


def whole_run(name: str, threads: int = 1) -> Workload:
    """Some of these have real findings, in the libraries that they use."""
    application = APPLICATIONS[name]
    command = application.command.split()
    environment = dict(application.environment)
    if threads > 1:  # there may be more threads than cores
        environment.update(OMP_NUM_THREADS=str(threads), OMP_WAIT_POLICY="passive")
        name += f"-{threads}-threads"

    def measure(bench: Bench, mode: str) -> float:
        return execute([*bench.launch(mode, 2, "--fail-on=never"), *command], application.prepare,
                       environment).seconds
    return Workload(name, LEVELS, measure, "s", program=command[0])


def melt_seconds(bench: Bench, mode: str, steps: int, wrapper: list[str]) -> float:
    script = ROOT / "build/bench/in.melt"
    script.parent.mkdir(parents=True, exist_ok=True)
    script.write_text(re.sub(r"(?m)^run\s.*", f"run {bench.scaled(steps)}", MELT.read_text()))
    job = bench.job(mode, [*wrapper, "lmp", "-log", "none", "-in", str(script)])
    return job.number(r"Loop time of (\S+)")


def melt(bench: Bench, mode: str) -> float:
    return melt_seconds(bench, mode, 2000, [])


def melt_against_memcheck(name: str, *options: str) -> Workload:
    def measure(bench: Bench, mode: str) -> float:
        return melt_seconds(bench, mode, 50, ["valgrind", "-q", *options] if mode == BARE else [])
    return Workload(name, ["valgrind"], measure, "s", program="lmp")


def start_up(bench: Bench, mode: str) -> float:
    return 1e3 * bench.micro(mode, "calls", "nothing", 1).seconds


def scan(bench: Bench, mode: str) -> float:
    """The baseline is one read of the same bytes."""
    workload = "read-64m" if mode == BARE else "scan-64m"
    return bench.micro(mode, "heap", workload, 20, ranks=1).nanoseconds


def generated(name: str, lines: Callable[[], list[str]]) -> Workload:
    """The wall time that is added to a program which is too long to keep."""
    def measure(bench: Bench, mode: str) -> float:
        program = ROOT / "build/bench" / bench.mpi / name
        if program not in bench.built:
            source = program.with_suffix(".c")
            source.parent.mkdir(parents=True, exist_ok=True)
            source.write_text("\n".join(["#include <mpi.h>", *lines()]))
            execute([bench.tool("mpicc"), "-g", str(source), "-o", str(program)])
            bench.built.add(program)
        return 1e3 * bench.job(mode, [str(program)]).seconds
    return Workload(name, ["full"], measure, "ms", is_difference=True)


def call_sites(count: int) -> Workload:
    """One source file in which each of `count` functions makes one call, with a local buffer."""
    return generated(f"call-sites-{count}", lambda: [
        *(f"void step_{site}(void) {{ double x[4] = {{0}};\n"
          "MPI_Bcast(x, 4, MPI_DOUBLE, 0, MPI_COMM_WORLD); }" for site in range(count)),
        "int main(void) { MPI_Init(0, 0);", *(f"step_{site}();" for site in range(count)),
        "return MPI_Finalize(); }"])


def variables(count: int) -> Workload:
    """One function with `count` arrays, and a call for each."""
    return generated(f"variables-{count}", lambda: [
        "int main(void) {", *(f"double x{site}[4] = {{0}};" for site in range(count)),
        "MPI_Init(0, 0);",
        *(f"MPI_Bcast(x{site}, 4, MPI_DOUBLE, 0, MPI_COMM_WORLD);" for site in range(count)),
        "return MPI_Finalize(); }"])


def stencil(bench: Bench, mode: str) -> float:
    program = bench.program("stencil", instrumented=mode != BARE)
    return bench.job(mode, [program, "stencil", str(bench.scaled(1000))]).nanoseconds


def oversubscribed(bench: Bench, mode: str) -> float:
    ranks = 2 * len(os.sched_getaffinity(0))
    return bench.micro(mode, "calls", "allreduce-8", 1000, ranks).nanoseconds


def added_among_pending(count: int) -> Measure:
    def measure(bench: Bench, mode: str) -> float:
        return bench.micro(mode, "calls", f"pending-{count}", 500_000, ranks=1).nanoseconds
    return measure


def traffic(workload: str, ranks: int, unit: str) -> Workload:
    """Counted by Open MPI's monitoring layer, as what a longer run sends beyond a shorter one."""
    def most_sent(bench: Bench, mode: str, iterations: int) -> int:
        with tempfile.TemporaryDirectory() as folder:
            settings = {"pml": "ob1,monitoring", "pml_monitoring_enable": "1",
                        "pml_monitoring_enable_output": "3", "mpi_yield_when_idle": "1",
                        "pml_monitoring_filename": f"{folder}/sent"}
            options = [word for pair in settings.items() for word in ("--mca", *pair)]
            bench.job(mode, [*options, bench.program("calls"), workload, str(iterations)], ranks)
            return max(sum(map(int, re.findall(rf"(?m)^E\t.*?(\d+) {unit}", path.read_text())))
                       for path in Path(folder).iterdir())

    def measure(bench: Bench, mode: str) -> float:
        further_iterations = 110  # with those that warm up
        return (most_sent(bench, mode, 110) - most_sent(bench, mode, 10)) / further_iterations
    return Workload(f"{unit}-{workload}-{ranks}", ["full"], measure, unit,
                    is_difference=True, needs_open_mpi=True, is_count=True)


def merging(name: str, unit: str, read: Callable[[Result], float]) -> Workload:
    def measure(bench: Bench, mode: str) -> float:
        if mode == BARE:
            return 0
        return read(execute([bench.mpiguard, "report", "--fail-on=never", "--json=report.json",
                             str(write_logs(bench, ranks=10_000, causes=100))]))
    return Workload(name, ["full"], measure, unit, is_difference=True)


WORKLOADS = [
    *map(whole_run, ["cp2k", "nwchem", "openfoam"]),
    whole_run("cp2k", threads=2),
    timed("ping-pong-8", 500_000),
    timed("ping-pong-1m", 2000),
    timed("exchange-64", 20_000),
    timed("farm-8", 500_000),
    message_floor("ping-pong-8", 500_000),
    message_floor("exchange-64", 20_000),
    timed("allreduce-8", 500_000),
    timed("allreduce-1m", 1000, [*LEVELS, "verify"]),
    timed("put-fence", 300_000),
    timed("put-flush", 3_000_000),
    Workload("melt", [*LEVELS, "verify", "record"], melt, "s", program="lmp"),
    melt_against_memcheck("melt-memcheck"),
    melt_against_memcheck("melt-origins", "--track-origins=yes"),
    Workload("stencil-cc", ["full"], stencil, "ns"),
    timed("malloc-free", 20_000_000, ["full"], program="heap"),
    *(threaded(name, 300_000)
      for name in ("omp-region", "omp-region-mpi", "omp-barrier", "omp-task")),
    *(threaded(name, 10_000_000) for name in ("mutex", "mutex-threads")),
    Workload("payload-scan", ["local"], scan, "ns"),
    Workload("oversubscribed", ["full"], oversubscribed, "ns"),
    *(Workload(f"pending-{count}", LEVELS, added_among_pending(count), "ns",
               is_difference=True) for count in (100, 100_000)),
    Workload("start-up", LEVELS, start_up, "ms", is_difference=True),
    *map(call_sites, (250, 2500)),
    variables(2500),
    sized("memory-idle", "calls", "nothing", 1),
    sized("memory-100m-calls", "calls", "exchange-64", 100_000_000 // 129),
    sized("memory-10m-tasks", "calls", "farm-8", 10_000_000),
    sized("memory-1m-epochs", "calls", "put-fence", 1_000_000),
    sized("memory-one-epoch", "calls", "put-flush", 10_000_000),
    sized("memory-small-blocks", "heap", "blocks-64", 4_000_000),
    sized("memory-large-blocks", "heap", "blocks-4k", 100_000),
    merging("merge-time", "s", lambda result: result.seconds),
    merging("merge-memory", "MB", lambda result: result.largest_process_megabytes),
    *(traffic(workload, ranks, unit) for workload in ("ping-pong-8", "allreduce-8", "put-fence")
      for unit in ("msgs", "bytes") for ranks in (2, 8, 64)),
]
