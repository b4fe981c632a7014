#include "symbols/source.h"

#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

enum { LINE_BYTES_MAX = 400 };

/* Keeps the start of a long line, and skips the rest. */
static bool read_line(FILE *file, char line[LINE_BYTES_MAX])
{
    size_t length = 0;
    bool is_cut = false;
    int byte;
    while ((byte = getc_unlocked(file)) != EOF && byte != '\n') {
        is_cut = length == LINE_BYTES_MAX - 1;
        if (!is_cut)
            line[length++] = (char)byte;
    }
    while (is_cut && length && line[length - 1] & 0x80)
        length--; /* so as not to end in half a character */
    while (length && line[length - 1] == '\r')
        length--;
    line[length] = '\0';
    return byte != EOF || length;
}

json_t *source_lines(const char *path, long first, long last)
{
    json_t *lines = json_array();
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return lines;
    char line[LINE_BYTES_MAX];
    for (long number = 1; number <= last && read_line(file, line); number++)
        if (number >= first)
            json_array_append_new(lines, json_text(line));
    fclose(file);
    return lines;
}
