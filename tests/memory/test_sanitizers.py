"""A sanitizer gives the verdict that it gives without mpiguard."""
import re
from pathlib import Path

import pytest
from support.paths import CASES

SOURCE = Path(__file__).parent / "sanitized.cpp"
# UCX patches mmap and madvise, which collides with the sanitizers' own interceptors.
QUIET = {"UCX_MEM_EVENTS": "no", "UCX_MEM_MMAP_HOOK_MODE": "none"}


def verdict(job):
    return job.status, re.findall(r"SUMMARY: \w+: (?:\d+ byte.*|[a-z -]+)", job.stderr)


@pytest.fixture
def compare(mpich, run, guard, tmp_path):
    def run_both(compiler, sanitizer, scenario, suppression="", options=()):
        program = tmp_path / "sanitized"
        if not program.exists():
            built = run([mpich.tool("mpicxx"), "-g", "-w", "-pthread", f"-fsanitize={sanitizer}",
                         f"-I{CASES}", SOURCE, "-o", program],
                        env={"MPICH_CXX": compiler})
            assert built.status == 0, built.stderr
        (tmp_path / "known.supp").write_text(suppression + "\n")
        variable = "TSAN_OPTIONS" if sanitizer == "thread" else "LSAN_OPTIONS"
        environment = {**QUIET, variable: "suppressions=known.supp"}
        bare = run([program, scenario], env=environment)
        checked = guard([program, scenario], options=options, env=environment)
        assert (verdict(checked), checked.rules) == (verdict(bare), [])
        return bare
    return run_both


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("sanitizer", ["address", "leak"])
def test_leaks(compare, compiler, sanitizer):
    leaky = compare(compiler, sanitizer, "leak")
    assert "allocate_each_way" in leaky.stderr
    assert "leak_blocks" in compare(compiler, sanitizer, "leak", "leak:leak_blocks").stderr
    if sanitizer == "address":
        assert compare(compiler, sanitizer, "mismatch").status == 31


def test_freed_objects_are_no_leaks_at_level_local(compare):
    compare("g++", "address", "objects", options=["--level=local"])


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_races(compare, compiler):
    assert "data race" in compare(compiler, "thread", "race").stderr
    assert "data race" not in compare(compiler, "thread", "race", "race:count").stderr
