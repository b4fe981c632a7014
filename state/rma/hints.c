#include "state/rma/rma_window.h"

#include <ctype.h>
#include <string.h>

enum { VALUE_SIZE = 64 };

/* In lower case, and without spaces. */
static bool read_value(MPI_Info info, const char *key, char value[static VALUE_SIZE])
{
    int is_present = 0;
    if (PMPI_Info_get(info, key, VALUE_SIZE - 1, value, &is_present) != MPI_SUCCESS || !is_present)
        return false;
    char *end = value;
    for (const char *at = value; *at; at++)
        if (!isspace((unsigned char)*at))
            *end++ = (char)tolower((unsigned char)*at);
    *end = '\0';
    return true;
}

/* A value that means nothing leaves the default, as it does in the libraries. */
static unsigned parse_ordering(const char *value)
{
    unsigned ordering = (strstr(value, "rar") ? ORDER_READ_AFTER_READ : 0) |
                        (strstr(value, "raw") ? ORDER_READ_AFTER_WRITE : 0) |
                        (strstr(value, "war") ? ORDER_WRITE_AFTER_READ : 0) |
                        (strstr(value, "waw") ? ORDER_WRITE_AFTER_WRITE : 0);
    return ordering || strcmp(value, "none") == 0 ? ordering : ORDER_ALL;
}

void window_hints_read(MPI_Info info, struct window_hints *hints)
{
    char value[VALUE_SIZE];
    if (info == MPI_INFO_NULL)
        return;
    if (read_value(info, "no_locks", value))
        hints->no_locks = strcmp(value, "true") == 0;
    if (read_value(info, "accumulate_ordering", value))
        hints->ordering = parse_ordering(value);
    if (read_value(info, "accumulate_ops", value))
        hints->ops = strcmp(value, "same_op") == 0         ? OPS_SAME
                     : strcmp(value, "same_op_no_op") == 0 ? OPS_SAME_OR_NO_OP
                                                           : OPS_ANY;
}
