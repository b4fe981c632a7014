#include "symbols/source.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LINE_BYTES_MAX = 399 };

json_t *source_lines(const char *path, long first, long last)
{
    json_t *lines = json_array();
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return lines;
    char *line = NULL;
    size_t capacity = 0;
    for (long number = 1; number <= last && getline(&line, &capacity, file) > 0; number++) {
        size_t length = strcspn(line, "\n");
        /* A long line is cut, but not within a character. */
        if (length > LINE_BYTES_MAX)
            for (length = LINE_BYTES_MAX; length && line[length - 1] & 0x80;)
                length--;
        while (length && line[length - 1] == '\r')
            length--;
        line[length] = '\0';
        if (number >= first)
            json_array_append_new(lines, json_text(line));
    }
    free(line);
    fclose(file);
    return lines;
}
