#include "cli/descendants.h"

#include "base/files.h"
#include "base/names.h"
#include "base/options.h"
#include "report/marker.h"

#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* NULL if the process has gone. The caller frees it. */
static char *process_file(int pid, const char *name, size_t *size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return file_read(path, size);
}

/* At the local level, some ranks may run bare. */
static bool may_be_unchecked(int pid)
{
    size_t size;
    char *variables = process_file(pid, "environ", &size);
    bool is_excused = false;
    for (const char *at = variables; at && at < variables + size; at += strlen(at) + 1)
        is_excused |= (text_starts_with(at, "LD_PRELOAD=") && strstr(at, "libmpiguard")) ||
                      strstr(at, "level=local");
    free(variables);
    return !is_excused;
}

/* The list must reach the stack, since it ends early if the process exits meanwhile. */
static bool has_mpi_without_preload(int pid)
{
    char *maps = process_file(pid, "maps", &(size_t){0});
    bool is_unchecked =
        maps && strstr(maps, "[stack]") && !strstr(maps, "/libmpiguard") &&
        (strstr(maps, "/libmpi.") || strstr(maps, "/libmpich.") || strstr(maps, "/libmpi_"));
    free(maps);
    return is_unchecked;
}

static void examine(int pid, const void *context)
{
    const char *folder = context;
    /* The environment comes first, since reading the mappings holds the process up. */
    if (!may_be_unchecked(pid) || !has_mpi_without_preload(pid))
        return;
    char path[PATH_MAX], reason[MARKER_BYTES_MAX];
    struct stat file;
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    if (stat(path, &file) != 0)
        return;
    /* One marker for all ranks, which may each have another argv[0]. */
    snprintf(path, sizeof path, "%s/" MARKER_OF_SEARCH "%llu" MARKER_SUFFIX, folder,
             (unsigned long long)file.st_ino);
    char *program = process_file(pid, "cmdline", &(size_t){0});
    snprintf(reason, sizeof reason, "%.500s " MARKER_LOST_PRELOAD, program ?: "");
    if (program && *program)
        marker_write(path, reason, NULL);
    free(program);
}

/* Children come before their parents, who may then end without hiding them. */
static void visit_descendants(int parent, void (*visit)(int pid, const void *context),
                              const void *context)
{
    char pattern[64];
    snprintf(pattern, sizeof pattern, "/proc/%d/task/*/children", parent);
    glob_t lists;
    size_t count = glob(pattern, GLOB_NOSORT, NULL, &lists) == 0 ? lists.gl_pathc : 0;
    for (size_t i = 0; i < count; i++) {
        char *children = file_read(lists.gl_pathv[i], &(size_t){0}), *rest = children;
        for (int pid; rest && (pid = (int)strtol(rest, &rest, 10)) > 0;) {
            visit_descendants(pid, visit, context);
            visit(pid, context);
        }
        free(children);
    }
    globfree(&lists);
}

void descendants_mark_unchecked(const char *folder)
{
    if (options.level == LEVEL_FULL)
        visit_descendants(getpid(), examine, folder);
}

static void send_signal(int pid, const void *number)
{
    kill(pid, *(const int *)number);
}

void descendants_signal(int number)
{
    visit_descendants(getpid(), send_signal, &number);
}
