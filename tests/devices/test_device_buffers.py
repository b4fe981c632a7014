"""Buffers that the host cannot read, as a GPU's, are safe whatever mpiguard is asked to do."""
import shutil
from pathlib import Path

import pytest

from support.paths import MPIGUARD

HERE = Path(__file__).parent

# Each row has the options of one run or more. Watchpoints and the checks among threads are on in
# all that do not say otherwise.
RUNS = {
    "default": [[]],
    "local": [["--level=local"]],
    "no-watchpoints": [["--watchpoints=no", "--explore=1", "--stall-timeout=600"]],
    "verify": [["--verify"]],
    "nan-payload": [["--enable=nan-payload"]],
    "record-replay": [["--record=first"], ["--replay=first", "--record=second"]],
    "cc": [[]],
    "valgrind": [["--valgrind", "--verify", "--enable=nan-payload", "--record=first"]],
}


@pytest.fixture
def gpu(run, tmp_path):
    """The variables of a job that loads an empty library under the name of CUDA's."""
    assert run(["gcc", "-shared", "-xc", "/dev/null", "-o", "libcuda.so.1"]).status == 0
    return {"GPU_RUNTIME": tmp_path / "libcuda.so.1"}


def job_of(mpi, instrumented=False):
    version = ["-DHAS_MPI_4"] if mpi.standard >= 40 else []
    library = mpi.compile(HERE / "gpu_library.c",
                          flags=["-shared", "-fPIC", "-Wl,--no-as-needed", *version])
    return [*mpi.launch(2), mpi.compile(HERE / "device_buffers.c", instrumented=instrumented,
                                        flags=[str(library), "-pthread"])]


@pytest.mark.parametrize("name", RUNS)
def test_a_correct_program_is_left_alone(mpi, any_mpi, guard, run, gpu, name):
    if name == "valgrind" and (mpi != any_mpi or not shutil.which("valgrind")):
        pytest.skip("needs valgrind, and is too slow to run on each MPI")
    command = job_of(mpi, instrumented=name == "cc") + ["short"] * (name == "valgrind")
    for options in RUNS[name]:
        job = guard(command, options=options, env=gpu)
        assert (job.status, job.rules, job.report["complete"]) == (0, [], True)
    if name == "record-replay":
        compared = run([MPIGUARD, "diff", "first", "second"])
        assert compared.status == 0 and "could not be read" in compared.stdout


def test_their_messages_are_still_matched(any_mpi, guard, gpu):
    assert guard([*job_of(any_mpi), "mistyped"], env=gpu).rules == ["type-mismatch"]


@pytest.mark.parametrize("lack", [{"WITHOUT_GPU_SUPPORT": 1}, {"GPU_RUNTIME": None}],
                         ids=["support", "runtime"])
def test_an_unmapped_address_is_an_error_without_either(any_mpi, guard, gpu, lack):
    assert "invalid-buffer" in guard([*job_of(any_mpi), "mistyped"], env={**gpu, **lack}).rules
