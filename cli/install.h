/* The installed tree, found from where this command is, so that the tree may be moved. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* Each joins a folder of the tree and a name, which may be "". The caller frees the result. */
char *install_library_path(const char *name); /* lib/NAME */
char *install_data_path(const char *name);    /* share/mpiguard/NAME */
char *install_command_path(void);             /* bin/mpiguard */

/* See added_backends_folder. */
bool install_added_backends(char folder[PATH_MAX]);
/* The folder that has this ABI's back end, or NULL. The caller frees it. */
char *install_backend_folder(const char *abi);
