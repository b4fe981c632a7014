"""Writes what the checks read of each function: functions[], and the ids in ids.h."""

from fortran import argument_count, is_copied
from prototypes import Parameter, Prototype
from table import Argument, Row, fixed_length, length_index, stem

SUBJECTS = {"Comm": "COMM", "Attr": "COMM", "Keyval": "COMM", "Errhandler": "COMM",
            "Type": "DATATYPE", "Win": "WIN", "File": "FILE", "Session": "SESSION"}
HANDLE_TYPES = {f"MPI_{name}": name.upper() for name in
                "Comm Group Datatype Op Request Message Win File Info Errhandler Session".split()}


def function_id(name: str) -> str:
    """The id of a row's name, which may carry a prefix or the large-count suffix."""
    return "FN_" + stem(name if name.startswith(("MPI_", "MPIX_")) else "MPI_" + name)


def argument_names(rows: dict[str, Row]) -> list[str]:
    """Those of general calls. The other descriptors have fields."""
    return sorted({argument.name for row in rows.values() if row.descriptor == "general"
                   for argument in row.arguments})


def write_ids(rows: dict[str, Row]) -> list[str]:
    """They are the same for every ABI."""
    return ["#pragma once", "enum function_id {", "FN_NONE,",
            *(f"{name}," for name in sorted(set(map(function_id, rows)))), "FN_COUNT };",
            "enum argument {", "ARG_NONE,",
            *(f"ARG_{name}," for name in argument_names(rows)), "};"]


def item_size(parameter: Parameter) -> str:
    is_untyped = parameter.base == "void" and parameter.depth == 1
    if not parameter.depth or parameter.is_callback or is_untyped:
        return "0"
    row_length = parameter.dimensions.partition("]")[2]
    is_pointer = parameter.depth > 1 and not row_length
    return "sizeof(void *)" if is_pointer else f"sizeof({parameter.base}{row_length})"


def describe_parameter(row: Row, index: int, parameter: Parameter, argument: Argument) -> str:
    member = f"arguments[{index}]" if row.descriptor == "general" else argument.fields[0]
    kind = "KEYVAL" if "keyval" in argument.roles else HANDLE_TYPES.get(parameter.base, "NONE")
    roles = [f"ROLE_{role.upper()}" for role in argument.roles if role != "keyval"]
    length = fixed_length(row, parameter, argument)
    is_sized = parameter.depth == 1 and parameter.base != "void" and not parameter.is_callback
    has_id = row.descriptor == "general" and "untabled" not in row.flags
    fields = {
        "name": f'"{argument.name}"',
        "id": f"ARG_{argument.name}" if has_id else "ARG_NONE",
        "offset": f"offsetof(struct {row.descriptor}, {member})",
        "roles": " | ".join(roles) or "0",
        "kind": f"OBJECT_{kind}",
        "pointee_size": f"sizeof({parameter.base})" if is_sized else "0",
        "is_pointer": int(parameter.depth > 0 or parameter.is_callback),
        "is_const": int("const" in parameter.type.split()),
        "is_array": int(bool(parameter.dimensions or argument.length)),
        "is_callback": int(parameter.is_callback),
        "length_index": length_index(row, argument),
        "is_in_fortran": int(is_copied(parameter, argument)),
        "item_size": item_size(parameter),
        "length": length or "0",
        "length_name": f'"{length}"' if length.startswith("MPI_") else "NULL",
    }
    return "{" + ", ".join(f".{name} = {value}" for name, value in fields.items()) + "}"


def describe_function(prototype: Prototype, row: Row) -> str:
    row_name = "MPI_" + stem(prototype.name)
    parameters = [describe_parameter(row, index, *pair)
                  for index, pair in enumerate(zip(prototype.parameters, row.arguments))]
    fields = {
        "name": f'"{prototype.name}"',
        "row_name": f'"{row_name}"',
        "id": "FN_NONE" if "untabled" in row.flags else function_id(row_name),
        "subject": "OBJECT_" + SUBJECTS.get(row_name.split("_")[1], "NONE"),
        "descriptor": f"DESCRIPTOR_{row.descriptor.upper()}",
        "flags": " | ".join(f"FUNCTION_{flag.upper()}" for flag in row.flags) or "0",
        "parameter_count": str(len(parameters)),
        "fortran_count": str(argument_count(prototype, row)),
    }
    if "is_split_begin" in row.settings:
        fields["split_end"] = function_id(row_name.replace("_begin", "_end"))
    if parameters:
        fields["parameters"] = "(const struct parameter[]){\n" + ",\n".join(parameters) + "}"
    return "{" + ", ".join(f".{name} = {value}" for name, value in fields.items()) + "},"


def write_metadata(functions: list[tuple[Prototype, Row]], arguments: list[str]) -> list[str]:
    return ["const char *const argument_names[] = {",
            *(f'[ARG_{name}] = "{name}",' for name in arguments), "};",
            "const struct function functions[] = {",
            *(describe_function(*function) for function in functions),
            "};",
            "const unsigned function_count = LENGTH_OF(functions);"]
