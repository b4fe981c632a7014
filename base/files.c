#include "base/files.h"

#include "base/names.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* In place: the result is never longer than an absolute path that it comes from. */
static void drop_dot_parts(char *path)
{
    char *end = path;
    for (const char *part = path + strspn(path, "/"); *part; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/");
        if (length == 2 && strncmp(part, "..", 2) == 0) {
            while (end > path && *--end != '/')
                ;
        } else if (length != 1 || *part != '.') {
            *end++ = '/';
            memmove(end, part, length);
            end += length;
        }
        part += length;
    }
    if (end == path)
        *end++ = '/';
    *end = '\0';
}

char *path_absolute(const char *base, const char *path)
{
    char current[PATH_MAX];
    if (*path == '/')
        base = "";
    else if (!base)
        base = getcwd(current, sizeof current);
    char *joined;
    if (!base || asprintf(&joined, "/%s/%s", base, path) < 0)
        return NULL;
    /* After a symbolic link, only the file system knows where ".." leads. */
    char *resolved = strstr(joined, "/../") ? realpath(joined, NULL) : NULL;
    if (resolved) {
        free(joined);
        return resolved;
    }
    drop_dot_parts(joined);
    return joined;
}

char *path_beside(const char *file, const char *path)
{
    char real[PATH_MAX];
    return realpath(file, real) ? path_absolute(dirname(real), path) : NULL;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_below(const char *folder, const char *path)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

bool path_search(char *found, size_t capacity, const char *name, const char *folders,
                 const char *origin, int permission)
{
    for (const char *folder = strchr(name, '/') ? "" : folders, *end; folder;
         folder = *end ? end + 1 : NULL) {
        end = strchrnul(folder, ':');
        int prefix = 0;
        if (origin && text_starts_with(folder, "$ORIGIN")) {
            folder += strlen("$ORIGIN");
            prefix = (int)(path_name(origin) - origin);
        }
        size_t length = snprintf(found, capacity, "%.*s%.*s%s%s", prefix, origin ?: "",
                                 (int)(end - folder), folder, end > folder ? "/" : "", name);
        struct stat status;
        if (length < capacity && stat(found, &status) == 0 && S_ISREG(status.st_mode) &&
            access(found, permission) == 0)
            return true;
    }
    return false;
}

bool folder_make(const char *path)
{
    char prefix[PATH_MAX];
    if (snprintf(prefix, sizeof prefix, "%s/", path) >= (int)sizeof prefix) {
        errno = ENAMETOOLONG;
        return false;
    }
    for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (access(prefix, F_OK) != 0 && mkdir(prefix, S_IRWXU) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return access(prefix, F_OK) == 0; /* the final slash makes this fail for a plain file */
}

char *file_read(const char *path, size_t *size)
{
    char *text = NULL, block[4096];
    FILE *file = fopen(path, "re"), *out = file ? open_memstream(&text, size) : NULL;
    while (out && fwrite(block, 1, fread(block, 1, sizeof block, file), out))
        ;
    bool is_whole = out && !ferror(file) && !ferror(out);
    if (out)
        fclose(out);
    if (file)
        fclose(file);
    if (!is_whole)
        free(text);
    return is_whole ? text : NULL;
}

ssize_t file_read_start(const char *path, char *text, size_t capacity)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = descriptor < 0 ? -1 : read(descriptor, text, capacity - 1);
    text[size < 0 ? 0 : size] = '\0';
    if (descriptor >= 0)
        close(descriptor);
    return size;
}

bool file_write_all(int descriptor, const char *bytes, size_t size)
{
    while (size) {
        ssize_t written = write(descriptor, bytes, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return false;
        bytes += written;
        size -= written;
    }
    return true;
}

bool file_write(const char *path, int flags, const char *bytes, size_t size)
{
    int descriptor = open(path, O_WRONLY | O_CLOEXEC | flags, S_IRUSR | S_IWUSR);
    bool is_written = descriptor >= 0 && file_write_all(descriptor, bytes, size);
    return descriptor >= 0 && close(descriptor) == 0 && is_written;
}
