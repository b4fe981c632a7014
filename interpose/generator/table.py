"""Reads the function tables, whose syntax is in interpose/tables/README.md."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from prototypes import Parameter, Prototype


@dataclass
class Argument:
    name: str
    fields: list[str] = field(default_factory=list)
    roles: list[str] = field(default_factory=list)
    length: str = ""


@dataclass
class Row:
    descriptor: str
    flags: list[str]
    settings: dict[str, str]
    arguments: list[Argument]


def expand_buffer(match: re.Match[str]) -> str:
    address, count, *displacements, datatype = match[2].split()
    fields = {address: "address", count: "counts" if displacements else "count"}
    fields.update((name, "displacements") for name in displacements)
    fields[datatype] = "type_handles" if datatype.endswith("types") else "type_handle"
    return " ".join(f"{name}>{match[1]}.{member}" for name, member in fields.items())


def parse_argument(text: str) -> Argument:
    text, _, fields = text.partition(">")
    name, *roles = text.split(":")
    name, _, length = name.rstrip("]").partition("[")
    return Argument(name, (fields or name).split(","), roles, length)


def read_list(path: Path) -> str:
    """The file without its comments."""
    return re.sub(r"#.*", "", path.read_text())


def read_rows(folder: Path) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for path in sorted(folder.glob("*.txt")):
        descriptor = ""
        for line in read_list(path).replace("\n ", " ").splitlines():
            if line.startswith("["):
                descriptor = line.strip("[] ")
            elif line.strip():
                names, settings, parameters = line.split("|")
                parameters = re.sub(r"(\w+)\((.*?)\)", expand_buffer, parameters)
                row = Row(descriptor, [word for word in settings.split() if "=" not in word],
                          dict(re.findall(r"(\S+)=(\S+)", settings)),
                          [parse_argument(text) for text in parameters.split()])
                rows.update((name, row) for name in names.split())
    return rows


def read_fortran_names(folder: Path) -> list[tuple[str, str]]:
    """Each Fortran symbol that needs a wrapper of its own, with the C function it stands for."""
    names = read_list(folder / "fortran.list").split()
    return [(f"{prefix}_{name.lower()}{suffix}", f"MPI_{name}") for name in names
            for prefix in ("mpi", "pmpi") for suffix in ("_", "__", "_f08_")]


def stem(name: str) -> str:
    """The name without MPI_ or MPIX_, and without the large-count suffix."""
    return name.partition("_")[2].removesuffix("_c")


def find_row(prototype: Prototype, rows: dict[str, Row]) -> Row | None:
    name = prototype.name
    return rows.get(name) or rows.get(name.partition("_")[2]) or rows.get(stem(name))


def fixed_length(row: Row, parameter: Parameter, argument: Argument) -> str:
    """How many items a pointer needs, unless that differs from call to call."""
    if argument.length:
        return argument.length if argument.length.startswith("MPI_") else ""
    is_text = parameter.base == "char" and "const" in parameter.type.split()
    is_one = parameter.base != "char" and not parameter.dimensions
    is_own = "." not in argument.fields[0].removeprefix("call.") and "ignored" not in argument.roles
    is_known = (parameter.depth == 1 and parameter.base != "void" and not parameter.is_callback
                and is_own and "untabled" not in row.flags)
    return "1" if is_known and (is_text or is_one) else ""


def length_index(row: Row, argument: Argument) -> int:
    names = [other.name for other in row.arguments]
    is_variable = argument.length and not argument.length.startswith("MPI_")
    return names.index(argument.length) if is_variable else -1


def makes_request(prototype: Prototype) -> bool:
    last = prototype.parameters[-1:] or [Parameter("", "", "")]
    return last[0].type.replace(" ", "") == "MPI_Request*"


def fit_row(prototype: Prototype, rows: dict[str, Row]) -> Row:
    """The function's row, with exactly one argument for each of its parameters."""
    row = find_row(prototype, rows)
    if row is None:
        is_tool_call = prototype.name.startswith("MPI_T_")
        flags = ["any_time", "any_thread", "external"] if is_tool_call else []
        row = Row("general", [*flags, "untabled"], {},
                  [Argument(p.name, [p.name], ["ignored"]) for p in prototype.parameters])
    flags, arguments = list(row.flags), list(row.arguments)
    if row.descriptor != "completion" and makes_request(prototype):
        flags.append("persistent" if stem(prototype.name).endswith("_init") else "nonblocking")
        arguments = [a for a in arguments if a.name not in ("status", "request")]
        if len(arguments) + 2 == len(prototype.parameters):
            arguments.append(Argument("info", ["info"]))
        arguments[len(prototype.parameters) - 1:] = [Argument("request", ["call.request_handle"])]
    if len(arguments) != len(prototype.parameters):
        raise SystemExit(f"the row of {prototype.name} does not fit its prototype in mpi.h")
    if prototype.result != "int" or "conversion" in flags:
        flags.append("no_error_code")
    return Row(row.descriptor, flags, row.settings, arguments)
