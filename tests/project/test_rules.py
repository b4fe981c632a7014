"""Every rule has a page, and a test that expects it."""
import re

import pytest

from support import case
from support.paths import CASES, ROOT

ROWS = re.findall(r'(?m)^RULE\(\w+, "(.*?)", (\w+), (\w+),\s+"(.*?)"',
                  (ROOT / "report/rules.inc").read_text())
RULES = [name for name, *_ in ROWS]
INDEX = ROOT / "docs/rules/README.md"
PAGES = sorted(set(ROOT.glob("docs/rules/*.md")) - {INDEX})


@pytest.fixture(scope="module")
def expected_rules():
    return {rule for path in CASES.glob("*/**/*") if path.suffix in case.SUFFIXES
            for directive in case.read_directives(path) if directive.key.startswith("expect")
            for rule in directive.value.split()[0].split("|")}


def test_every_rule_has_a_page_and_every_page_a_rule():
    assert sorted(page.stem for page in PAGES) == sorted(RULES)


def test_the_index_is_current():
    rows = [f"| [{name}]({name}.md) | {severity.lower()} | {summary}"
            f"{'' if initially == 'ON' else ' (off by default)'} |"
            for name, severity, initially, summary in ROWS]
    assert re.findall(r"(?m)^\| \[.*", INDEX.read_text()) == rows, "run scripts/update-docs"


def test_every_page_has_its_parts():
    for page in PAGES:
        headings = re.findall(r"(?m)^#+ .*", page.read_text())
        assert headings[0] == f"# {page.stem}"
        assert {"## Wrong", "## Right", "## Limits"} <= set(headings), page


def test_every_rule_is_found_by_a_test(expected_rules):
    """A case or a marked test fails unless the built product reports the rule."""
    marked = {rule for path in ROOT.glob("tests/*/test_*.py")
              for rule in re.findall(r'(?m)^@pytest.mark.finds\("(.*)"\)', path.read_text())}
    assert RULES
    assert set(RULES) - expected_rules - marked == set()


def test_cases_expect_only_rules_that_exist(expected_rules):
    assert expected_rules - set(RULES) == set()
