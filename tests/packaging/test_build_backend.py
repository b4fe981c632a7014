"""`mpiguard build-backend`, in a tree from which a back end has been taken."""
import os
import shlex
import shutil

import pytest

from support.paths import MPIGUARD, PREFIX, ROOT


@pytest.fixture
def command(any_mpi, moved):
    for folder in "", "doctor":
        (moved / "lib/mpiguard" / folder / f"{any_mpi.name}.so").unlink()
    return moved / "bin/mpiguard"


@pytest.fixture
def quick_make(any_mpi, tmp_path):
    """A PATH whose make reads mpi.h, plans the rest, which takes minutes, and copies its result."""
    make = tmp_path / "tools/make"
    make.parent.mkdir()
    make.write_text(f"""#!/bin/sh
        case "$*" in *backend-only*) ;; *) exec {shutil.which("make")} "$@" ;; esac
        {shutil.which("make")} generated/{any_mpi.name}.i &&
            {shutil.which("make")} --dry-run "$@" && mkdir -p lib &&
            cp -r {shlex.quote(str(PREFIX))}/lib/mpiguard lib
    """)
    make.chmod(0o755)
    return f"{make.parent}:{os.environ['PATH']}"


def test_jobs_and_doctor_name_the_command_and_then_use_its_result(any_mpi, run, command, moved,
                                                                  quick_make, tmp_path):
    home = {"HOME": tmp_path / "my home"}
    mesh = [*any_mpi.launch(2), any_mpi.compile(ROOT / "examples/mesh.c")]
    job = run([command, *mesh], env=home)
    assert job.status == 125 and "`mpiguard build-backend MPICC`" in job.stderr
    assert "`mpiguard build-backend MPICC`" in run([command, "doctor"], env=home).stdout

    (tmp_path / "scratch space").mkdir()
    (tmp_path / "mpi.h").write_text("#error this is another MPI's, as from a module that is loaded")
    job = run([command, "build-backend", any_mpi.tool("mpicc"), "--disable-lto"],
              env={**home, "PATH": quick_make, "TMPDIR": "scratch space", "CPATH": tmp_path})
    assert job.status == 0 and f"built {home['HOME']}/.local/share/mpiguard/" in job.stderr
    assert list((tmp_path / "scratch space").iterdir()) == []
    assert run([command, *mesh], env=home).status == 66

    (home["HOME"] / ".local/share/mpiguard").rename(tmp_path / "shared")
    assert run([command, "--backend-dir=shared", *mesh], env=home).status == 66
    job = run([command, "doctor", "--backend-dir=shared"], env=home)
    assert f"back end {any_mpi.name}\n" in job.stdout

    (moved / "lib/mpiguard/source/backend-id").write_text("the-next-version\n")
    assert run([command, "--backend-dir=shared", *mesh], env=home).status == 125


@pytest.mark.parametrize("words, env, text", [
    (["no-such-mpicc"], {}, "cannot find no-such-mpicc"),
    (["false", "--disable-lto"], {}, "cannot compile mpi.h"),
    ([], {"HOME": None}, "--backend-dir=DIR")], ids=["missing", "no-mpi", "no-home"])
def test_a_failure_names_its_cause(run, tmp_path, words, env, text):
    job = run([MPIGUARD, "build-backend", *words], env={"HOME": tmp_path, **env})
    assert job.status == 125 and text in job.stderr and list(tmp_path.iterdir()) == []
