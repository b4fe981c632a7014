import re

import pytest

from support.paths import MPIGUARD, ROOT


@pytest.mark.parametrize("words, hint", [
    (["--levle=local"], "did you mean '--level'"),
    (["--halt"], "did you mean '--halt-on-error'"),
    (["--level=locl"], "did you mean 'local'"),
    (["--fail-on=warn"], "did you mean 'warning'"),
    (["--disable=stall,uninit"], "did you mean 'uninit-payload'"),
    (["--error-exitcode=256"], "from 0 to 255"),
    (["--stall-timeout=0,5"], "number of seconds"),
    (["--stall-timeout=nan"], "number of seconds"),
    (["--verify=perhaps"], "yes or no"),
    (["--json="], "needs a value"),
    (["--json=."], "Is a directory"),
    (["--json=/dev/null/a"], "cannot write /dev/null/a"),
    (["--log-dir=/dev/null/a"], "cannot write logs in /dev/null/a"),
    (["--suppressions=missing"], "No such file"),
    (["--suppressions=."], "Is a directory"),
    (["-n", "4"], "launcher's options"),
    (["--color=never", "doctor"], "`mpiguard doctor OPTION...`"),
], ids=lambda value: value[0] if isinstance(value, list) else "")
def test_bad_input_is_refused_before_the_command_runs(run, words, hint):
    job = run([MPIGUARD, *words, "echo", "ran"])
    assert (job.status, job.stdout) == (125, "") and hint in job.stderr


def test_a_wrong_key_in_the_environment_is_refused(run):
    job = run([MPIGUARD, "true"], env={"MPIGUARD_OPTIONS": "level=local:logdir=x"})
    assert job.status == 125 and "in MPIGUARD_OPTIONS; did you mean 'log-dir'" in job.stderr


def test_ranks_get_the_environments_options_and_then_the_command_lines(run, tmp_path):
    (tmp_path / "a:b").touch()
    job = run([MPIGUARD, "--Fail_On", "NEVER", "--", "printenv", "MPIGUARD_OPTIONS"],
              env={"MPIGUARD_OPTIONS": r" fail-on = warning ::verify:suppressions=a\:b:html=h "})
    assert job.stdout.startswith(rf"verify=yes:suppressions={tmp_path}/a\:b:fail-on=NEVER:")


def test_valgrind_must_be_there(run):
    job = run([MPIGUARD, "--valgrind", "/bin/true"], env={"PATH": "/nowhere"})
    assert job.status == 125 and "needs valgrind" in job.stderr


@pytest.mark.parametrize("command, status, text", [
    ([], 125, "no command"), (["true"], 125, "no MPI process was checked"),
    (["sh", "-c", "exit 3"], 3, "no MPI process"), (["sh", "-c", "kill -TERM $$"], 143, ""),
    (["./missing"], 127, "cannot run ./missing"), (["/dev/null"], 126, "Permission denied")])
def test_a_run_without_mpi_never_looks_clean(run, tmp_path, command, status, text):
    job = run([MPIGUARD, *command], env={"TMPDIR": tmp_path})
    assert job.status == status and text in job.stderr
    assert list(tmp_path.iterdir()) == []


def test_version(run):
    assert re.fullmatch(r"mpiguard \d+\.\d+\.\d+\n", run([MPIGUARD, "--version"]).stdout)


def test_help_fits_a_terminal(run):
    job = run([MPIGUARD, "--help"])
    assert job.status == 0 and "--stall-timeout=SECONDS" in job.stdout
    assert max(map(len, job.stdout.splitlines())) <= 80


def test_explain_prints_the_manuals_page(run):
    rules = [line.split()[0] for line in run([MPIGUARD, "explain"]).stdout.splitlines()]
    pages = {page.stem: page.read_text() for page in ROOT.glob("docs/rules/[a-z]*.md")}
    assert pages and set(pages) <= set(rules)
    assert run([MPIGUARD, "explain", *pages]).stdout == "".join(pages.values())
    job = run([MPIGUARD, "explain", "dedlock"])
    assert job.status == 125 and "did you mean 'deadlock'" in job.stderr


def test_the_manual_has_the_current_options(run):
    table = run([MPIGUARD, "list-options", "markdown"]).stdout
    assert "--level" in table
    assert table in (ROOT / "docs/options.md").read_text(), "run scripts/update-docs"


@pytest.mark.parametrize("words, offered", [
    ("--fail", "--fail-on="), ("--fail-on = w", "warning"), ("explain rma-r", "rma-race"),
    ("--disable = stall,trunc", "stall,truncation")])
def test_bash_completion(run, words, offered):
    script = (f". {ROOT}/packaging/completion.bash; COMP_WORDS=({MPIGUARD} {words}); "
              'COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _mpiguard; echo "${COMPREPLY[@]}"')
    assert run(["bash", "-c", script]).stdout.split() == [offered]
