import re

import pytest

from support.paths import MPIGUARD


def test_each_subcommand_has_a_help_of_its_own(run):
    listing = run([MPIGUARD, "--help"]).stdout.split("Subcommands")[1].split("\n\n")[0]
    names = re.findall(r"^  ([\w-]+)", listing, re.MULTILINE)
    assert {"report", "explain", "cc", "doctor"} <= set(names)
    for name in names:
        job = run([MPIGUARD, name, "--help"])
        assert job.status == 0 and job.stdout.startswith(f"Usage: mpiguard {name} ")
        assert max(map(len, job.stdout.splitlines())) <= 80 and "Exit status: " in job.stdout
        assert "--stall-timeout=" not in job.stdout


@pytest.mark.parametrize("words, has, lacks", [
    (["report", "logs", "-h"], "--sarif=FILE", "--doctor-seconds"),
    (["doctor", "--json=a", "--help"], "--doctor-seconds=", "--halt-on-error"),
    (["doctor", "--help"], "--log-dir=", "--record"),
    (["explain", "stall", "--help"], "mpiguard explain", "--json"),
    (["--", "echo", "--help"], "Usage: echo", "Usage: mpiguard")])
def test_help_may_follow_other_words_unless_those_are_a_command(run, words, has, lacks):
    stdout = run([MPIGUARD, *words]).stdout
    assert has in stdout and lacks not in stdout
