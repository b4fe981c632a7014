#include "cli/install.h"

#include "base/files.h"
#include "base/options.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *required(char *path)
{
    if (!path) {
        complain("cannot tell where mpiguard is installed: %s", strerror(errno));
        exit(STATUS_UNCHECKED);
    }
    return path;
}

char *install_command_path(void)
{
    return required(realpath("/proc/self/exe", NULL));
}

/* `folder` is a path from the command's own folder. */
static char *install_path(const char *folder, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return required(path_beside("/proc/self/exe", path));
}

char *install_library_path(const char *name)
{
    return install_path(LIBDIR_FROM_BINDIR, name);
}

char *install_data_path(const char *name)
{
    return install_path(PKGDATADIR_FROM_BINDIR, name);
}
