#include "cli/install.h"

#include "base/added_backends.h"
#include "base/files.h"
#include "base/options.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

bool install_added_backends(char folder[PATH_MAX])
{
    char *installed = install_library_path("mpiguard");
    bool is_named = added_backends_folder(folder, installed, options.backend_dir);
    free(installed);
    return is_named;
}

static bool has_backend(const char *folder, const char *abi)
{
    char *path = text_format("%s/%s.so", folder, abi);
    bool is_there = access(path, F_OK) == 0;
    free(path);
    return is_there;
}

char *install_backend_folder(const char *abi)
{
    char *installed = install_library_path("mpiguard"), added[PATH_MAX];
    if (has_backend(installed, abi))
        return installed;
    free(installed);
    return install_added_backends(added) && has_backend(added, abi) ? text_format("%s", added)
                                                                    : NULL;
}
