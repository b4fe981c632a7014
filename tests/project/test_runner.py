"""The runner must fail what is wrong, or no case proves anything."""
import pytest

from support import case, verdict
from support.job import Job
from support.mpi import Mpi

SOURCE = """// ranks: 3
// flags: -O0 | -O2
int main(void) {
    void *p = malloc(1); // related: allocated here
    MPI_Send(p, 1,
             MPI_INT); // expect: uninit-payload "element 0" ranks=1
    // expect[late]@mpich: handle-leak
    MPI_Comm_dup();
}
"""
MPIS = [Mpi("openmpi", 3, ""), Mpi("mpich", 4, "")]


@pytest.fixture
def runs(tmp_path):
    path = tmp_path / "x.c"
    path.write_text(SOURCE)
    return {run.name: run for run in case.plan_runs(path, MPIS)}


def finding(**changes):
    return {"rule": "uninit-payload", "severity": "error", "message": "element 0", "ranks": [1],
            "stack": [{"file": "x.c", "line": 5}],
            "related": [{"label": "allocated here", "stack": [{"file": "x.c", "line": 4}]}],
            **changes}


def faults(run, findings, status):
    return list(verdict.faults(run, Job([], status, "", "", {"findings": findings})))


def test_each_bad_run_has_a_twin(runs):
    assert [name for name in runs if "-O2" in name] == [
        "openmpi--O2", "openmpi--O2-fixed", "openmpi-late--O2",
        "mpich--O2", "mpich--O2-fixed", "mpich-late--O2", "mpich-late--O2-fixed"]
    assert runs["mpich-late--O0-fixed"].arguments == ["late", "fixed"]


def test_the_expected_outcome_passes(runs):
    assert not faults(runs["mpich--O0"], [finding()], 66)
    assert not faults(runs["mpich--O0-fixed"], [], 0)


@pytest.mark.parametrize("findings, status", [
    ([], 0),
    ([finding()], 0),
    ([finding(), finding()], 66),
    ([finding(rule="crash")], 66),
    ([finding(severity="warning")], 0),
    ([finding(message="element 1")], 66),
    ([finding(ranks=[0, 1])], 66),
    ([finding(stack=[{"file": "x.c", "line": 4}])], 66),
    ([finding(stack=[{"file": "y.c", "line": 5}])], 66),
    ([finding(related=[])], 66),
])
def test_any_other_outcome_fails(runs, findings, status):
    assert faults(runs["mpich--O0"], findings, status)


@pytest.mark.parametrize("file, line, passes", [("x.py", 2, True), ("x.py", 1, False),
                                                ("MPI.so", 2, False)])
def test_a_python_finding_must_be_at_its_line(tmp_path, monkeypatch, file, line, passes):
    monkeypatch.setattr(Mpi, "has_mpi4py", lambda mpi: True)
    path = tmp_path / "x.py"
    path.write_text("cells = empty(3)\nworld.Send(cells, 1)  # expect: uninit-payload\n")
    run = next(case.plan_runs(path, MPIS))
    assert bool(faults(run, [finding(stack=[{"file": file, "line": line}])], 66)) != passes


def test_a_twin_must_be_silent_and_exit_0(runs):
    assert faults(runs["mpich--O0-fixed"], [finding()], 66)
    assert faults(runs["mpich--O0-fixed"], [], 1)


def test_a_job_past_its_time_limit_fails(run):
    with pytest.raises(AssertionError, match="still running"):
        run(["sleep", "60"], timeout=0.1)
