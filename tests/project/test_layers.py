"""scripts/layers refuses an include or a call that points up, and a ring of files."""
import subprocess

import pytest

from support.paths import ROOT

DOWNWARD = {
    "checks/a.c": '#include "state/b.h"\nvoid a(void) { b(); }',
    "state/b.h": "void b(void);",
    "state/b.c": "void c(void); void b(void) { c(); }",
    "state/c.c": "void c(void) {}",
}


@pytest.fixture
def layers(run, tmp_path):
    def check(files):
        for name, text in files.items():
            source, built = tmp_path / name, (tmp_path / "build" / name).with_suffix(".o")
            for path in source, built:
                path.parent.mkdir(parents=True, exist_ok=True)
            source.write_text(text + "\n")
        for name in (name for name in files if name.endswith(".c")):
            subprocess.run(["gcc", "-I.", "-c", name, "-o", f"build/{name[:-1]}o"], cwd=tmp_path,
                           check=True)
        return run([ROOT / "scripts/layers", tmp_path, tmp_path / "build"])
    return check


def test_what_points_down_passes(layers):
    job = layers(DOWNWARD)
    assert (job.status, job.stderr) == (0, "")


@pytest.mark.parametrize("change, complaint", [
    ({"checks/a.h": "", "state/c.c": '#include "checks/a.h"\nvoid c(void) {}'},
     "state/c.c includes checks/a.h, which points up"),
    ({"checks/d.c": "void d(void) {}", "state/c.c": "void d(void); void c(void) { d(); }"},
     "state/c.c uses d of checks/d.c, which points up"),
    ({"state/c.c": "void b(void); void c(void) { b(); }"}, "a ring: state/"),
], ids=["include", "call", "ring"])
def test_a_fault_is_named(layers, change, complaint):
    job = layers({**DOWNWARD, **change})
    assert job.status == 1
    assert complaint in job.stderr


def test_a_tree_that_is_not_built_does_not_pass(layers):
    assert layers({"state/b.h": ""}).status == 1
