"""The program's libraries do not replace the checker's, nor the checker's the program's."""
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SONAMES = ["libjansson.so.4", "libdw.so.1", "libelf.so.1", "libunwind.so.8"]


def shared_library(source, output, *flags):
    subprocess.run(["gcc", "-shared", "-fPIC", HERE / source, *flags, "-o", output], check=True)
    return output


def assert_checked(guard, command, env=None):
    clean, wrong = guard(command, env=env), guard([*command, "wrong"], env=env)
    assert (clean.status, clean.rules) == (0, [])
    assert (wrong.status, wrong.rules) == (66, ["invalid-reduction"])
    assert wrong.findings[0]["stack"][0]["line"] == 10


@pytest.mark.parametrize("options", [[], ["--valgrind"]], ids=str)
def test_a_library_with_the_same_names_is_never_called(mpich, guard, tmp_path, options):
    library = shared_library("namesakes.c", tmp_path / "libnamesakes.so")
    program = mpich.compile(HERE / "summing.c", flags=["-Wl,--no-as-needed", str(library)])
    assert_checked(lambda command, env: guard(command, options=options),
                   [*mpich.launch(1), program])


def test_the_programs_library_path_does_not_reach_ours(mpi, guard, tmp_path):
    for soname in SONAMES:
        shared_library("namesakes.c", tmp_path / soname, f"-Wl,-soname,{soname}")
    assert_checked(guard, [*mpi.launch(1), "env", f"LD_LIBRARY_PATH={tmp_path}",
                           mpi.compile(HERE / "summing.c")])


@pytest.mark.parametrize("soname", SONAMES)
def test_a_plugin_loaded_after_ours_gets_its_own_library(mpich, guard, tmp_path, soname):
    library = shared_library("namesakes.c", tmp_path / soname, f"-Wl,-soname,{soname}")
    plugin = shared_library("late_library.c", tmp_path / "plugin.so", library,
                            f"-Wl,-rpath,{tmp_path}")
    sender = mpich.compile(HERE / "sender.c", flags=["-shared", "-fPIC"])
    host = mpich.compile(HERE / "host.c", flags=["-DSTARTS_MPI", "-fPIC"])
    job = guard([*mpich.launch(2), host, plugin, sender])
    assert (job.status, job.stdout) == (0, "own copy 1\n" * 2)
