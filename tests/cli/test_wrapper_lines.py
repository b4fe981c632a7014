"""A finding shows the whole statement of its call, also within a wrapper that has left no frame."""

import pytest

from support.paths import ROOT

HERE = ROOT / "tests/cli"


def line_of(name, text):
    lines = (HERE / name).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


@pytest.mark.parametrize("compiler, flags", [(None, []), (None, ["-gdwarf-4"]), ("clang", [])])
def test_wrappers_that_jump_are_shown(any_mpi, guard, compiler, flags):
    program = any_mpi.compile(HERE / "thin_wrappers.c", flags=["-O2", *flags], compiler=compiler)
    job = guard([*any_mpi.launch(1), program])
    first = {finding["call"]: finding["stack"][0] for finding in job.findings}
    assert {frame["function"] for frame in first.values()} == {"main"}
    wrappers = first["MPI_Allreduce"]["tail_calls"]
    assert [(frame["function"], frame["line"]) for frame in wrappers] == [
        ("sum", line_of("thin_wrappers.c", "MPI_Bcast(") + 2),
        ("sum_one", line_of("thin_wrappers.c", "sum(in, out, 1, ")),
    ]
    assert "MPI_COMM_WORLD);" in wrappers[0]["statement"]["source"][1]
    assert "(tail call)" in job.stderr
    # Either of two lines may have made this call.
    assert "tail_calls" not in first["MPI_Send"]

    assert guard([*any_mpi.launch(1), program, "fixed"]).rules == []


def test_a_continued_fortran_statement_is_shown_whole(any_mpi, guard):
    job = guard([*any_mpi.launch(1), any_mpi.compile(HERE / "continued.f90")])
    [finding] = job.findings
    statement = finding["stack"][0]["statement"]
    assert statement["line"] == line_of("continued.f90", "call MPI_Send")
    assert len(statement["source"]) == 3
    assert all(line.strip() in job.stderr for line in statement["source"])
