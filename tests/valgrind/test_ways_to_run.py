"""How ranks get under memcheck, and what the report holds in each way."""
import json
import re
from pathlib import Path

import pytest

from support.paths import CASES, MPIGUARD, PRELOAD
from support.transports import TCP

PLANTED = Path(__file__).with_name("planted.c")
EVERYTHING = {("memcheck", "leak"), ("memcheck", "invalid_read"), ("memcheck", "leak_in_callback"),
              ("buffer-in-use", "touch_pending")}


def places(findings):
    return {(finding["rule"], finding["stack"][0]["function"]) for finding in findings}


def test_only_the_ranks_run_under_memcheck(mpich, guard, tmp_path):
    logs = tmp_path / "100% logs"
    script = f'{" ".join(mpich.launch(2))} sh -c \'"$0"; true\' "$0"; true'
    job = guard(["sh", "-c", script, mpich.compile(PLANTED)], ["--valgrind", f"--log-dir={logs}"])
    assert (job.status, places(job.findings)) == (66, EVERYTHING)
    commands = [re.search("Command: (.*)", log.read_text())[1] for log in logs.rglob("memcheck.*")]
    assert [Path(command).name for command in commands] == ["planted", "planted"]
    assert "== Invalid" not in job.stderr


def test_inside_a_launcher_and_with_the_users_options(mpich, run):
    job = run([*mpich.launch(1), MPIGUARD, "--valgrind", mpich.compile(PLANTED)],
              env={"VALGRIND_OPTS": "--leak-check=no --track-origins=no"})
    assert job.status == 66
    assert sorted(re.findall(r"error\[(.*?)]", job.stderr)) == ["buffer-in-use", "memcheck"]


def test_with_the_preload_alone(mpich, run):
    job = run([*mpich.launch(1), *mpich.export("LD_PRELOAD", PRELOAD), mpich.compile(PLANTED)],
              env={"MPIGUARD_OPTIONS": "valgrind=1"}, timeout=400)
    assert job.status == 66
    assert job.stderr.count("error[memcheck]") == 3


def test_the_users_own_valgrind_is_quiet_on_a_correct_program_over_tcp(mpi, run):
    # At level full the ranks meet once more in MPI_Finalize; see valgrind/finalize.h.
    level = "local" if mpi.name == "mpich" else "full"
    job = run([*mpi.launch(2), *mpi.export("LD_PRELOAD", PRELOAD), "valgrind", "-q",
               "--leak-check=full", "--error-exitcode=9", mpi.compile(CASES / "valgrind/tour.c")],
              env={**TCP, "MPIGUARD_OPTIONS": f"level={level}"})
    assert job.status == 0
    assert " at 0x" not in job.stderr and "mpiguard" not in job.stderr


@pytest.mark.parametrize("option", ["-q", "--log-file=log"])
def test_the_users_own_valgrind_feeds_the_report(mpich, guard, tmp_path, option):
    job = guard([*mpich.launch(1), "valgrind", "--leak-check=full", option, mpich.compile(PLANTED)])
    assert (job.status, places(job.findings)) == (66, EVERYTHING)
    own_output = job.stderr if option == "-q" else (tmp_path / "log").read_text()
    assert own_output.count("== Invalid read of size 4") == 2


def test_another_valgrind_tool_is_left_alone(mpich, guard):
    job = guard([*mpich.launch(1), "valgrind", "--tool=none", mpich.compile(PLANTED), "fixed"])
    assert (job.status, job.rules) == (0, [])
    assert "not fully check" not in job.stderr


def test_library_errors_are_attributed_and_do_not_fail_the_run(openmpi, guard):
    job = guard([*openmpi.launch(1), openmpi.compile(PLANTED), "fixed"],
                ["--valgrind", "--library-errors"])
    assert job.status == 0 and job.findings
    for finding in job.findings:
        assert (finding["rule"], finding["severity"]) == ("memcheck", "warning")
        assert finding["message"].startswith("in the MPI library")
        assert "planted" not in json.dumps(finding["stack"])


def test_a_missing_valgrind_is_named(any_mpi, run):
    job = run([MPIGUARD, "--valgrind", any_mpi.compile(PLANTED)], env={"PATH": "/nonexistent"})
    assert job.status == 125
    assert "valgrind" in job.stderr
