#include "cli/descendants.h"

#include "base/options.h"
#include "report/marker.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The first record of one of a process's files that holds `text`, or NULL. The caller frees it. */
static char *find_record(int pid, const char *name, char delimiter, const char *text)
{
    char path[64], *record = NULL;
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    size_t capacity = 0;
    bool is_found = false;
    while (!is_found && getdelim(&record, &capacity, delimiter, file) > 0)
        is_found = strstr(record, text);
    fclose(file);
    if (is_found)
        return record;
    free(record);
    return NULL;
}

static bool has_record(int pid, const char *name, char delimiter, const char *text)
{
    char *record = find_record(pid, name, delimiter, text);
    free(record);
    return record;
}

/* In one pass, which must reach the stack: the list ends early if the process exits meanwhile. */
static bool has_mpi_without_preload(int pid)
{
    char *maps = find_record(pid, "maps", '\0', "[stack]");
    bool has_mpi = maps && (strstr(maps, "/libmpi.") || strstr(maps, "/libmpich.") ||
                            strstr(maps, "/libmpi_"));
    bool has_preload = maps && strstr(maps, "/libmpiguard");
    free(maps);
    return has_mpi && !has_preload;
}

static void examine(int pid, const char *folder)
{
    /* The environment comes first, since reading the mappings holds the process up. At the local
     * level, some ranks may run bare. */
    if (has_record(pid, "environ", '\0', "libmpiguard") ||
        has_record(pid, "environ", '\0', "level=local") || !has_mpi_without_preload(pid))
        return;
    char *program = find_record(pid, "cmdline", '\0', "");
    if (!program)
        return;
    char path[PATH_MAX], reason[MARKER_BYTES_MAX];
    snprintf(path, sizeof path, "%s/" MARKER_OF_PROCESS "%d" MARKER_SUFFIX, folder, pid);
    snprintf(reason, sizeof reason, "%.500s " MARKER_LOST_PRELOAD, program);
    marker_write(path, reason, NULL);
    free(program);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree of processes
static void examine_children(int parent, const char *folder)
{
    char pattern[64];
    snprintf(pattern, sizeof pattern, "/proc/%d/task/*/children", parent);
    glob_t lists;
    size_t count = glob(pattern, GLOB_NOSORT, NULL, &lists) == 0 ? lists.gl_pathc : 0;
    for (size_t i = 0; i < count; i++) {
        char *children = find_record(parent, strstr(lists.gl_pathv[i], "task/"), '\0', "");
        char *rest = children;
        for (int pid; rest && (pid = (int)strtol(rest, &rest, 10)) > 0;) {
            examine(pid, folder);
            examine_children(pid, folder);
        }
        free(children);
    }
    globfree(&lists);
}

void descendants_mark_unchecked(const char *folder)
{
    if (options.level == LEVEL_FULL)
        examine_children(getpid(), folder);
}
