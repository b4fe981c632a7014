"""Python's frames in the stacks of calls that an extension makes."""
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from support.paths import MPIGUARD

HERE = Path(__file__).parent
PYTHONS = os.environ.get("MPIGUARD_TEST_PYTHONS", sys.executable).split(":")


def script_lines(stack):
    lines = (HERE / "script.py").read_text().splitlines()
    return [(frame["function"], lines[frame["line"] - 1].strip())
            for frame in stack if frame["object"] == "python"]


@pytest.fixture
def extension(mpi):
    return mpi.compile(HERE / "extension.c", flags=["-shared", "-fPIC"])


@pytest.mark.parametrize("python", PYTHONS)
def test_a_finding_has_the_lines_of_the_script_on_both_ranks(
        mpi, extension, python, guard, run, tmp_path):
    script = tmp_path / "prüfung/script.py"
    script.parent.mkdir()
    shutil.copy(HERE / "script.py", script)
    job = guard([*mpi.launch(2), python, script, extension],
                ["--log-dir=logs", "--sarif=sarif", f"--source-root={tmp_path}"])
    [finding] = job.findings
    assert finding["stack"][0]["function"] == "receive"
    callers = [("step", "return Größe() if rank else list(messages())"), ("<module>", "step(rank)")]
    assert script_lines(finding["stack"]) == [
        ("__init__", 'releasing.receive("fixed" not in sys.argv)'), *callers]
    assert [("messages", "yield holding.send_int()"), *callers] in [
        script_lines(related["stack"]) for related in finding["related"]]
    [result] = json.loads((tmp_path / "sarif").read_text())["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "pr%C3%BCfung/script.py"

    (tmp_path / "known").write_text("{\nboth\nmpiguard:type-mismatch\nfun:receive\n...\n"
                                    "obj:*python3*\n...\nfun:step src:script.py\n}\n")
    assert run([MPIGUARD, "report", "logs", "--suppressions=known"]).status == 0


def test_a_correct_script_runs_to_its_end(mpi, extension, guard):
    job = guard([*mpi.launch(2), sys.executable, HERE / "script.py", extension, "fixed"])
    assert (job.status, job.rules) == (0, [])
