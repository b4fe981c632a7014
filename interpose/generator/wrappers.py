"""Writes the wrappers. Each fills a descriptor, and runs that descriptor's flow around the call."""

from metadata import HANDLE_TYPES, function_id
from prototypes import Parameter, Prototype
from table import Row, fixed_length, length_index

STEPS = ("check", "prepare", "record")
INTEGER_ARRAYS = ("counts", "displacements", "position")
# A flow may put its own storage in these fields, where the program ignores the result.
REPLACEABLE_FIELDS = ("status", "statuses")
# The registers that may hold more arguments of a variadic function.
VARIADIC_WORDS = [Parameter("void *", "", "")] * 5
# By send mode and receive mode.
PLAIN_TRANSFERS: dict[tuple[str | None, str | None], str] = {
    ("SEND_STANDARD", None): "send", ("SEND_SYNCHRONOUS", None): "send",
    ("SEND_READY", None): "send", (None, "RECEIVE_POSTED"): "receive"}


def general_field(index: int, parameter: Parameter) -> str:
    if parameter.depth or parameter.is_callback:
        return f".arguments[{index}].pointer = (void *)a{index}"
    if parameter.base in HANDLE_TYPES:
        return f".arguments[{index}].handle = HANDLE_VALUE(a{index})"
    return f".arguments[{index}].integer = (int64_t)a{index}"


def typed_field(index: int, parameter: Parameter, field: str) -> str:
    if field.rpartition(".")[2] in INTEGER_ARRAYS:
        return f".{field} = (struct integers){{a{index}, sizeof *a{index}}}"
    return f".{field} = {'(void *)' if parameter.depth else ''}a{index}"


def descriptor_fields(number: int, prototype: Prototype, row: Row) -> list[str]:
    fields = [f".call.function = &functions[{number}]", ".call.return_address = caller",
              ".call.frame = frame"]
    fields += [f".{name} = {value}" for name, value in row.settings.items()
               if name not in (*STEPS, "flow")]
    for index, (parameter, argument) in enumerate(zip(prototype.parameters, row.arguments)):
        if row.descriptor != "general":
            fields += [typed_field(index, parameter, field) for field in argument.fields]
        else:
            fields.append(general_field(index, parameter))
            if argument.fields == ["call.request_handle"]:
                fields.append(f".call.request_handle = a{index}")
    return fields


def forwarded(prototype: Prototype, row: Row, names: list[str]) -> str:
    values = list(names)
    for index, (parameter, argument) in enumerate(zip(prototype.parameters, row.arguments)):
        if parameter.is_callback:
            values[index] = f"callback_wrap(a{index})"
        elif row.descriptor != "general" and argument.fields[0] in REPLACEABLE_FIELDS:
            values[index] = f"described.{argument.fields[0]}"
    return ", ".join(values)


def pointer_tests(prototype: Prototype, row: Row) -> list[str]:
    """Whether each pointer is known to be good, which spares a frequent call its check."""
    tests = []
    for index, (parameter, argument) in enumerate(zip(prototype.parameters, row.arguments)):
        start = f"caller, frame, {index}, a{index}"
        if fixed_length(row, parameter, argument):
            tests.append("false" if parameter.base == "char" else
                         f"pointer_to_one_is_known({start}, sizeof *a{index})")
        elif argument.length:
            tests.append(f"pointer_is_known({start}, "
                         f"(int64_t)sizeof *a{index} * a{length_index(row, argument)})")
    return tests


def flow_of(row: Row) -> str:
    """The commonest calls have shorter flows of their own."""
    modes = row.settings.get("send_mode"), row.settings.get("receive_mode")
    if row.descriptor != "transfer" or "persistent" in row.flags or modes not in PLAIN_TRANSFERS:
        is_blocking = not {"nonblocking", "persistent"} & set(row.flags)
        return row.settings.get("flow", row.descriptor) if is_blocking else row.descriptor
    return f"plain_{'i' * ('nonblocking' in row.flags)}{PLAIN_TRANSFERS[modes]}"


def write_beginning(number: int, prototype: Prototype, row: Row) -> list[str]:
    flow, tests = flow_of(row), pointer_tests(prototype, row)
    fields = descriptor_fields(number, prototype, row)
    fill = " ".join(["clear_unrolled(&described, sizeof described);",
                     *(f"described{field};" for field in fields)])
    is_known = "false" if tests and flow == "general" else " && ".join(tests) or "true"
    start = [f"struct {row.descriptor} described;", f"bool knows_pointers = {is_known};"]
    begin = ["if (UNLIKELY(!knows_pointers)) pointers_check(&described.call);",
             f"{flow}_begin(&described);"]
    if not flow.startswith("plain_"):
        return [*start, fill, *begin]
    fill += " described.call.stack = draft.call.stack;"
    return [*start,
            f"struct {row.descriptor} draft = {{.call.thread = this_thread, {', '.join(fields)}}};",
            "if (LIKELY(knows_pointers && call_is_routine(draft.call.thread) && "
            f"{flow}_is_planned(&draft))) {{",
            fill, "described.call.thread = draft.call.thread;",
            f"{flow}_begin_planned(&described, &draft);", "} else {", fill, *begin, "}"]


