#include "report/marker.h"

#include "base/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

bool marker_write(const char *path, const char *reason, const char *job)
{
    char text[MARKER_BYTES_MAX];
    int length = snprintf(text, sizeof text, "%.900s", reason);
    for (int i = 0; i < length; i++)
        if ((unsigned char)text[i] < ' ')
            text[i] = ' ';
    length += snprintf(text + length, sizeof text - length, "\n%.32s\n", job ? job : "");
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return false;
    bool is_written = file_write_all(file, text, length);
    return close(file) == 0 && is_written;
}
