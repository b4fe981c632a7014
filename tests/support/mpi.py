"""The MPI libraries on this machine."""
import functools
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support.paths import CASES, MPIGUARD, PROGRAM_CACHE

NAMES = ("openmpi", "mpich")
LIBRARIES = ("impi", "mpich5", "mvapich", "openmpi5", "standard")  # of scripts/compatibility
WRAPPERS = {".c": "mpicc", ".cpp": "mpicxx", ".f": "mpif90", ".f90": "mpif90", ".F90": "mpif90"}


@dataclass(frozen=True)
class Mpi:
    name: str
    standard: int  # 31 for MPI-3.1
    suffix: str
    library: str = os.environ.get("MPIGUARD_TEST_LIBRARY", "")

    def tool(self, name):
        """Turns "mpicc" into this library's mpicc."""
        return name + self.suffix

    def launch(self, ranks=2):
        return [self.tool("mpirun"), "-n", str(ranks)]

    def export(self, name, value):
        """The launcher's arguments that set a variable in the ranks only."""
        return ["-x", f"{name}={value}"] if self.name == "openmpi" else ["-genv", name, str(value)]

    def compile(self, source, flags=(), compiler=None, instrumented=False):
        """Returns the program's path, from the cache unless an input has changed."""
        source = Path(source).resolve()
        wrapper = shutil.which(self.tool(WRAPPERS[source.suffix]))
        command = [wrapper, "-g", f"-I{CASES}", str(source), *flags]
        command += os.environ.get("MPIGUARD_TEST_FLAGS", "").split()
        inputs = [source, *CASES.glob("case.*"), *source.parent.glob("*.h"),
                  *source.parent.glob("*.inc"), *(Path(f) for f in flags if os.path.isfile(f))]
        if instrumented:
            command = [str(MPIGUARD), "cc", *command]
            inputs.append(MPIGUARD)
        environment = dict(os.environ)
        if compiler:
            cxx = compiler.replace("clang", "clang++").replace("gcc", "g++")
            environment.update(OMPI_CC=compiler, MPICH_CC=compiler, OMPI_CXX=cxx, MPICH_CXX=cxx)

        digest = hashlib.sha256(repr((command, compiler)).encode())
        for path in sorted(inputs):
            digest.update(path.read_bytes())
        # No finding rests on a source file that is newer than its program.
        digest.update(str(source.stat().st_mtime_ns).encode())
        program = PROGRAM_CACHE / f"{self.name}-{digest.hexdigest()[:16]}" / source.stem
        if not program.exists():
            _build(command, environment, program)
        return program

    def has_mpi4py(self):
        is_systems = Path(shutil.which(self.tool("mpicc"))).parent == Path(sys.executable).parent
        return is_systems and _mpi4py_library() == self.name


def _build(command, environment, program):
    program.parent.mkdir(parents=True, exist_ok=True)
    # Parallel workers may build the same program, and Fortran drops modules where it runs.
    with tempfile.TemporaryDirectory(dir=program.parent) as scratch:
        done = subprocess.run([*command, "-o", program.name], cwd=scratch, env=environment,
                              capture_output=True, text=True, check=False)
        assert done.returncode == 0, f"{' '.join(map(str, command))}\n{done.stderr}"
        try:
            os.link(Path(scratch, program.name), program)
        except FileExistsError:
            pass


@functools.cache
def _mpi4py_library():
    script = ("import mpi4py; mpi4py.rc.initialize = False\n"
              "from mpi4py import MPI; print(MPI.get_vendor()[0])")
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True,
                          check=False)
    return done.stdout.strip().lower().replace(" ", "")


def _probe(suffix):
    if not shutil.which("mpicc" + suffix):
        return None
    macros = subprocess.run(["mpicc" + suffix, "-E", "-dM", "-xc", CASES / "case.h"],
                            capture_output=True, text=True, check=False).stdout
    digits = [re.search(rf"#define MPI_{part}VERSION (\d+)", macros) for part in ("", "SUB")]
    if not all(digits):
        return None
    standard = int("".join(digit[1] for digit in digits))
    return Mpi("openmpi" if "#define OPEN_MPI " in macros else "mpich", standard, suffix)


@functools.cache
def find_mpis():
    """One library of each family. Debian's suffixed tools win over its own plain mpicc, whose
    mpirun may be the other library's, but not over one that was put first on the PATH."""
    found = {}
    is_debians = shutil.which("mpicc") == "/usr/bin/mpicc"
    for suffix in (".openmpi", ".mpich", "") if is_debians else ("", ".openmpi", ".mpich"):
        if len(found) < len(NAMES) and (mpi := _probe(suffix)):
            found.setdefault(mpi.name, mpi)
    return list(found.values())
