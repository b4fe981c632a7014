"""Libraries that are older or newer than the back end's mpi.h."""
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.paths import BUILD, ROOT

HERE = Path(__file__).parent
GENERATOR = ROOT / "interpose/generator"


@pytest.mark.parametrize("arguments, rules", [([], set()), (["bug"], {"type-mismatch"})])
def test_the_tour_on_the_installed_library(mpi, guard, arguments, rules):
    job = guard([*mpi.launch(2), mpi.compile(HERE / "tour.c"), *arguments])
    assert (job.status, set(job.rules)) == (66 if rules else 0, rules)


def on_newer_library(mpi, source="newer_calls.c", flags=()):
    library = mpi.compile(HERE / "newer_library.c",
                          flags=["-shared", "-fPIC", "-D_GNU_SOURCE", "-Wl,--no-as-needed"])
    return [*mpi.launch(2), mpi.compile(HERE / source, flags=[*flags, str(library)])]


def test_thread_communicators_make_the_run_incomplete(mpi, guard):
    job = guard([*on_newer_library(mpi), "threads"])
    assert (job.status, job.rules) == (125, [])
    assert "MPIX_Threadcomm_init" in job.stderr


@pytest.mark.parametrize("mistake, rule", [("none", None), ("large", "type-mismatch"),
                                           ("pending", "buffer-overlap"),
                                           ("leader", "invalid-argument")])
def test_calls_newer_than_the_header_are_checked(mpi, guard, mistake, rule):
    job = guard([*on_newer_library(mpi), mistake])
    assert (job.status, set(job.rules)) == ((66, {rule}) if rule else (0, set()))


@pytest.mark.parametrize("way, rules", [("import", []), ("dlsym", []), ("none", ["freed-handle"])])
def test_a_stale_handle_is_excused_only_if_an_unknown_function_is_used(mpi, guard, way, rules):
    flags = ["-D_GNU_SOURCE", "-Wl,--no-as-needed", *["-DIMPORTS"] * (way == "import")]
    job = guard([*on_newer_library(mpi, "extension.c", flags), way])
    assert (job.status, job.rules) == (66 if rules else 0, rules)


def hide_mpi_4_functions(program, folder):
    """Copies the program's MPI library, with the symbols of some MPI-4 functions made local."""
    listing = subprocess.check_output(["ldd", program], text=True)
    name, path = re.search(r"(libmpi(?:ch)?\.so\S*) => (\S+)", listing).groups()
    sections = subprocess.check_output(["readelf", "-SW", path], text=True)
    table = int(re.search(r"\.dynsym +DYNSYM +\w+ (\w+)", sections)[1], 16)
    symbols = subprocess.check_output(["readelf", "--dyn-syms", "-W", path], text=True)
    hidden = re.findall(r"(?m)^ *(\d+):.* FUNC .* P?MPI_(?:\w+_c|Session_\w+)$", symbols)
    assert len(hidden) > 100
    image = bytearray(Path(path).read_bytes())
    for number in hidden:
        image[table + int(number) * 24 + 4] &= 0x0f  # Elf64_Sym.st_info: STB_LOCAL
    (folder / name).write_bytes(image)


@pytest.mark.parametrize("arguments, rules", [([], set()), (["bug"], {"type-mismatch"})])
def test_a_library_older_than_the_header(mpich, guard, run, tmp_path, arguments, rules):
    if mpich.standard < 40:
        pytest.skip("this MPICH has nothing to hide")
    program = mpich.compile(HERE / "tour.c", flags=["-DONLY_MPI_3", "-Wl,--enable-new-dtags"])
    hide_mpi_4_functions(program, tmp_path)
    older = {"LD_LIBRARY_PATH": tmp_path}
    assert "undefined symbol" in run([mpich.compile(HERE / "tour.c", flags=["-Wl,-z,now"])],
                                     env=older).stderr
    job = guard([*mpich.launch(2), program, *arguments], env=older)
    assert (job.status, set(job.rules)) == (66 if rules else 0, rules)


def test_supplied_prototypes_agree_with_the_headers_that_have_them(monkeypatch):
    monkeypatch.syspath_prepend(GENERATOR)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    from newer import missing_prototypes
    from prototypes import read_prototypes

    def shape(prototype):
        return [("MPI_Count" if p.base == "MPI_Aint" else p.base.removesuffix("_c"), p.depth)
                for p in prototype.parameters]

    for header in (BUILD / "generated").glob("*.i"):
        declared = {prototype.name: prototype for prototype in read_prototypes(header)}
        older = [prototype for name, prototype in declared.items()
                 if not re.search(r"(?<!send|recv)_init$|_c$|Isendrecv|Session_get|MPI_P[a-z]+_i|"
                                  r"ready|arrived|from_group|_buffer|Info_(get_s|create_)", name)]
        supplied = missing_prototypes(ROOT / "interpose/tables", older)
        assert len(supplied) > 150
        for prototype in supplied:
            real = declared.get(prototype.name, prototype)
            assert shape(prototype) == shape(real), real.name
