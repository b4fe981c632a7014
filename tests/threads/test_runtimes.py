"""OpenMP runtimes that come with plugins, in several copies, or with a tool of the user's."""
import subprocess
from pathlib import Path

import pytest
from support.paths import CASES, PRELOAD

HERE = Path(__file__).parent
BACKENDS = sorted((PRELOAD.parent / "mpiguard").glob("*.so"))
PASSIVE = {"OMP_WAIT_POLICY": "passive"}


def build_library(compiler, source, path, *flags):
    subprocess.run([compiler, "-g", "-shared", "-fPIC", HERE / source, *flags, "-o", path],
                   check=True)
    return path


def renamed_libgomp(folder):
    """As a Python wheel has it."""
    found = subprocess.check_output(["gcc", "-print-file-name=libgomp.so.1"], text=True).strip()
    copy = folder / "libgomp-a.so"
    copy.write_bytes(Path(found).read_bytes().replace(b"libgomp.so.1\0", b"libgomp-a.so\0"))
    return copy


def test_each_plugin_is_followed_on_its_own_runtime(any_mpi, guard, tmp_path):
    plugins = [
        build_library("gcc", "plugin.c", tmp_path / "system.so", "-fopenmp"),
        build_library("gcc", "plugin.c", tmp_path / "wheel.so", "-fopenmp", "-fno-plt",
                      "-Wl,--as-needed", renamed_libgomp(tmp_path), f"-Wl,-rpath,{tmp_path}"),
        build_library("clang", "plugin.c", tmp_path / "llvm.so", "-fopenmp"),
    ]
    job = guard([*any_mpi.launch(1), any_mpi.compile(HERE / "host.c"), *plugins], env=PASSIVE)
    assert job.stdout == "sum 3\n" * 3
    assert job.rules == ["thread-level"] * 3
    assert all("in a task" in finding["message"] for finding in job.findings)


@pytest.mark.parametrize("variable", ["LD_PRELOAD", "OMP_TOOL_LIBRARIES"])
def test_the_users_ompt_tool_comes_first(any_mpi, guard, tmp_path, variable):
    tool = build_library("clang", "ompt_tool.c", tmp_path / "tool.so")
    program = any_mpi.compile(CASES / "threads/order_openmp.cpp", compiler="clang", flags=[
        "-O2", "-fopenmp", "-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX"])
    job = guard([*any_mpi.launch(1), program], env={**PASSIVE, variable: str(tool)})
    assert (job.status, job.rules) == (0, [])
    assert job.stdout.count("the tool saw a region") == 9


@pytest.mark.parametrize("backend", BACKENDS, ids=lambda path: path.stem)
def test_a_back_end_leaves_static_tls_for_the_programs_plugins(backend):
    """glibc has about 1,600 bytes for all late libraries, and each libgomp takes 136."""
    headers = subprocess.check_output(["readelf", "--segments", "--wide", backend], text=True)
    size = next(line.split()[5] for line in headers.splitlines() if line.split()[:1] == ["TLS"])
    assert int(size, 16) <= 930
