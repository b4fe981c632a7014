"""Adds the functions that a library may have although the back end's mpi.h lacks them."""

import re
from dataclasses import replace
from pathlib import Path

from prototypes import Parameter, Prototype, parse_prototypes, read_prototypes
from table import Row, fit_row, read_list, read_rows

# The parameters, by their names in the tables, that a large-count form has in 64 bits.
LARGE_PARAMETER = re.compile(r"\w*counts?|\w?displs|(in|out)?size|position|disp_unit|stride|"
                             r"blocklength|array_of_(blocklengths|displacements|starts|"
                             r"sizes|subsizes|gsizes)")


def persistent_form(name: str, known: dict[str, Prototype]) -> Prototype:
    nonblocking = known["MPI_I" + name.removesuffix("_init").lower()]
    *parameters, request = nonblocking.parameters
    return replace(nonblocking, name="MPI_" + name,
                   parameters=[*parameters, Parameter("MPI_Info", "info", ""), request])


def large_count_form(small: Prototype, rows: dict[str, Row]) -> Prototype:
    parameters = []
    for parameter, argument in zip(small.parameters, fit_row(small, rows).arguments):
        counts_ranks = (small.name, argument.name) == ("MPI_Type_create_darray", "size")
        is_large = LARGE_PARAMETER.fullmatch(argument.name) and not counts_ranks
        if is_large and parameter.base == "int":
            parameter = replace(parameter, type=parameter.type.replace("int", "MPI_Count"))
        parameters.append(parameter)
    return replace(small, name=small.name + "_c", parameters=parameters)


def missing_prototypes(tables: Path, declared: list[Prototype]) -> list[Prototype]:
    rows = read_rows(tables)
    known = {prototype.name: prototype for prototype in declared}
    for prototype in parse_prototypes(read_list(tables / "newer.list")):
        known.setdefault(prototype.name, prototype)
    for name, row in rows.items():
        if row.descriptor == "collective" and name.endswith("_init"):
            known.setdefault("MPI_" + name, persistent_form(name, known))
    for name in read_list(tables / "large_counts.list").split():
        if small := known.get("MPI_" + name):  # A library may be built without MPI-IO.
            known.setdefault(f"MPI_{name}_c", large_count_form(small, rows))
    return list(known.values())[len(declared):]


def all_prototypes(tables: Path, header: Path) -> list[Prototype]:
    """Every function that the back end for this header wraps, sorted by name."""
    declared = read_prototypes(header)
    return sorted(declared + missing_prototypes(tables, declared), key=lambda p: p.name)
