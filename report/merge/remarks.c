/* The sentences that a report has beside its findings: notes, and gaps. */
#include "report/merge/merge.h"

static void add_remark(struct merge *merge, bool is_gap, const char *format, va_list arguments)
{
    json_t *remark = exit_if_null(json_text_format(format, arguments));
    if (!json_object_get(merge->remarks_seen, json_string_value(remark)))
        json_array_append(merge->remarks, remark);
    if (!merge_is_gap(merge, remark)) {
        json_object_set_new(merge->remarks_seen, json_string_value(remark), json_boolean(is_gap));
        if (is_gap)
            json_array_append(merge->gaps, remark);
    }
    json_decref(remark);
}

void merge_remark(struct merge *merge, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_remark(merge, false, format, arguments);
    va_end(arguments);
}

void merge_gap(struct merge *merge, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_remark(merge, true, format, arguments);
    va_end(arguments);
}

bool merge_is_gap(const struct merge *merge, const json_t *remark)
{
    return json_is_true(json_object_get(merge->remarks_seen, json_string_value(remark)));
}
