"""However a program finds its MPI functions, it finds what it would bare, and they are checked."""
import re
import subprocess
from pathlib import Path

import pytest

from support.paths import PRELOAD

HERE = Path(__file__).parent
PLUGIN = ["-shared", "-fPIC"]
PRELOADED = {"LD_PRELOAD": str(PRELOAD)}


def without_mpi(folder, source, *flags):
    output = folder / Path(source).stem
    subprocess.run(["gcc", HERE / source, *flags, "-o", output], check=True)
    return output


def assert_same_answers(run, command):
    bare, checked = run(command), run(command, env=PRELOADED)
    assert "main weak" in bare.stdout
    assert (checked.status, checked.stdout) == (0, bare.stdout)
    return checked.stdout


@pytest.mark.parametrize("flags", [[], ["-no-pie", "-fPIC"], ["-Wl,-z,now", "-O2"]], ids=str)
def test_a_program_finds_the_functions_of_its_library_only(mpi, run, flags):
    program = mpi.compile(HERE / "probes.c", flags=["-Wl,--no-as-needed", *flags])
    assert f"main weak: 1 {int(mpi.standard >= 40)}" in assert_same_answers(run, [program])


def test_a_program_without_mpi_finds_none(run, tmp_path):
    assert "yes" not in assert_same_answers(run, [without_mpi(tmp_path, "probes.c")])


@pytest.mark.parametrize("mode", ["", "lazy", "deep", "global"])
def test_a_plugin_finds_the_functions_of_its_library_only(mpi, run, tmp_path, mode):
    plugin = mpi.compile(HERE / "probes.c", flags=["-Wl,--no-as-needed", *PLUGIN])
    unrelated = without_mpi(tmp_path, "probes.c", *PLUGIN)
    answers = assert_same_answers(
        run, [without_mpi(tmp_path, "host.c"), *mode.split(), plugin, unrelated])
    assert re.findall(r"main weak: (\d)", answers) == ["1", "1" if mode == "global" else "0"]


@pytest.mark.parametrize("cells, rules", [(4, []), (3, ["buffer-overflow"])])
@pytest.mark.parametrize("mode", ["deep", "deep lazy"])
def test_a_deeply_bound_plugin_is_checked(mpi, guard, tmp_path, mode, cells, rules):
    plugin = mpi.compile(HERE / "sender.c", flags=[f"-DCELLS={cells}", *PLUGIN])
    hosts = [mpi.compile(HERE / "host.c", flags=["-DSTARTS_MPI", "-fPIC"]),
             without_mpi(tmp_path, "host.c")]
    for host in hosts:
        job = guard([*mpi.launch(2), host, *mode.split(), plugin])
        assert (job.status, job.rules) == (66 if rules else 0, rules)


@pytest.mark.parametrize("cells, rules", [(4, []), (3, ["buffer-overflow"])])
def test_a_function_from_the_librarys_handle_is_checked(mpi, guard, cells, rules):
    host = mpi.compile(HERE / "host.c", flags=["-DSTARTS_MPI", "-fPIC"])
    libraries = subprocess.run(["ldd", host], check=True, text=True, capture_output=True).stdout
    library = re.search(r"libmpi(ch)?\.so\S*", libraries)[0]
    plugin = mpi.compile(HERE / "sender.c",
                         flags=[f"-DCELLS={cells}", f'-DBY_HANDLE="{library}"', *PLUGIN])
    job = guard([*mpi.launch(2), host, plugin])
    assert (job.status, job.rules) == (66 if rules else 0, rules)


@pytest.mark.parametrize("order", [1, -1], ids=["before", "after"])
def test_a_plugin_keeps_its_serial_stubs_beside_a_real_mpi(mpich, guard, tmp_path, order):
    plugins = [without_mpi(tmp_path, "serial_plugin.c", *PLUGIN),
               mpich.compile(HERE / "sender.c", flags=[*PLUGIN])]
    job = guard([*mpich.launch(2), without_mpi(tmp_path, "host.c"), *plugins[::order]])
    assert (job.status, job.rules, job.stdout) == (0, [], "serial rank 77\n" * 2)
