/* A general call's arguments, by their ids. */
#include "state/descriptors.h"

#include "report/rank.h"

int general_index(const struct general *general, enum argument id)
{
    const struct function *function = general->call.function;
    for (unsigned index = 0; index < function->parameter_count; index++)
        if (function->parameters[index].id == id)
            return (int)index;
    return -1;
}

static union word argument(const struct general *general, enum argument id)
{
    int index = general_index(general, id);
    if (index >= 0)
        return general->arguments[index];
    rank_note_unchecked(RULES_ALL, general->call.function->name,
                        "mpiguard asked for an argument that it does not have");
    return (union word){0};
}

int64_t general_integer(const struct general *general, enum argument id)
{
    return argument(general, id).integer;
}

handle_value general_handle(const struct general *general, enum argument id)
{
    return argument(general, id).handle;
}

void *general_pointer(const struct general *general, enum argument id)
{
    return argument(general, id).pointer;
}

struct integers general_integers(const struct general *general, enum argument id)
{
    void *values = general_pointer(general, id);
    if (!values)
        return (struct integers){0};
    const struct parameter *parameters = general->call.function->parameters;
    return (struct integers){values, parameters[general_index(general, id)].pointee_size};
}
