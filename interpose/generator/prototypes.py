"""Reads the function prototypes out of a preprocessed mpi.h."""

import re
from dataclasses import dataclass
from pathlib import Path

ATTRIBUTE = re.compile(r"__attribute__ ?\(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\)")
PROTOTYPE = re.compile(r"(?:extern )?(?!typedef)(\w+) P(MPIX?_\w+) ?\((.*)\)")
PARAMETER = re.compile(r"(.*?[ *])(\w+) ?((?:\[\w*\])*)")


@dataclass(frozen=True)
class Parameter:
    type: str
    name: str
    dimensions: str

    @property
    def base(self) -> str:
        """The type without const, stars or brackets."""
        return re.sub(r"\bconst\b|\*", "", self.type).strip()

    @property
    def depth(self) -> int:
        return self.type.count("*") + self.dimensions.count("[")

    @property
    def is_callback(self) -> bool:
        return re.search(r"_(function(_c)?|fn)$", self.base) is not None

    def declare(self, name: str) -> str:
        return f"{self.type} {name}{self.dimensions}"


@dataclass(frozen=True)
class Prototype:
    name: str
    result: str
    parameters: list[Parameter]
    is_variadic: bool


def parse_parameter(text: str) -> Parameter:
    match = PARAMETER.fullmatch(text)
    if match is None:
        return Parameter(text, "unnamed", "")
    return Parameter(match[1].strip(), match[2], match[3])


def parse_prototypes(source: str) -> list[Prototype]:
    """Every function that has a profiling form, sorted by name."""
    found = {}
    for statement in re.split(r"[;}]", ATTRIBUTE.sub("", source)):
        match = PROTOTYPE.fullmatch(" ".join(statement.split()))
        if match:
            texts = [text.strip() for text in match[3].split(",")]
            parameters = [parse_parameter(t) for t in texts if t not in ("void", "...", "")]
            found[match[2]] = Prototype(match[2], match[1], parameters, "..." in texts)
    return [found[name] for name in sorted(found)]


def read_prototypes(path: Path) -> list[Prototype]:
    return parse_prototypes(path.read_text())
