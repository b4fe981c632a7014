import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.paths import PRELOAD

HERE = Path(__file__).parent
BACKENDS = sorted((PRELOAD.parent / "mpiguard").glob("*.so"))


def output_of(*command):
    return subprocess.run(command, check=True, text=True, capture_output=True).stdout


def exports(library):
    lines = output_of("nm", "-D", "--defined-only", library).splitlines()
    return {line.split()[-1].partition("@")[0] for line in lines}


def needed(library):
    return re.findall(r"NEEDED.*\[(.*)\]", output_of("readelf", "-d", library))


def build_foreign(folder, *flags):
    library, program = folder / "libforeign.so", folder / "foreign"
    output_of("gcc", "-shared", "-fPIC", *flags, HERE / "foreign_mpi.c", "-o", library)
    output_of("gcc", HERE / "foreign_program.c", library, "-o", program)
    return program


def test_the_preload_needs_only_libc():
    assert set(needed(PRELOAD)) <= {"libc.so.6", "ld-linux-x86-64.so.2", "ld-linux-aarch64.so.1"}


def test_the_preload_exports_only_mpi_names_and_hooks():
    libc = output_of("gcc", "-print-file-name=libc.so.6").strip()
    ours = re.compile(r"P?MPIX?_|p?mpi_|_Z[nd][wal]|mpiguard_|__asan_default_options|__gmon_|"
                      r"ompt_start_tool")
    assert {name for name in exports(PRELOAD) - exports(libc) if not ours.match(name)} == set()


@pytest.mark.parametrize("backend", BACKENDS, ids=lambda path: path.stem)
def test_a_back_end_exports_one_name_and_needs_no_mpi(backend):
    assert exports(backend) == {"mpiguard_backend_attach"}
    assert not [name for name in needed(backend) if name.startswith("libmpi")]


def test_every_function_of_the_header_is_exported(mpi):
    header = output_of(mpi.tool("mpicc"), "-E", HERE / "six_calls.c")
    declared = set(re.findall(r"\bP(MPI_\w+) ?\(", header))
    assert len(declared) > 400
    assert declared | {"P" + name for name in declared} <= exports(PRELOAD)


def test_a_process_without_mpi_loads_nothing_more(run):
    job = run(["cat", "/proc/self/maps"], env={"LD_PRELOAD": str(PRELOAD)})
    assert (job.status, job.stderr) == (0, "")
    assert PRELOAD.name in job.stdout
    assert not [backend for backend in BACKENDS if backend.name in job.stdout]


def test_a_tool_below_sees_what_it_would_see_alone(mpi, guard):
    tool = mpi.compile(HERE / "counting_tool.c", flags=["-shared", "-fPIC"])
    job = guard([*mpi.launch(1), "env", f"LD_PRELOAD={PRELOAD}:{tool}",
                 mpi.compile(HERE / "six_calls.c")])
    assert job.stdout.splitlines() == ["tool saw MPI_Barrier", "tool saw MPI_Comm_free"]
    assert (job.status, job.report["jobs"][0]["calls"]) == (0, 6)


def test_the_librarys_calls_to_itself_are_not_counted(mpi, guard):
    job = guard([*mpi.launch(2), mpi.compile(HERE / "file_calls.c")])
    assert (job.status, job.rules, job.report["jobs"][0]["calls"]) == (0, [], 10)


def test_an_mpi_without_a_back_end_runs_and_fails_the_check(guard, run, tmp_path):
    program = build_foreign(tmp_path)
    for job in guard([program]), run([program], env={"LD_PRELOAD": str(PRELOAD)}):
        assert (job.status, job.stdout) == (125, "MPI_Init returned 0\n")
        assert "no back end" in job.stderr


def test_a_serial_stub_of_mpi_is_left_alone(run, tmp_path):
    job = run([build_foreign(tmp_path, "-DSERIAL")], env={"LD_PRELOAD": str(PRELOAD)})
    assert (job.status, job.stdout, job.stderr) == (0, "MPI_Init returned 0\n", "")


def test_a_missing_back_end_is_named(any_mpi, run, tmp_path):
    alone = shutil.copy(PRELOAD, tmp_path)
    job = run([*any_mpi.launch(1), "env", f"LD_PRELOAD={alone}",
               any_mpi.compile(HERE / "six_calls.c")])
    assert job.status == 125
    assert f"{any_mpi.name}.so" in job.stderr


@pytest.mark.parametrize("place", ["above", "below", "linked", "built-in"])
def test_a_profiler_counts_what_it_would_alone_and_the_job_is_checked(mpi, guard, place):
    tool = mpi.compile(HERE / "profiler.c", flags=["-shared", "-fPIC"])
    preload = {"above": f"{tool}:{PRELOAD}", "below": f"{PRELOAD}:{tool}"}.get(place, PRELOAD)
    flags = {"linked": [str(tool)], "built-in": [str(HERE / "profiler.c")]}.get(place, [])
    command = [*mpi.launch(2), "env", f"LD_PRELOAD={preload}",
               mpi.compile(HERE / "profiled.c", flags=flags)]
    clean, wrong = guard(command), guard([*command, "wrong"])
    assert (clean.status, clean.rules, clean.stdout) == (0, [], "11 calls\n")
    assert (wrong.status, wrong.rules) == (66, ["type-mismatch"])
    assert ("main", 19) in [(frame.get("function"), frame.get("line"))
                            for frame in wrong.findings[0]["stack"]]
