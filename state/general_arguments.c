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

const union word *general_argument(const struct general *general, enum argument id)
{
    static const union word zero;
    int index = general_index(general, id);
    if (index >= 0)
        return &general->arguments[index];
    rank_note_unchecked(RULES_ALL, general->call.function->name,
                        "mpiguard asked for an argument that it does not have");
    return &zero;
}

struct integers general_integers(const struct general *general, enum argument id)
{
    const union word *array = general_argument(general, id);
    if (!array->pointer)
        return (struct integers){0};
    return (struct integers){array->pointer, call_parameter(&general->call, array)->pointee_size};
}
