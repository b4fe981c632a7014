#include "cli/log_folder.h"

#include "base/files.h"
#include "base/options.h"
#include "cli/launch_line.h"
#include "report/marker.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

/* The private folder of the mpiguard that runs around this one, or NULL. */
static const char *outer_folder;

void log_folder_find_outer(void)
{
    outer_folder = options.collector == COLLECTOR_NONE ? NULL : options.log_dir;
}

bool log_folder_has_outer(void)
{
    return outer_folder;
}

char *log_folder_create(const char *parent)
{
    const char *temporary = getenv("TMPDIR");
    const char *place = temporary && *temporary ? temporary : "/tmp";
    char *base = path_absolute(NULL, parent ? parent : place);
    char *folder = base ? path_absolute(base, "mpiguard-XXXXXX") : NULL;
    if (!folder || (parent && !folder_make(base)) || !mkdtemp(folder)) {
        complain("cannot write logs in %s: %s%s", parent ? parent : place, strerror(errno),
                 parent ? "" : "; set TMPDIR or --log-dir");
        free(folder);
        folder = NULL;
    }
    free(base);
    return folder;
}

/* As opposed to NFS, Lustre, GPFS and the like. Its host may still export it. */
static bool is_own_disk(unsigned type)
{
    return type == TMPFS_MAGIC || type == EXT4_SUPER_MAGIC || type == XFS_SUPER_MAGIC ||
           type == BTRFS_SUPER_MAGIC || type == OVERLAYFS_SUPER_MAGIC;
}

/* The first of these on a network file system, or else the first that we can write to. */
static const char *shared_place(void)
{
    const char *places[] = {".",
                            getenv("SLURM_SUBMIT_DIR"),
                            getenv("PBS_O_WORKDIR"),
                            getenv("LS_SUBCWD"),
                            getenv("SGE_O_WORKDIR"),
                            getenv("HOME")};
    const char *first = NULL;
    for (size_t i = 0; i < LENGTH_OF(places); i++) {
        struct statfs system;
        if (!places[i] || access(places[i], W_OK) != 0 || statfs(places[i], &system) != 0 ||
            !system.f_bavail)
            continue;
        if (!is_own_disk(system.f_type))
            return places[i];
        first = first ?: places[i];
    }
    return first;
}

char *log_folder_create_for(char *const *command)
{
    bool must_be_shared = launch_line_is_in_allocation() || launch_line_spans_hosts(command);
    return log_folder_create(options.log_dir ?: must_be_shared ? shared_place() : NULL);
}

/* Whether the outer mpiguard has to be told of what lies in `folder`. */
static bool is_hidden_from_outer(const char *folder)
{
    return outer_folder && !path_below(outer_folder, folder);
}

static void mark_in(const char *place, const char *folder, const char *reason)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" MARKER_OF_RUN "%s" MARKER_SUFFIX, place, path_name(folder));
    if (reason)
        marker_write(path, reason, NULL);
    else
        unlink(path);
}

void log_folder_mark(const char *folder, const char *reason)
{
    mark_in(folder, folder, reason);
    if (is_hidden_from_outer(folder))
        mark_in(outer_folder, folder, reason);
}

static bool copy_into(const char *folder, const char *path)
{
    char target[PATH_MAX];
    snprintf(target, sizeof target, "%s/%s", folder, path_name(path));
    size_t size;
    char *bytes = file_read(path, &size);
    bool is_copied = bytes && file_write(target, O_CREAT | O_TRUNC, bytes, size);
    free(bytes);
    return is_copied;
}

/* Names hold process ids, which a container repeats from run to run. */
static void move_into(const char *folder, const char *path)
{
    const char *name = path_name(path), *suffix = strrchr(name, '.') ?: "";
    char target[PATH_MAX];
    snprintf(target, sizeof target, "%s/%s", folder, name);
    for (int copy = 2; access(target, F_OK) == 0; copy++)
        if (snprintf(target, sizeof target, "%s/%.*s-%d%s", folder,
                     (int)(strlen(name) - strlen(suffix)), name, copy,
                     suffix) >= (int)sizeof target)
            return;
    rename(path, target);
}

/* nftw passes no argument. */
static const char *destination;
static bool has_lost_a_copy;

static int clear_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    bool is_log = type == FTW_F && path[place->base] != '.';
    if (is_log && is_hidden_from_outer(path) && !copy_into(outer_folder, path))
        has_lost_a_copy = true;
    if (is_log && destination)
        move_into(destination, path);
    else
        remove(path);
    return 0;
}

void log_folder_close(const char *folder, const char *kept_in)
{
    destination = kept_in;
    nftw(folder, clear_entry, 4, FTW_DEPTH | FTW_PHYS);
    if (has_lost_a_copy)
        mark_in(outer_folder, folder, "an mpiguard within the run could not pass on its logs");
}
