#include "interpose/fortran.h"

#include "checks/memory/fortran.h"
#include "interpose/wrapper.h"

#include <stdarg.h>
#include <string.h>

enum { WORDS_MAX = 16 };

_Atomic(const void *) fortran_sites[1 << FORTRAN_SITE_BITS];

void *fortran_wrap(const char *symbol, void *next)
{
    /* Any other function of that name, such as a serial stub, may take other arguments. */
    bool is_binding = bindings_contain(next);
    for (struct fortran_entry *entry = fortran_entries; entry->symbol; entry++) {
        if (strcmp(entry->symbol, symbol) == 0) {
            entry->next = next;
            next = entry->wrapper;
        }
    }
    for (struct fortran_check *check = fortran_checks; is_binding && check->symbol; check++) {
        if (strcmp(check->symbol, symbol) == 0) {
            check->next = next;
            return check->entry;
        }
    }
    return next;
}

/* Without ierror, the lengths of the strings have come one place early. */
static void call_with_ierror(const struct fortran_check *check, void **words)
{
    typedef void *word;
    static _Thread_local int ierror;
    unsigned place = check->function->fortran_count - 1;
    memmove(words + place + 1, words + place, (check->word_count - place - 1) * sizeof *words);
    words[place] = &ierror;
    ((void (*)(word, word, word, word, word, word, word, word, word, word, word, word, word, word,
               word, word))check->next)(words[0], words[1], words[2], words[3], words[4], words[5],
                                        words[6], words[7], words[8], words[9], words[10],
                                        words[11], words[12], words[13], words[14], words[15]);
}

bool fortran_check(const struct fortran_check *check, const void *caller, const void *frame, ...)
{
    if (call_is_nested(frame))
        return true;
    void *words[WORDS_MAX] = {0};
    va_list arguments;
    va_start(arguments, frame);
    for (unsigned index = 0; index < check->word_count; index++)
        words[index] = va_arg(arguments, void *);
    va_end(arguments);

    struct call call = {check->function, this_thread, .return_address = caller, .frame = frame};
    POKE(call.thread->is_inside_mpi, true);
    bool has_ierror =
        fortran_site_is_known(caller) || strstr(check->symbol, "_f08") ||
        bindings_contain(caller) ||
        fortran_check_ierror(&call, check->symbol, words[call.function->fortran_count - 1]);
    if (has_ierror) {
        POKE(*fortran_site(caller), caller);
        fortran_check_arrays(&call, words);
    }
    POKE(call.thread->is_inside_mpi, false);
    if (!has_ierror)
        call_with_ierror(check, words);
    return has_ierror;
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
