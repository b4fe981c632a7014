#include "checks/verify/collectives/verdict.h"

#include "base/files.h"
#include "checks/verify/library_fault.h"
#include "report/rank.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

FILE *verdict_open(struct contribution *contribution)
{
    return open_memstream(&contribution->verdict, &contribution->verdict_size);
}

void verdict_begin_program(FILE *verdict, const char *file_name)
{
    fprintf(verdict, "%c%s%c", '\0', file_name, '\0');
}

/* A file of this name shows the same fault, whichever rank or run wrote it. */
static bool write_unless_present(const char *path, const char *text, size_t size)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return errno == EEXIST;
    bool is_written = file_write_all(file, text, size);
    return close(file) == 0 && is_written;
}

static void save_program(struct finding *finding, const char *name, const char *end)
{
    const char *program = name + strlen(name) + 1;
    char *path = path_absolute(rank_kept_folder(), name);
    if (path && write_unless_present(path, program, (size_t)(end - program)))
        finding_detail(finding, "a program that shows it, for a bug report: %s", path);
    else
        finding_detail(finding, "a program that shows it could not be written to %s: %s",
                       path ? path : name, strerror(errno));
    free(path);
}

COLD void verdict_report(const struct function *function, const struct stack *stack,
                         const char *verdict, size_t size)
{
    struct finding *finding = finding_begin(RULE_WRONG_RESULT, function->name, stack);
    if (!finding)
        return;
    const char *end = verdict + strnlen(verdict, size);
    for (const char *line = verdict, *next; (next = memchr(line, '\n', (size_t)(end - line)));
         line = next + 1) {
        if (line == verdict)
            finding_message(finding, "%s %.*s", function->name, (int)(next - line), line);
        else
            finding_detail(finding, "%.*s", (int)(next - line), line);
    }
    if (end < verdict + size)
        save_program(finding, end + 1, verdict + size);
    library_fault_emit(finding,
                       function->flags & (FUNCTION_NONBLOCKING | FUNCTION_PERSISTENT)
                           ? "it wrote to the receive buffer while the operation was pending"
                           : NULL);
}
