"""Writes the entries for the Fortran bindings. Each checks what only it can see, and jumps on."""

from prototypes import Parameter, Prototype
from table import Argument, Row, length_index, makes_request


def argument_count(prototype: Prototype, row: Row) -> int:
    """Of the form in mpif.h, with ierror; 0 if there is no such form."""
    if ({"no_error_code", "untabled"} & set(row.flags) or prototype.is_variadic
            or not prototype.name.startswith("MPI_") or prototype.name.endswith("_c")):
        return 0
    has_command_line = any(argument.name == "argc" for argument in row.arguments)
    return len(row.arguments) - 2 * has_command_line + 1


def is_copied(parameter: Parameter, argument: Argument) -> bool:
    """Whether it is an array in Fortran, of which a binding may pass a copy to C."""
    is_handles = parameter.base in ("MPI_Request", "MPI_Datatype") and bool(argument.length)
    return is_handles or (parameter.base == "MPI_Status" and argument.name.endswith(
        ("status", "statuses")))


def symbols_of(prototype: Prototype, row: Row) -> list[str]:
    """In mpi_f08 the compiler checks all but the lengths of arrays. Its sends and receives are
    entered only to note the variable that takes the request."""
    endings = ["_"]
    if row.descriptor == "completion" and any(argument.length for argument in row.arguments):
        endings += ["_f08_"]
    elif row.descriptor == "transfer" and makes_request(prototype):
        endings += ["_f08_", "_f08ts_"]
    return [prototype.name.lower() + ending for ending in endings if argument_count(prototype, row)]


def write_entry(number: int, symbol: str, function: int, prototype: Prototype,
                row: Row) -> tuple[str, int]:
    """Its text, and how many words it takes."""
    # The lengths of strings follow the last argument.
    strings = sum(parameter.base == "char" for parameter in prototype.parameters)
    strings -= any(argument.name == "argc" for argument in row.arguments)
    names = [f"a{index}" for index in range(argument_count(prototype, row) + strings)]
    tests = ["fortran_site_is_known(caller)"]
    for index, (parameter, argument) in enumerate(zip(prototype.parameters, row.arguments)):
        if is_copied(parameter, argument):
            size = "sizeof(MPI_Status)" if parameter.base == "MPI_Status" else "sizeof(int)"
            length = f"*(int *)a{length_index(row, argument)}" if argument.length else "1"
            tests.append(f"pointer_is_known(caller, frame, {index}, a{index}, "
                         f"(int64_t){size} * {length})")
    passed = ", ".join(names)
    notes = ["    fortran_requests = "
             f"(struct fortran_requests){{&functions[{function}], a{index}}};\n"
             for index, parameter in enumerate(prototype.parameters)
             if parameter.base == "MPI_Request" and parameter.depth]
    return (f"FORTRAN_ENTRY check_{symbol}({', '.join('void *' + name for name in names)}) {{\n"
            "    const void *caller = __builtin_return_address(0);\n"
            "    const void *frame = THIS_FRAME;\n"
            f"    fortran_caller = (struct fortran_caller){{&functions[{function}], caller}};\n"
            f"{''.join(notes)}"
            f"    if (LIKELY({' && '.join(tests)}) ||\n"
            f"        fortran_check(&fortran_checks[{number}], caller, frame, {passed}))\n"
            f"        ((void (*)({', '.join(['void *'] * len(names))}))"
            f"fortran_checks[{number}].next)({passed});\n"
            "}"), len(names)


def write_checks(functions: list[tuple[Prototype, Row]]) -> list[str]:
    entries = sorted((symbol, index) for index, function in enumerate(functions)
                     for symbol in symbols_of(*function))
    lines, rows = [], []
    for number, (symbol, index) in enumerate(entries):
        text, word_count = write_entry(number, symbol, index, *functions[index])
        lines.append(text)
        rows.append(f'{{"{symbol}", check_{symbol}, NULL, &functions[{index}], {word_count}}},')
    return [*lines, "struct fortran_check fortran_checks[] = {", *rows, "{0}};"]
