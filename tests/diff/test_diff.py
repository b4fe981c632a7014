"""--record and `mpiguard diff`. The sample in version1/ is a run of solver.c on Open MPI, and must
stay as it is: it shows that old records still open, and that the hashes have not changed."""
import re
import shutil
from pathlib import Path

import pytest

from support.paths import MPIGUARD, PRELOAD

HERE = Path(__file__).parent
SAMPLE = HERE / "version1"
DATA, ORDER, LIBRARY = "computed other data", "in another order", "library gave another result"


def place(mark):
    lines = (HERE / "solver.c").read_text().splitlines()
    number = next(n for n, line in enumerate(lines, 1) if line.endswith(f"// {mark}"))
    return f"solver.c:{number} "


def solve(mpi, guard, changes, options=(), flags=("-O2",)):
    return guard([*mpi.launch(3), mpi.compile(HERE / "solver.c", flags=list(flags))],
                 options=["--record=new", *options], env={"CHANGES": changes})


@pytest.fixture
def diff(run):
    return lambda *folders: run([MPIGUARD, "diff", *folders])


@pytest.mark.parametrize("level, flag", [("full", "-O2"), ("local", "-O0")])
def test_padding_polls_and_completion_order_make_no_difference(mpi, guard, diff, level, flag):
    job = solve(mpi, guard, "noise", [f"--level={level}", "--enable=nan-payload"], [flag])
    assert (job.status, job.rules) == (0, [])
    result = diff(SAMPLE, "new")
    assert result.status == 0
    assert "alike" in result.stdout and "another sequence" in result.stdout


@pytest.mark.parametrize("changes, rank, cause, mark, iteration", [
    ("noise data", 2, DATA, "ring", 5),
    ("noise member", 1, DATA, "bytes", 0),
    ("wildcard", 0, ORDER, "wildcard", 4),
    ("turn", 0, ORDER, "any-wait", 4),
    ("library", 1, LIBRARY, "reduction", 0),
    ("calls", 0, "made other calls", "total", 3),
    ("window", 0, "window held other data", "get", 0),
])
def test_the_first_difference_is_named(mpi, guard, diff, changes, rank, cause, mark, iteration):
    assert solve(mpi, guard, changes).status == 0
    for folders in [(SAMPLE, "new"), ("new", SAMPLE)]:
        result = diff(*folders)
        headline = result.stdout.splitlines()[0]
        assert result.status == 1
        assert f"rank {rank}:" in headline and cause in headline
        assert re.search(f"new: .*{place(mark)}.*iteration {iteration} ", result.stdout)


def test_ignored_data_gives_way_to_the_next_difference(any_mpi, guard, diff):
    assert solve(any_mpi, guard, "member library").status == 0
    for pattern in ["exchange_*", place("bytes").strip()]:
        result = diff(SAMPLE, "new", f"--ignore={pattern}")
        assert result.status == 1 and LIBRARY in result.stdout
    result = diff("--ignore", "solver.c", "--ignore=absent", SAMPLE, "new")
    assert result.status == 0 and "--ignore=absent matches no call" in result.stdout


def test_a_killed_rank_leaves_its_calls(mpi, guard, diff):
    assert solve(mpi, guard, "killed").status != 0
    result = diff(SAMPLE, "new")
    assert result.status == 1
    assert "ends early" in result.stdout and "stops without finishing" in result.stdout
    assert diff("new", "new").status == 0


def test_jobs_are_kept_apart_and_only_an_old_record_is_replaced(mpi, guard, run, diff, tmp_path):
    program = mpi.compile(HERE / "counter.c")
    launch = " ".join(map(str, mpi.launch(2)))
    shutil.copytree(SAMPLE, tmp_path / "two")
    others = [tmp_path / "two/notes.txt", tmp_path / "two/job1-rank7.record"]
    for path in others:
        path.write_text("mine")
    script = f"{launch} {program} 3 && {launch} {program} 4"
    assert guard(["sh", "-c", script], options=["--record=two"]).status == 0
    assert [path.read_text() for path in others] == ["mine", "mine"]
    assert not (tmp_path / "two/job1-rank2.record").exists()

    shutil.copytree(tmp_path / "two", tmp_path / "one")
    assert diff("one", "two").stdout.count("alike") == 2
    job = run([*mpi.launch(2), *mpi.export("LD_PRELOAD", PRELOAD),
               *mpi.export("MPIGUARD_OPTIONS", "record=one"), program, "3"])
    assert job.status == 0
    result = diff("one", "two")
    assert result.status == 1 and "one has 1, and two has 2" in result.stdout
    result = diff("one", SAMPLE)
    assert result.status == 125 and "different sizes" in result.stderr


def test_a_job_leaves_a_file_alone_that_has_replaced_its_own(any_mpi, guard, tmp_path):
    program = any_mpi.compile(HERE / "counter.c")
    job = guard([*any_mpi.launch(1), program, "9000"], options=["--record=new"],
                env={"REPLACE": "new/job1-rank0.record"})
    assert (job.status, job.stdout) == (0, "sum 8999\n")
    assert "another run has replaced it" in job.stderr
    assert (tmp_path / "new/job1-rank0.record").stat().st_size == 65536


def test_a_record_that_cannot_grow_does_not_harm_the_job(any_mpi, guard, diff):
    program = any_mpi.compile(HERE / "counter.c")
    job = guard([*any_mpi.launch(1), program, "9000", "100000"], options=["--record=new"])
    assert (job.status, job.stdout) == (0, "sum 8999\n")
    assert "cannot write the record" in job.stderr and "File too large" in job.stderr
    result = diff("new", "new")
    assert result.status == 125 and "is incomplete" in result.stderr


@pytest.mark.parametrize("spoil, message", [
    (lambda data: data[:len(data) // 2], "cut short"),
    (lambda data: data[:900] + bytes([data[900] ^ 4]) + data[901:], "is damaged"),
    (lambda data: data.replace(b"record 1", b"record 2"), "has version 2"),
    (lambda data: b"", "is empty"),
    (None, "the file of rank 1 is missing"),
])
def test_a_damaged_record_is_refused(diff, tmp_path, spoil, message):
    shutil.copytree(SAMPLE, tmp_path / "copy")
    path = tmp_path / "copy/job1-rank1.record"
    if spoil:
        path.write_bytes(spoil(path.read_bytes()))
    else:
        path.unlink()
    result = diff(SAMPLE, "copy")
    assert result.status == 125 and message in result.stderr


@pytest.mark.parametrize("words, message", [
    ([], "two records"), (["a", "b", "c"], "two records"), (["--all", "a", "b"], "no option"),
    (["a", "b", "--ignore"], "needs a function"),
    (["a", "b"], "cannot read the record a"), ([".", "."], "holds no record"),
])
def test_a_bad_command_line_is_refused(diff, words, message):
    result = diff(*words)
    assert result.status == 125 and message in result.stderr


def test_a_folder_that_cannot_be_written_is_refused(run, tmp_path):
    (tmp_path / "file").touch()
    result = run([MPIGUARD, "--record=file", "true"])
    assert result.status == 125 and "cannot write a record in" in result.stderr
