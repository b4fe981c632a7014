"""Short runs of Debian's applications, for bench/run and scripts/compatibility."""
import os
import re
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

INPUTS = Path(__file__).resolve().parent / "inputs"
PETSC_BUILDS = Path("/usr/lib/petscdir")


def copy_input(source: str | Path) -> Callable[[Path], object]:
    return lambda folder: shutil.copy(source, folder)


def prepare_hpcc(folder: Path) -> None:
    """The example is for a grid of 2 x 2 ranks."""
    text = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    (folder / "hpccinf.txt").write_text(re.sub(r"(?m)^2(\s+Ps)", r"1\1", text))


OPENFOAM_ENVIRONMENT = {"WM_PROJECT_DIR": "/usr/share/openfoam"}


def prepare_cavity(folder: Path) -> None:
    """80 x 80 cells, and 100 steps."""
    examples = Path("/usr/share/doc/openfoam-examples/examples")
    shutil.copytree(examples / "incompressible/icoFoam/cavity/cavity", folder, dirs_exist_ok=True)
    for name, old, new in (("blockMeshDict", r"\(20 20 1\)", "(80 80 1)"),
                           ("controlDict", r"deltaT .*", "deltaT 0.001;"),
                           ("controlDict", r"(?m)^endTime .*", "endTime 0.1;")):
        path = folder / "system" / name
        path.write_text(re.sub(old, new, path.read_text()))
    (folder / "system/decomposeParDict").write_text(
        "FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }\n"
        "numberOfSubdomains 2; method simple; coeffs { n (2 1 1); }\n")
    for tool in ("blockMesh", "decomposePar"):
        subprocess.run([tool], cwd=folder, env={**os.environ, **OPENFOAM_ENVIRONMENT}, check=True,
                       stdout=subprocess.DEVNULL, timeout=300)


@dataclass
class Application:
    title: str
    package: str  # of Debian; scripts/packages installs it
    prepare: Callable[[Path], object]
    command: str
    results: str  # matches each numerical result, and no timing
    output_file: str = ""
    settings: dict[str, str] = field(default_factory=dict)
    bug_argument: str = ""  # plants a bug in the input, if that is a program

    @property
    def environment(self) -> dict[str, str]:
        petsc = {"PETSC_DIR": str(path) for path in PETSC_BUILDS.glob("petsc3*/*-real")}
        return {"OMP_NUM_THREADS": "1", **petsc, **self.settings}


APPLICATIONS = {
    "cp2k": Application("CP2K", "cp2k", copy_input(INPUTS / "ammonia.inp"),
                        "cp2k.psmp -i ammonia.inp", r"(?i)energy[^:\n]*: +(-?\d+\.\d+)"),
    "nwchem": Application(
        "NWChem", "nwchem-openmpi", copy_input(INPUTS / "ammonia.nw"),
        "nwchem.openmpi ammonia.nw", r"Total \w+ energy[ =]+(-\d+\.\d{7})"),
    "petsc4py": Application(
        "petsc4py", "python3-petsc4py", copy_input(INPUTS / "diffusion.py"),
        "/usr/bin/python3 diffusion.py", r"result .*", bug_argument="bug"),
    "openfoam": Application("OpenFOAM", "openfoam", prepare_cavity,
                            "icoFoam -parallel", r"Solving for .*|Courant Number .*",
                            settings=OPENFOAM_ENVIRONMENT),
    "lammps": Application("LAMMPS", "lammps",
                          copy_input("/usr/share/lammps/examples/melt/in.melt"), "lmp -in in.melt",
                          r"(?m)^ +\d+(?: +-?[\d.]+){5} *$"),
    "hpcc": Application("HPC Challenge", "hpcc", prepare_hpcc, "hpcc",
                        r"(?m)^(?:Success|HPL_\w*norm\w*|\w+_Errors|PTRANS_residual)=.*",
                        "hpccoutf.txt"),
}
