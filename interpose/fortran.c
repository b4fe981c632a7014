/* The Fortran bindings that do their work without calling the C function. */
#include "interpose/wrapper.h"

#include <string.h>

void *fortran_wrap(const char *symbol, void *next)
{
    for (struct fortran_entry *entry = fortran_entries; entry->symbol; entry++) {
        if (strcmp(entry->symbol, symbol) == 0) {
            entry->next = next;
            return entry->wrapper;
        }
    }
    return next;
}

/* An integer, or a handle of any of the three bindings, as C would have passed it. */
static handle_value in_c(enum object_kind kind, const void *argument)
{
    int value = *(const int *)argument;
    switch (lifecycle_mpi_is_usable() ? kind : OBJECT_NONE) {
    case OBJECT_COMM: /* NOLINT(bugprone-branch-clone): alike in MPICH only */
        return HANDLE_VALUE(ABI_FROM_FORTRAN(Comm, value));
    case OBJECT_DATATYPE:
        return HANDLE_VALUE(ABI_FROM_FORTRAN(Type, value));
    case OBJECT_WIN:
        return HANDLE_VALUE(ABI_FROM_FORTRAN(Win, value));
    case OBJECT_ERRHANDLER:
        return HANDLE_VALUE(ABI_FROM_FORTRAN(Errhandler, value));
    default:
        return HANDLE_VALUE(value);
    }
}

static void call_next(const struct fortran_entry *entry, void **arguments)
{
    entry->next(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4]);
}

void fortran_forward(const struct fortran_entry *entry, void **arguments, const void *caller,
                     const void *frame)
{
    if (call_is_nested(frame)) {
        call_next(entry, arguments);
        return;
    }
    const struct function *function = entry->function;
    struct general general = {
        .call = {.function = function, .return_address = caller, .frame = frame}};
    handle_value made = 0;
    for (unsigned index = 0; index < function->parameter_count; index++) {
        const struct parameter *parameter = &function->parameters[index];
        if (!parameter->is_pointer)
            general.arguments[index].handle = in_c(parameter->kind, arguments[index]);
        else
            general.arguments[index].pointer = parameter->kind ? &made : arguments[index];
        if (parameter->is_callback)
            arguments[index] = callback_wrap(arguments[index]);
    }

    /* mpi_f08 lets the program leave out ierror. */
    int own_error, **error = (int **)&arguments[function->parameter_count];
    if (!*error)
        *error = &own_error;
    general_begin(&general);
    call_next(entry, arguments);
    general.call.result = **error;
    for (unsigned index = 0; index < function->parameter_count; index++) {
        enum object_kind kind = function->parameters[index].kind;
        if (general.arguments[index].pointer == &made && general.call.result == MPI_SUCCESS)
            kind_store(kind, &made, in_c(kind, arguments[index]));
    }
    general_end(&general);
}
