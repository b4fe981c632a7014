"""Reads the comments of a program in tests/cases. tests/README.md describes them."""
import itertools
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from support.mpi import LIBRARIES, NAMES, Mpi

SUFFIXES = (".c", ".cpp", ".f90", ".F90", ".py")
ALTERNATIVE_KEYS = ("ranks", "options", "flags", "compiler", "env")
STANDARDS = {"mpi4": range(40, 100), "before-mpi4.1": range(41), "before-mpi5": range(50)}
SETTING_KEYS = (*ALTERNATIVE_KEYS, "only", "needs", "instrumented", "timeout", "status", "stdout",
                "stderr", "scenarios", "twin", "skip")
FINDING_KEYS = ("expect", "expect-anywhere", "allow")
KEYS = (*SETTING_KEYS, *FINDING_KEYS, "related")

COMMENT = r"(?://|!|#) *"
HEAD = r"(?P<key>[a-z-]+)(?:\[(?P<tags>[^]]*)\])?(?:@(?P<mpi>!?\w+))?:"
DIRECTIVE = re.compile(COMMENT + HEAD + r'(?P<value>(?:"[^"]*"|(?! //| ! | # ).)*)')


@dataclass(frozen=True)
class Directive:
    key: str
    tags: tuple
    mpi: Optional[str]
    value: str
    lines: range  # of the statement that it is attached to


def _statements(code):
    """The ranges of line numbers that open parentheses join."""
    first = depth = 0
    for number, text in enumerate(code, 1):
        if depth <= 0:
            first, depth = number, 0
        text = re.sub(r'"(\\.|[^"\\])*"', "", text)
        depth += text.count("(") - text.count(")")
        if depth <= 0 and text.strip():
            yield range(first, number + 1)


def read_directives(path):
    lines = path.read_text().splitlines()
    marker = {".c": "//", ".cpp": "//", ".py": "#"}.get(path.suffix, "!")
    comment = re.compile(rf'((?:"(?:\\.|[^"\\])*"|[^"])*?){marker}.*')
    code = [match[1] if (match := comment.fullmatch(line)) else line for line in lines]
    statements = list(_statements(code))
    for number, line in enumerate(lines, 1):
        for match in DIRECTIVE.finditer(line, len(code[number - 1])):
            if match["key"] not in KEYS:
                looks_meant = match["tags"] or match["mpi"] or match["key"].startswith("expect")
                assert not looks_meant, f"{path}:{number}: unknown key {match['key']}"
                continue
            assert not match["mpi"] or match["mpi"].lstrip("!") in (*NAMES, *LIBRARIES), \
                f"{path}:{number}: unknown MPI {match['mpi']}"
            tags = tuple((match["tags"] or "").replace(",", " ").split())
            statement = next((s for s in statements if s.stop > number), range(0))
            yield Directive(match["key"], tags, match["mpi"], match["value"].strip(), statement)


@dataclass(frozen=True)
class Run:
    """One job: a scenario of a case or its twin, on one MPI, with one choice of alternatives."""
    path: Path
    mpi: Mpi
    scenario: str
    is_twin: bool
    directives: tuple
    choices: dict

    @property
    def name(self):
        varied = [re.sub(r"\s+", ",", value) or "default" for value in self.choices.values()]
        return "-".join(filter(None, [self.mpi.name, self.scenario, *varied,
                                      self.is_twin and "fixed"]))

    @property
    def arguments(self):
        return list(filter(None, [self.scenario, self.is_twin and "fixed"]))

    def all(self, *keys):
        return [directive for directive in self.directives if directive.key in keys]

    def setting(self, key, default=""):
        if key in self.choices:
            return self.choices[key]
        return _setting(self.directives, key, default)

    def words(self, key):
        return shlex.split(self.setting(key))


def _setting(directives, key, default=""):
    """The most specific line wins."""
    lines = [directive for directive in directives if directive.key == key]
    if not lines:
        return default
    return max(lines, key=lambda d: (bool(d.tags), d.mpi in LIBRARIES, bool(d.mpi))).value


def _scenarios(directives):
    names = []
    for directive in directives:
        if directive.key == "scenarios":
            names += directive.value.replace(",", " ").split()
        elif directive.key in ("expect", "expect-anywhere"):
            names += directive.tags or [""]
    return list(dict.fromkeys(names)) or [""]


def _applies(directive, mpi, scenario):
    if directive.mpi:
        is_named = directive.mpi.lstrip("!") in (mpi.name, mpi.library)
        if is_named == directive.mpi.startswith("!"):
            return False
    if directive.tags:
        return scenario in directive.tags
    return not scenario or directive.key in (*SETTING_KEYS, "allow")


def plan_runs(path, mpis):
    directives = list(read_directives(path))
    for mpi, scenario in itertools.product(mpis, _scenarios(directives)):
        own = tuple(d for d in directives if _applies(d, mpi, scenario))
        if _setting(own, "only", mpi.name) != mpi.name:
            continue
        if not all(mpi.standard in STANDARDS[need] for need in _setting(own, "needs").split()
                   if need in STANDARDS):
            continue
        if path.suffix == ".py" and not mpi.has_mpi4py():
            continue
        if path.suffix.lower() == ".f90" and mpi.library == "standard":
            continue  # that ABI has no Fortran bindings
        is_bad = any(d.key in ("expect", "expect-anywhere") for d in own)
        twins = (False, True) if is_bad and _setting(own, "twin") != "none" else (False,)
        varied = {key: [value.strip() for value in _setting(own, key).split("|")]
                  for key in ALTERNATIVE_KEYS if "|" in _setting(own, key)}
        for values, is_twin in itertools.product(itertools.product(*varied.values()), twins):
            yield Run(path, mpi, scenario, is_twin, own, dict(zip(varied, values)))
