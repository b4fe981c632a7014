#include "report/record/site_text.h"

#include "base/files.h"
#include "base/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool site_next_frame(const char **next, struct site_frame *frame)
{
    const char *function = strchr(*next, '\n');
    if (!function)
        return false;
    *next = strchrnul(++function, '\n');
    const char *file = function + strcspn(function, "\t\n");
    snprintf(frame->function, sizeof frame->function, "%.*s", (int)(file - function), function);
    file += file < *next;
    int length = (int)strcspn(file, "\t\n");
    long line = file + length < *next ? strtol(file + length, NULL, 10) : 0;
    snprintf(frame->place, sizeof frame->place, line ? "%.*s:%ld" : "%.*s", length, file, line);
    return true;
}

char *site_describe(const char *text)
{
    struct site_frame frame;
    const char *frames = text;
    int length = (int)strcspn(text, "\n");
    return site_next_frame(&frames, &frame) && *frame.place
               ? text_format("%.*s at %s", length, text, path_name(frame.place))
               : text_format("%.*s", length, text);
}
