"""Writes ids.h, by which the checks name functions and arguments. It is the same for every ABI."""

from table import Row, stem


def function_id(name: str) -> str:
    """The id of a row's name, which may carry a prefix or the large-count suffix."""
    return "FN_" + stem(name if name.startswith(("MPI_", "MPIX_")) else "MPI_" + name)


def argument_names(rows: dict[str, Row]) -> list[str]:
    """Those of general calls. The other descriptors have fields."""
    return sorted({argument.name for row in rows.values() if row.descriptor == "general"
                   for argument in row.arguments})


def write_ids(rows: dict[str, Row]) -> list[str]:
    return ["#pragma once", "enum function_id {", "FN_NONE,",
            *(f"{name}," for name in sorted(set(map(function_id, rows)))), "FN_COUNT };",
            "enum argument {", "ARG_NONE,",
            *(f"ARG_{name}," for name in argument_names(rows)), "};"]
