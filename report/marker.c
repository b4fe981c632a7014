#include "report/marker.h"

#include "base/files.h"

#include <fcntl.h>
#include <stdio.h>

bool marker_write(const char *path, const char *reason, const char *job)
{
    char text[MARKER_BYTES_MAX];
    int length = snprintf(text, sizeof text, "%.900s", reason);
    for (int i = 0; i < length; i++)
        if ((unsigned char)text[i] < ' ')
            text[i] = ' ';
    length += snprintf(text + length, sizeof text - length, "\n%.32s\n", job ? job : "");
    return file_write(path, O_CREAT | O_TRUNC | O_NOFOLLOW, text, length);
}
