"""Each part of an installed tree finds the others from its own place."""
import os
import shutil

import pytest

from support.paths import CASES, PREFIX, ROOT

MESH = ROOT / "examples/mesh.c"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def test_no_text_names_the_place_of_installation():
    texts = [path for path in (PREFIX / "share").rglob("*") if path.is_file()]
    assert texts and [path for path in texts if bytes(PREFIX) in path.read_bytes()] == []


def test_a_rank_loads_only_the_moved_libraries(any_mpi, run, moved, tmp_path):
    (tmp_path / "link").symlink_to(moved / "bin/mpiguard")
    job = run([tmp_path / "link", *any_mpi.launch(2), "env", "LD_DEBUG=files", "LD_DEBUG_OUTPUT=ld",
               any_mpi.compile(MESH)])
    assert job.status == 66 and "#0 count_inverted_cells" in job.stderr
    loaded = "".join(path.read_text() for path in tmp_path.glob("ld.*"))
    for name in "libmpiguard.so", f"mpiguard/{any_mpi.name}.so", "mpiguard/private/libraries.so":
        assert f"{moved}/lib/{name}" in loaded
    assert str(PREFIX) not in loaded


def test_explain_reads_the_moved_pages(run, moved):
    (moved / "share/mpiguard/rules/stall.md").write_text("# stall\n\nThis copy has moved.\n")
    assert "This copy has moved." in run([moved / "bin/mpiguard", "explain", "stall"]).stdout


def test_cc_takes_the_moved_probes(mpi, run, moved):
    command = [moved / "bin/mpiguard", "cc", mpi.tool("mpicc"), f"-I{CASES}", MESH, "-v"]
    job = run(command)
    assert job.status == 0 and f"{moved}/share/mpiguard/instrument/probes.s" in job.stderr


def test_doctor_runs_the_moved_self_test(any_mpi, run, moved):
    job = run([moved / "bin/mpiguard", "doctor", "--doctor-seconds=600", *any_mpi.launch(1),
               "sh", "-c", 'echo "$@" >words; exec "$@"', "sh"])
    assert job.status in (0, 66) and "the check is incomplete" not in job.stdout
    assert f"{moved}/lib/mpiguard/doctor/{any_mpi.name}.so" in (moved.parent / "words").read_text()


@needs("valgrind")
@pytest.mark.parametrize("options, tool", [(["--valgrind"], []), ([], ["valgrind"])],
                         ids=["option", "by-hand"])
def test_valgrind_gets_the_moved_suppressions(any_mpi, run, moved, options, tool):
    """Valgrind gives up at a file that it cannot parse."""
    (moved / "share/mpiguard/mpi.supp").write_text("this copy has moved\n")
    job = run([moved / "bin/mpiguard", *options, *any_mpi.launch(1), *tool, any_mpi.compile(MESH)])
    assert job.status == 1 and "inverted cells" not in job.stdout


@needs("cmake")
def test_cmake_finds_the_moved_command(run, moved, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(user NONE)\n"
        'find_package(mpiguard REQUIRED)\nmessage(STATUS "found ${MPIGUARD_EXECUTABLE}")\n')
    job = run(["cmake", "-S", ".", "-B", "build", f"-DCMAKE_PREFIX_PATH={moved}"],
              env={"PATH": f"{PREFIX}/bin:{os.environ['PATH']}"})
    assert f"found {moved}/bin/mpiguard" in job.stdout


@needs("modulecmd")
@needs("man")
def test_the_module_gives_the_moved_command_and_manual_page(run, moved, tmp_path):
    """A site links the module into a folder of its own."""
    (tmp_path / "site").mkdir()
    (tmp_path / "site/mpiguard").symlink_to(moved / "share/modulefiles/mpiguard")
    script = """eval "$(modulecmd bash load mpiguard)"
        type -P mpiguard; man -w mpiguard; echo "$CMAKE_PREFIX_PATH"; manpath -q | grep -c /usr
        eval "$(modulecmd bash unload mpiguard)"; echo "$PATH$MANPATH$CMAKE_PREFIX_PATH"
    """
    job = run(["bash", "-c", script], env={"MODULEPATH": tmp_path / "site", "MANPATH": None,
                                           "CMAKE_PREFIX_PATH": None, "PATH": "/usr/bin:/bin"})
    assert job.stdout.splitlines() == [
        f"{moved}/bin/mpiguard", f"{moved}/share/man/man1/mpiguard.1", str(moved), "1",
        "/usr/bin:/bin"]
