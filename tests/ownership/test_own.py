"""--own, on a program and a library that both have faults."""
import functools
import shutil
import subprocess
from pathlib import Path

import pytest

from support.paths import MPIGUARD, PRELOAD

HERE = Path(__file__).resolve().parent
OWN = f"--own={HERE}/app"
LIBRARY_RULES = ["buffer-in-use", "buffer-overlap", "freed-in-use", "handle-leak",
                 "uninit-payload"]
USER_FAULTS = ["user_unwritten", "user_unwritten_vector", "user_unwritten_packed",
               "user_unwritten_packed_local", "user_overlap",
               "user_deletes_early", "user_request", "user_order", "user_types", "user_handle",
               "user_count"]


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    @functools.cache
    def build_with(compiler, kind):
        folder = tmp_path_factory.mktemp(kind)
        library = HERE / "library/solver.c"
        if kind in ("shared", "stripped"):
            subprocess.run([compiler, "-s" if kind == "stripped" else "-g", "-shared", "-fPIC",
                            library, "-o", folder / "libsolver.so"], check=True)
            library = folder / "libsolver.so"
        subprocess.run([compiler, "-g0" if kind == "no-lines" else "-g", HERE / "app/app.c",
                        library, f"-I{HERE}/library", "-o", folder / "app"], check=True)
        return folder / "app"
    return lambda mpi, kind="shared": build_with(mpi.tool("mpicc"), kind)


def is_third_party(finding):
    return finding.get("third_party", False)


def scenario_of(finding):
    return next(frame["function"] for frame in finding["stack"]
                if frame.get("function", "").startswith(("user_", "library_")))


@pytest.mark.parametrize("kind", ["shared", "stripped", "static"])
def test_a_librarys_faults_pass_and_the_users_through_it_fail(mpi, guard, build, kind):
    scenarios = ["library_faults", "library_inline"]
    scenarios += ["library_types", "library_request", "library_order"] * (kind != "stripped")
    scenarios += ["library_static"] * (kind != "static")
    command = [*mpi.launch(2), build(mpi, kind), *scenarios]
    job = guard(command, [OWN, "--halt-on-error", "--fail-on=warning"])
    assert (job.status, job.stdout.count("done")) == (0, 2)
    assert all(map(is_third_party, job.findings)) and set(job.rules) >= set(LIBRARY_RULES)
    assert {scenario_of(finding) for finding in job.findings} == set(scenarios)
    assert (job.report["errors"], job.report["third_party"]) == (0, len(job.findings))
    assert job.stderr.count("mpiguard: third-party ") == len(job.findings)
    assert f"{len(job.findings)} in third-party code" in job.stderr

    job = guard([*command, *USER_FAULTS], [OWN])
    assert job.status == 66
    assert {scenario_of(f) for f in job.findings if not is_third_party(f)} == set(USER_FAULTS)
    assert {scenario_of(f) for f in job.findings if is_third_party(f)} == set(scenarios)


def test_a_rank_that_skips_a_librarys_collective_fails(any_mpi, guard, build):
    job = guard([*any_mpi.launch(2), build(any_mpi), "user_skips"], [OWN])
    assert job.status == 66 and job.findings and not any(map(is_third_party, job.findings))


@pytest.mark.parametrize("way", ["inside", "preload"])
def test_ranks_that_report_for_themselves_agree(any_mpi, run, build, way):
    prefix = [MPIGUARD, OWN] if way == "inside" else [
        "env", f"LD_PRELOAD={PRELOAD}", f"MPIGUARD_OPTIONS={OWN[2:]}"]
    command = [*any_mpi.launch(1), *prefix, build(any_mpi), "library_faults"]
    job = run(command)
    assert (job.status, job.stderr.count("mpiguard: third-party ")) == (0, len(LIBRARY_RULES))
    job = run([*command, "user_overlap"])
    assert (job.status, job.stderr.count("mpiguard: error[")) == (66, 1)


def test_each_way_to_name_the_code(any_mpi, guard, run, build, tmp_path):
    program = build(any_mpi)
    job = guard([*any_mpi.launch(1), program, "library_inline", "library_static"],
                ["--log-dir=logs"])
    assert job.status == 66 and not any(map(is_third_party, job.findings))
    (tmp_path / "link").symlink_to(HERE / "app")
    (tmp_path / "empty").mkdir()
    for expected, names in [
            (0, ["link"]), (0, ["./link/"]), (0, ["link/app.c"]), (0, ["app.c"]),
            (0, ["*/app/*.c"]), (0, ["*/ownership/app"]), (0, [HERE, f"!{HERE}/library"]),
            (0, ["empty", "link"]), (66, [HERE]), (66, ["link", "libsolver.so*"]),
            (66, ["link", "*.h"]), (66, [program]), (66, ["empty"]), (66, ["*/ap/*"]),
            (66, ["ap.c"]), (125, ["lnk"]), (125, ["link", "a/b"])]:
        job = run([MPIGUARD, "report", "logs", *(f"--own={name}" for name in names)])
        assert job.status == expected, names
    assert "--own=a/b: No such file" in job.stderr


def test_a_folder_may_hold_the_build_too(any_mpi, guard, tmp_path):
    shutil.copy(HERE / "app/app.c", tmp_path)
    subprocess.run([any_mpi.tool("mpicc"), "-g", f"-ffile-prefix-map={tmp_path}=.", "app.c",
                    HERE / "library/solver.c", f"-I{HERE}/library", "-o", "app"], cwd=tmp_path,
                   check=True)
    job = guard([*any_mpi.launch(1), "./app", "library_inline", "user_overlap"], ["--own=."])
    assert {f["rule"]: is_third_party(f) for f in job.findings} == {
        "freed-in-use": True, "buffer-overlap": False}


def test_a_program_without_lines_is_the_users(any_mpi, guard, build):
    job = guard([*any_mpi.launch(1), build(any_mpi, "no-lines"), "library_faults"], [OWN])
    assert job.status == 66 and not any(map(is_third_party, job.findings))


def test_a_script_is_judged_by_its_lines(openmpi, guard, build):
    library = build(openmpi).with_name("libsolver.so")
    job = guard([*openmpi.launch(1), "/usr/bin/python3", HERE / "app/app.py", library], [OWN])
    assert job.status == 66 and job.rules == ["freed-in-use"] * 2
    for finding in job.findings:
        functions = [frame.get("function") for frame in finding["stack"]]
        assert is_third_party(finding) == ("user_deletes_early" not in functions)
