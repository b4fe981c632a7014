"""Writes docs/functions.md from the function tables and preprocessed copies of mpi.h.

usage: function_page.py HEADER...
"""

import re
import sys
from pathlib import Path

from metadata import HANDLE_TYPES
from newer import all_prototypes
from prototypes import Parameter, Prototype
from table import Argument, Row, fit_row, read_rows

TABLES = Path(__file__).resolve().parent.parent / "tables"

INTRODUCTION = """# MPI functions

This page lists every function that mpiguard intercepts, and what it checks in each. `_c` after a
name means that the large-count form is checked too. The page is generated from `interpose/tables/`.

Each call is checked for `use-before-init`, `use-after-finalize`, `thread-level` and `mpi-error`,
unless its line exempts it. An argument that a call ignores is never checked. The lines use these
words: "rank: `dest`", for example, means that `dest` must be a rank of the communicator.

| word | meaning | rules |
| --- | --- | --- |
| handle | live, and of the right kind | `invalid-handle`, `freed-handle` |
| committed | a live datatype that was committed | the same, and `uncommitted-datatype` |
| tracked | a new handle, which must be freed or completed | `handle-leak`, `pending-request` |
| buffer | memory that the call reads or writes | `invalid-buffer`, `buffer-*`, `uninit-payload` |
| not null, at least 0, rank, tag, ... | the value is allowed | `invalid-argument`, `nonportable` |
| collective | all ranks make the same call | `collective-mismatch`, `deadlock` |"""

SECTIONS = {
    "transfer": ("Point-to-point", "Messages are matched across ranks: `type-mismatch`, "
                 "`truncation`, `unreceived-message`, `ready-send`, `deadlock` and "
                 "`potential-deadlock`. A buffered send must fit the attached buffer."),
    "completion": ("Requests", "Each request must be in a state that allows the call: "
                   "`request-misuse`. Its buffers and its message are checked when it completes."),
    "collective": ("Collectives", "The communicator must be of a kind on which the call is "
                   "defined, `MPI_IN_PLACE` must be allowed there, and the operation must suit "
                   "the datatype: `invalid-reduction`."),
    "rma_access": ("One-sided accesses", "Also `rma-epoch`, `rma-bounds`, `rma-race`, "
                   "`type-mismatch` and `invalid-reduction`."),
    "window_sync": ("Window synchronisation", "Also `rma-epoch`."),
    "local_access": ("File accesses and packing", "The file's access mode and view must allow the "
                     "access, and packed data must fit."),
    "general": ("Constructors, destructors and queries", ""),
}

FIELD_CHECKS = {
    "address": "buffer", "packed_start": "buffer", "type_handle": "committed",
    "type_handles": "committed", "count": "at least 0", "counts": "at least 0",
    "partitions": "at least 0", "packed_size": "at least 0", "offset": "at least 0",
    "destination": "rank", "source": "rank", "root": "rank", "rank": "rank", "target_rank": "rank",
    "send_tag": "tag", "receive_tag": "tag", "assertion": "allowed", "lock_type": "allowed",
    "target_displacement": "in the window", "request_handle": "tracked",
}
ROLE_CHECKS = {"new": "tracked", "committed": "committed", "count": "at least 0",
               "positive": "at least 1", "rank": "rank", "tag": "tag", "keyval": "handle"}
COMMUNICATORS = {"on_intra": "an intracommunicator", "on_inter": "an intercommunicator",
                 "on_cart": "a Cartesian topology", "on_graph": "a graph topology",
                 "on_dist_graph": "a distributed graph topology"}
FLAG_NOTES = {"collective": "collective", "any_time": "allowed at any time",
              "any_time_with_sessions": "allowed at any time and on any thread since MPI-4",
              "any_thread": "allowed on any thread"}


def check_of(row: Row, parameter: Parameter, argument: Argument) -> str:
    """The word for what is checked of one parameter, or an empty string."""
    field = argument.fields[0].rpartition(".")[2]
    if field in FIELD_CHECKS and (row.descriptor != "general" or field == "request_handle"):
        return FIELD_CHECKS[field]
    if "ignored" in argument.roles:
        return ""
    for role, word in ROLE_CHECKS.items():
        if role in argument.roles:
            return word
    is_read = not parameter.depth or argument.length or {"free", "inout"} & set(argument.roles)
    if parameter.base in HANDLE_TYPES and (is_read or row.descriptor != "general"):
        return "handle"
    may_be_null = "optional" in argument.roles or field in ("status", "statuses") and (
        row.descriptor != "general")
    return "not null" if (parameter.depth or parameter.is_callback) and not may_be_null else ""


def describe(prototype: Prototype, row: Row, steps: dict[str, str]) -> str:
    names_by_word: dict[str, list[str]] = {}
    for parameter, argument in zip(prototype.parameters, row.arguments):
        names_by_word.setdefault(check_of(row, parameter, argument), []).append(argument.name)
    parts = [f"{word}: " + ", ".join(f"`{name}`" for name in names)
             for word, names in names_by_word.items() if word]
    parts += [note for flag, note in COMMUNICATORS.items() if flag in row.flags]
    if "check" in row.settings:
        parts.append(steps[row.settings["check"]])
    parts += [note for flag, note in FLAG_NOTES.items() if flag in row.flags]
    return "; ".join(parts) or "nothing more"


def write_page(headers: list[Path]) -> list[str]:
    rows = read_rows(TABLES)
    steps = dict(re.findall(r"^(\w+): (.*)", (TABLES / "checks.list").read_text(), re.MULTILINE))
    prototypes = {p.name: p for header in sorted(headers) for p in all_prototypes(TABLES, header)}
    lines: dict[str, list[str]] = {descriptor: [] for descriptor in SECTIONS}
    for name, prototype in sorted(prototypes.items()):
        if name.endswith("_c") and name.removesuffix("_c") in prototypes:
            continue
        row = fit_row(prototype, rows)
        title = f"`{name}`" + ", `_c`" * (name + "_c" in prototypes)
        lines[row.descriptor].append(f"| {title} | {describe(prototype, row, steps)} |")
    page = [INTRODUCTION]
    for descriptor, (heading, remark) in SECTIONS.items():
        page += ["", f"## {heading}", "", *([remark, ""] if remark else []),
                 "| function | what is checked |", "| --- | --- |", *lines[descriptor]]
    return page


if __name__ == "__main__":
    print("\n".join(write_page([Path(argument) for argument in sys.argv[1:]])))
