#include "cli/output_file.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Our standard output or error, if that goes to this file; else -1. */
static int own_descriptor(const char *path)
{
    struct stat status, own;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (stat(path, &status) == 0 && fstat(descriptor, &own) == 0 &&
            is_same_inode(&status, &own))
            return descriptor;
    return -1;
}

bool output_file_is_stream(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 &&
           (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode) || own_descriptor(path) >= 0);
}

/* A new path, for `name` in the folder of `path`. */
static char *beside(const char *path, const char *name)
{
    return text_format("%.*s%s", (int)(path_name(path) - path), path, name);
}

bool output_file_is_same(const char *a, const char *b)
{
    struct stat first, second;
    if (stat(a, &first) == 0 && stat(b, &second) == 0)
        return is_same_inode(&first, &second);
    char *folders[] = {beside(a, ""), beside(b, "")};
    bool is_same = strcmp(path_name(a), path_name(b)) == 0 && stat(folders[0], &first) == 0 &&
                   stat(folders[1], &second) == 0 && is_same_inode(&first, &second);
    free(folders[0]);
    free(folders[1]);
    return is_same;
}

bool output_file_prepare(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        errno = EISDIR;
        return !S_ISDIR(status.st_mode) && (own_descriptor(path) >= 0 || access(path, W_OK) == 0);
    }
    char *folder = beside(path, "");
    bool is_writable = folder_make(folder) && access(folder, W_OK) == 0;
    free(folder);
    return is_writable;
}

static bool write_and_close(FILE *out, format_writer *write, const struct merge *merge)
{
    if (!out)
        return false;
    write(out, merge);
    bool has_failed = ferror(out);
    return fclose(out) == 0 && !has_failed;
}

/* The name that a new file can take without harm to links, owners or open descriptors; or NULL. */
static char *replaceable_name(const char *path, mode_t *mode)
{
    struct stat status;
    if (lstat(path, &status) != 0) {
        mode_t mask = umask(0);
        umask(mask);
        *mode = DEFFILEMODE & ~mask;
        return strdup(path);
    }
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_nlink != 1 ||
        status.st_uid != geteuid() || path_below("/dev/fd", path) || path_below("/proc", path))
        return NULL;
    *mode = status.st_mode & ACCESSPERMS;
    return realpath(path, NULL);
}

bool output_file_write(const char *path, bool appends, format_writer *write,
                       const struct merge *merge)
{
    /* Opening it again would cut off what the command has printed there. */
    int own = own_descriptor(path);
    if (own >= 0)
        return write_and_close(fdopen(dup(own), "w"), write, merge);
    mode_t mode = 0;
    char *name = appends ? NULL : replaceable_name(path, &mode);
    char *temporary = name ? beside(name, ".mpiguard-XXXXXX") : NULL;
    int descriptor = name ? mkostemp(temporary, O_CLOEXEC) : -1;
    bool is_in_place = descriptor < 0, is_written = false;
    if (!is_in_place) {
        fchmod(descriptor, mode);
        is_written = write_and_close(fdopen(descriptor, "w"), write, merge);
        is_in_place = is_written && rename(temporary, name) != 0; /* as onto a mount point */
        if (!is_written || is_in_place)
            unlink(temporary);
    }
    free(temporary);
    free(name);
    return is_in_place ? write_and_close(fopen(path, appends ? "ae" : "we"), write, merge)
                       : is_written;
}