def write_wrapper(number: int, prototype: Prototype, row: Row) -> list[str]:
    name, result, flow = prototype.name, prototype.result, flow_of(row)
    parameters = prototype.parameters + VARIADIC_WORDS * prototype.is_variadic
    names = [f"a{index}" for index in range(len(parameters))]
    declared = [parameter.declare(a) for parameter, a in zip(parameters, names)]
    signature, passed = ", ".join(declared) or "void", ", ".join(names)
    context = [f"__typeof__(P{name}) *next", "const void *caller", "const void *frame"]
    real_call = f"next({forwarded(prototype, row, names)})"
    own_call = f"((__typeof__(P{name}) *)library_functions[{number}])({passed})"
    if "no_error_code" in row.flags:
        action, value = f"{result} value = {real_call};", "value"
    else:
        real_call, own_call = (f"result_with_handled_error({c})" for c in (real_call, own_call))
        action = f"if (!described.call.is_answered) described.call.result = {real_call};"
        value = "described.call.result"
    placement = ("COLD" if flow == "general" else
                 "ALWAYS_INLINE" if flow.startswith("plain_") else "NOINLINE")
    lines = [f"static {placement} {result}",
             f"checked_{name}({', '.join(declared + context)})",
             "{",
             f"    if (call_is_nested(frame)) return next({passed});",
             *(f"    {line}" for line in write_beginning(number, prototype, row)),
             f"    {action}",
             f"    {flow}_end(&described);",
             f"    return {value};",
             "}"]
    for form, symbol in enumerate((name, "P" + name)):
        following = f"next_functions[{number}][{form}]"
        entry = ", ".join([*names, following, "CALLER_AND_FRAME"])
        bypass = (f"if (conversion_is_unchecked(__builtin_return_address(0))) "
                  f"return ((__typeof__(P{name}) *){following})({passed}); "
                  if "conversion" in row.flags else "")
        lines.append(f"static {result} enter_{symbol}({signature}) "
                     f"{{ {bypass}return checked_{name}({entry}); }}")
    if not prototype.is_variadic:  # The name is in brackets because some are macros too.
        lines.append(f"{result} (P{name})({signature}) {{ return {own_call}; }}")
    return lines


def write_declarations(prototypes: list[Prototype]) -> list[str]:
    return [f"{prototype.result} P{prototype.name}("
            f"{', '.join(p.declare('') for p in prototype.parameters) or 'void'});"
            for prototype in prototypes]


def write_wrappers(functions: list[tuple[Prototype, Row]]) -> list[str]:
    lines = [f"_Atomic(void *) next_functions[{len(functions)}][2];",
             f"void *library_functions[{len(functions)}];"]
    for number, function in enumerate(functions):
        lines += write_wrapper(number, *function)
    return [*lines, "void *const wrappers[][2] = {",
            *(f"{{enter_{prototype.name}, enter_P{prototype.name}}},"
              for prototype, _ in functions),
            "};"]


def declare_steps(rows: dict[str, Row]) -> list[str]:
    names = {row.settings[step] for row in rows.values() for step in STEPS if step in row.settings}
    return ["#pragma once", "struct general;",
            *(f"void {name}(struct general *general);" for name in sorted(names))]


def write_steps(rows: dict[str, Row]) -> list[str]:
    steps = {f"[{function_id(name)}].{step} = {row.settings[step]},"
             for name, row in rows.items() for step in STEPS if step in row.settings}
    return ["const struct general_steps general_steps[FN_COUNT] = {", *sorted(steps), "};"]


def write_fortran_wrappers(symbols: list[tuple[str, str]], functions: list[str]) -> list[str]:
    symbols = [(symbol, name) for symbol, name in symbols if name in functions]
    return [*(f"FORTRAN_WRAPPER({symbol}, {number})" for number, (symbol, _) in enumerate(symbols)),
            "struct fortran_entry fortran_entries[] = {",
            *(f'{{"{symbol}", enter_{symbol}, NULL, &functions[{functions.index(name)}]}},'
              for symbol, name in symbols),
            "{0}};"]
