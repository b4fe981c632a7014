"""What version 0.1.0 has written keeps its meaning.

The logs in release-0.1.0 are that version's, of three runs of app.c, with their paths and host
made neutral. Its `mpiguard report` made report.json and known.supp from them.
Never regenerate them.
"""
import json
import shutil
from pathlib import Path

import jsonschema
import pytest

from support.paths import MPIGUARD, ROOT

SAMPLES = Path(__file__).with_name("release-0.1.0")
RELEASED = json.loads((SAMPLES / "report.json").read_text())


@pytest.fixture
def report(run, tmp_path):
    def merge(*options):
        job = run([MPIGUARD, "report", SAMPLES / "logs", "--json=report.json", *options])
        job.report = json.loads((tmp_path / "report.json").read_text())
        return job
    return merge


def test_its_logs_give_the_same_findings_and_fingerprints(report):
    job = report()
    assert len(RELEASED["findings"]) == 6
    assert (job.status, job.report["complete"], job.findings) == (66, True, RELEASED["findings"])
    for now, then in zip(job.report["jobs"], RELEASED["jobs"], strict=True):
        assert {key: now[key] for key in then} == then


def test_its_report_follows_the_schema_and_may_be_replaced(report, tmp_path):
    jsonschema.validate(RELEASED, json.loads((ROOT / "docs/report.schema.json").read_text()))
    shutil.copy(SAMPLES / "report.json", tmp_path)
    job = report("--disable=all")
    assert (job.status, job.findings) == (0, []) and set(RELEASED) <= set(job.report)


def test_its_baseline_hides_its_findings_and_so_does_a_new_one(report, tmp_path):
    job = report(f"--suppressions={SAMPLES}/known.supp")
    assert (job.status, job.report["suppressed"], job.report["unused_suppressions"]) == (0, 6, [])
    report("--gen-suppressions=new.supp")
    old, new = ([line.split()[0] for line in path.read_text().splitlines() if "mpiguard:" in line]
                for path in (SAMPLES / "known.supp", tmp_path / "new.supp"))
    assert set(new) == set(old)
    job = report("--suppressions=new.supp")
    assert (job.status, job.report["suppressed"], job.report["unused_suppressions"]) == (0, 6, [])


def test_a_run_of_today_gives_the_same_fingerprints(mpi, guard):
    job = guard([*mpi.launch(2), mpi.compile(SAMPLES / "app.c")])
    assert {finding["fingerprint"] for finding in job.findings} == {
        finding["fingerprint"] for finding in RELEASED["findings"] if finding["jobs"] == [0]}
