"""Ways of taking turns that no hook sees must be silent, and their lucky twins must be found."""
import json
import re
import shutil
from pathlib import Path

import pytest

from support.paths import IS_X86_64

pytestmark = pytest.mark.skipif(not IS_X86_64, reason="only x86-64 code is read")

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


def reported_pairs(job):
    return pairs_named_in(" ".join(re.findall(r'"function": "([^"]*)"', json.dumps(job.findings))))


@pytest.mark.parametrize("name, compiler, flags", BUILDS)
def test_only_lucky_pairs_are_reported(any_mpi, guard, name, compiler, flags):
    if compiler and not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    program = any_mpi.compile(HERE / name, [*flags.split(), "-pthread", "-lm"], compiler)
    job = guard([*any_mpi.launch(1), program])
    lucky = {pair for pair in pairs_named_in((HERE / name).read_text()) if "lucky" in pair}
    assert reported_pairs(job) == lucky
    assert (job.status, set(job.rules)) == (66, {"thread-level"})
