"""A baseline hides what it saw and no more, and can be kept up to date."""
from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("wrapped.c")


def entry(name, function):
    return f"{{\n   {name}\n   mpiguard:truncation\n   fun:{function}\n}}\n"


@pytest.mark.parametrize("flags", [[], ["-s"]], ids=["lines", "stripped"])
def test_a_new_bug_through_the_same_wrappers_fails(any_mpi, guard, tmp_path, flags):
    def run_with(text, option, *scenarios):
        (tmp_path / "wrapped.c").write_text(text)
        program = Path(any_mpi.compile(tmp_path / "wrapped.c", flags))
        (tmp_path / "app").write_bytes(program.read_bytes())
        (tmp_path / "app").chmod(0o755)
        return guard([*any_mpi.launch(1), "./app", *scenarios], [f"--{option}=base.supp"])

    assert len(run_with(SOURCE.read_text(), "gen-suppressions").findings) == 1
    moved = SOURCE.read_text().replace("static void", "\n\nstatic void")
    job = run_with(moved, "suppressions")
    assert (job.status, job.report["unused_suppressions"]) == (0, [])
    for scenario in ("new-line", "new-caller"):
        job = run_with(moved, "suppressions", scenario)
        assert (job.status, [finding["count"] for finding in job.findings]) == (66, [1])


def test_an_update_follows_the_code_but_not_an_aborted_run(any_mpi, guard, tmp_path):
    command, base = [*any_mpi.launch(1), any_mpi.compile(SOURCE)], tmp_path / "base.supp"
    assert guard(command, ["--update-suppressions=base.supp"]).status == 66
    first = base.read_text()
    assert "more_old_code" in first
    for option in ("suppressions", "update-suppressions"):
        job = guard([*command, "abort"], [f"--{option}=base.supp"])
        assert job.report["unused_suppressions"] == [] and base.read_text() == first
    job = guard([*command, "mended", "new-caller"], ["--update-suppressions=base.supp"])
    assert job.status == 66 and "1 entry added, 1 removed" in job.stderr
    assert "more_old_code" not in base.read_text() and "fun:new_code" in base.read_text()
    assert guard([*command, "mended", "new-caller"], ["--suppressions=base.supp"]).status == 0


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_an_update_keeps_all_else_as_it_was(logs, tmp_path, end):
    kept = ["# Ours.\n\n" + entry("used", "solve"), "\n{\nleak\nMemcheck:Leak\n...\n}\n\n" +
            entry("off", "x").replace("truncation", "stall")]
    text = kept[0] + "\n" + entry("stale", "gone") + kept[1]
    (tmp_path / "a.supp").write_bytes(text.replace("\n", end).encode())
    (tmp_path / "b.supp").write_text(entry("of another file", "gone"))
    logs.write(logs.finding())
    job = logs.report("--update-suppressions=a.supp", "--suppressions=b.supp", "--disable=stall")
    assert job.status == 0
    assert (tmp_path / "a.supp").read_bytes() == "".join(kept).replace("\n", end).encode()
    assert "gone" in (tmp_path / "b.supp").read_text()


def test_an_incomplete_run_calls_nothing_unused(logs, tmp_path):
    (tmp_path / "a.supp").write_text(entry("stale", "gone"))
    logs.write(ranks=2)
    job = logs.report("--update-suppressions=a.supp")
    assert (job.status, job.report["unused_suppressions"]) == (125, [])
    assert (tmp_path / "a.supp").read_text() == entry("stale", "gone")


@pytest.mark.parametrize("lines, name", [
    ("#123", "#123"), ("bug #123", "bug #123"), ("# why\n#123 in solve", "#123 in solve"),
    ("#123\nnamed", "named"), ("named # why", "named"), ("# why\nmpiguard: old", "mpiguard: old")])
def test_a_name_may_be_a_number(logs, tmp_path, lines, name):
    (tmp_path / "a.supp").write_text(entry(lines, "gone"))
    logs.write()
    job = logs.report("--suppressions=a.supp")
    assert [unused["name"] for unused in job.report["unused_suppressions"]] == [name]


@pytest.mark.parametrize("pattern, status", [("gr??e", 0), ("gr*?e", 0), ("gr????e", 66)])
def test_a_question_mark_is_one_character(logs, tmp_path, pattern, status):
    (tmp_path / "a.supp").write_text(entry("name", pattern))
    logs.write(logs.finding(stack=[logs.frame("größe")]))
    assert logs.report("--suppressions=a.supp", env={"LC_ALL": "C"}).status == status


def test_an_entry_for_a_finding_without_a_stack_is_narrow(logs):
    logs.write(logs.finding(stack=[], message="rank 3 ended early"))
    logs.report("--gen-suppressions=base.supp")
    logs.write({**logs.finding(stack=[], message="rank 12 ended early"), "id": "1"},
               logs.finding(message="something else"))
    job = logs.report("--suppressions=base.supp")
    assert [finding["message"] for finding in job.findings] == ["something else"]
