"""Ways of taking turns that no hook sees must be silent, and their lucky twins must be found."""
import re
import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent

BUILDS = [
    ("threads.c", "gcc", "-O0"), ("threads.c", "gcc", "-O2"),
    ("threads.c", "clang", "-O0"), ("threads.c", "clang", "-O3"),
    ("openmp.c", "gcc", "-O0 -fopenmp"), ("openmp.c", "gcc", "-O3 -fopenmp"),
    ("openmp.c", "clang", "-O0 -fopenmp"), ("openmp.c", "clang", "-O2 -fopenmp"),
    ("library.cpp", "gcc", "-O0 -std=c++20"), ("library.cpp", "clang", "-O2 -std=c++20"),
    ("openmp.f90", None, "-O0 -fopenmp"), ("openmp.f90", None, "-O2 -fopenmp"),
]


def pairs_named_in(text):
    return set(re.findall(r"\b(?:right|lucky)_[a-z_]*[a-z]", text))


def function_of(frame, lines):
    """On AArch64 a stack ends at clang's outlined function, so the source must tell whose it is."""
    if not (frame.get("function", "").startswith(".omp_outlined") and frame.get("line")):
        return frame.get("function", "")
    return next(line for line in reversed(lines[:frame["line"]]) if line.startswith("PAIR"))


def reported_pairs(job, source):
    frames = [frame for finding in job.findings for part in (finding, *finding["related"])
              for frame in part["stack"]]
    return pairs_named_in(" ".join(function_of(frame, source.splitlines()) for frame in frames))


@pytest.mark.parametrize("name, compiler, flags", BUILDS)
def test_only_lucky_pairs_are_reported(any_mpi, guard, name, compiler, flags):
    if compiler and not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    program = any_mpi.compile(HERE / name, [*flags.split(), "-pthread", "-lm"], compiler)
    job = guard([*any_mpi.launch(1), program])
    source = (HERE / name).read_text()
    lucky = {pair for pair in pairs_named_in(source) if "lucky" in pair}
    assert reported_pairs(job, source) == lucky
    assert (job.status, set(job.rules)) == (66, {"thread-level"})
