"""A report replaces nothing but an earlier report of its kind."""
import json
import os
import shutil

import pytest

from support.paths import MPIGUARD

KINDS = ["json", "sarif", "junit", "html", "gen-suppressions"]
BASELINE = "{\n   known\n   mpiguard:truncation\n   fun:old\n}\n"


@pytest.mark.parametrize("kind", KINDS)
def test_a_users_file_is_refused_before_the_command_runs(run, tmp_path, kind):
    shutil.copy("/bin/true", tmp_path / "app")
    (tmp_path / "link").symlink_to("app")
    (tmp_path / "input.json").write_text('{"steps": 3}')
    (tmp_path / "pytest.xml").write_text('<?xml version="1.0"?><testsuites name="pytest"/>')
    (tmp_path / "valgrind.supp").write_text("{\n   mine\n   Memcheck:Cond\n   fun:f\n}\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for path in before:
        job = run([MPIGUARD, f"--{kind}", f"./{path.name}", "touch", "ran"])
        assert job.status == 125 and "will not overwrite" in job.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_each_kind_replaces_its_own_and_no_other(logs, run, tmp_path):
    logs.write(logs.finding(severity="warning"))
    (tmp_path / "json").touch()
    for _ in range(2):
        assert run([MPIGUARD, "report", "logs", *(f"--{k}={k}" for k in KINDS)]).status == 0
    for kind in KINDS:
        statuses = [run([MPIGUARD, "report", "logs", f"--{kind}={name}"]).status for name in KINDS]
        assert statuses == [0 if name == kind else 125 for name in KINDS]


def test_two_options_may_not_name_one_file(run, tmp_path):
    (tmp_path / "here").symlink_to(".")
    job = run([MPIGUARD, "--json=out", "--html=here/out", "true"])
    assert job.status == 125 and "name the same file" in job.stderr


def test_a_file_that_the_command_makes_is_kept(run, faulty_job, tmp_path):
    job = run([MPIGUARD, "--junit=out", "sh", "-c", '"$@" > out', "sh", *faulty_job])
    assert job.status == 125 and (tmp_path / "out").read_text() == "result\n"


def test_standard_output_keeps_what_the_command_printed(run, faulty_job):
    job = run([MPIGUARD, "--json=/dev/stdout", *faulty_job])
    printed, report = job.stdout.split("\n", 1)
    assert (job.status, printed, json.loads(report)["complete"]) == (0, "result", True)


def test_links_modes_and_readers_outlast_a_new_report(logs, run, tmp_path):
    logs.write()
    (tmp_path / "link").symlink_to("real")
    assert run([MPIGUARD, "report", "logs", "--json=link"]).status == 0
    (tmp_path / "real").chmod(0o640)
    logs.write(logs.finding())
    with open(tmp_path / "real") as reader:
        assert run([MPIGUARD, "report", "logs", "--json=link"]).status == 66
        assert json.load(reader)["errors"] == 0
    assert json.loads((tmp_path / "real").read_text())["errors"] == 1
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o640
    assert sorted(os.listdir(tmp_path)) == ["link", "logs", "real"]


@pytest.mark.parametrize("is_inside", [False, True], ids=["around", "inside"])
def test_a_baseline_is_replaced_only_after_a_good_run(run, faulty_job, tmp_path, is_inside):
    *launch, program = faulty_job
    guard = [MPIGUARD, "--gen-suppressions=base.supp"]
    start = [*launch, *guard] if is_inside else [*guard, *launch]
    (tmp_path / "base.supp").write_text(BASELINE)
    for command in (["true"], ["./missing"], [program, "status"],
                    ["sh", "-c", '"$0" killed; true', program]):
        assert run([*start, *command]).status != 0
        assert (tmp_path / "base.supp").read_text() == BASELINE
    assert run([*start, program, "warning"]).status == 0
    assert (tmp_path / "base.supp").read_text().count("mpiguard:") == 1
    assert "handle-leak" in (tmp_path / "base.supp").read_text()


def test_a_baseline_in_use_under_another_name_is_added_to(logs, tmp_path):
    (tmp_path / "a.supp").write_text(BASELINE)
    (tmp_path / "link").symlink_to("a.supp")
    logs.write(logs.finding("rma-race"))
    logs.report("--suppressions=a.supp", "--gen-suppressions=link")
    text = (tmp_path / "a.supp").read_text()
    assert text.startswith(BASELINE) and "rma-race" in text
