#include "base/added_backends.h"

#include "base/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool added_backends_folder(char folder[PATH_MAX], const char *installed, const char *chosen)
{
    /* Not XDG_DATA_HOME: launchers do not bring that to other hosts, which all set HOME. */
    bool is_chosen = chosen && *chosen;
    const char *base = is_chosen ? chosen : secure_getenv("HOME");
    char path[PATH_MAX], id[128];
    snprintf(path, sizeof path, "%s/" BACKEND_SOURCE_FOLDER "/backend-id", installed);
    return base && *base && file_read_start(path, id, sizeof id) > 0 &&
           snprintf(folder, PATH_MAX, "%s%s/%.*s/lib/mpiguard", base,
                    is_chosen ? "" : "/.local/share/mpiguard", (int)strcspn(id, "\n"),
                    id) < PATH_MAX;
}
