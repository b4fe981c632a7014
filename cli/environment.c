#include "cli/environment.h"

#include "base/names.h"
#include "base/options.h"
#include "cli/install.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

char *list_join(const char *first, char separator, const char *second)
{
    if (!first || !*first || !second || !*second)
        return text_format("%s%s", first ?: "", second ?: "");
    size_t length = strlen(first);
    if (text_starts_with(second, first) && (second[length] == separator || !second[length]))
        return text_format("%s", second);
    return text_format("%s%c%s", first, separator, second);
}

void environment_set(const char *variable, char *value)
{
    exit_if_null(setenv(variable, value, 1) == 0 ? value : NULL);
    free(value);
}

static void prepend(const char *variable, const char *item, char separator)
{
    environment_set(variable, list_join(item, separator, getenv(variable)));
}

static bool preload(char *library)
{
    if (access(library, R_OK) != 0)
        return complain("cannot read %s: %s; run `make install` first", library, strerror(errno));
    if (strchr(library, ':'))
        return complain("cannot preload %s: the dynamic linker takes no path with a colon",
                        library);
    /* LD_PRELOAD is split at spaces, but LD_LIBRARY_PATH is not. */
    char *slash = strchr(library, ' ') ? strrchr(library, '/') : NULL;
    if (slash) {
        *slash = '\0';
        prepend("LD_LIBRARY_PATH", library, ':');
    }
    prepend("LD_PRELOAD", slash ? slash + 1 : library, ':');
    /* AddressSanitizer refuses to start behind any preloaded library. */
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0", ':');
    return true;
}

bool environment_add_preload(void)
{
    char *library = install_library_path("libmpiguard.so");
    bool is_set = preload(library);
    free(library);
    return is_set;
}

/* Has Open MPI start each rank through `mpiguard start-rank`. Its own ways to forward a variable
 * would clash with the user's -x, or lose to it. */
static void set_open_mpi_agent(void)
{
    char *command = install_command_path(), *agent = text_format("%s start-rank", command);
    /* The agent is split at spaces, and passes through a remote shell. */
    if (!strpbrk(command, " \t\"'`$\\")) {
        prepend("OMPI_MCA_orte_fork_agent", agent, ' ');
        prepend("PRTE_MCA_odls_base_exec_agent", agent, ' ');
    }
    free(agent);
    free(command);
}

bool environment_prepare_ranks(const char *folder, const char *collector)
{
    /* Under another mpiguard, log_dir is that one's private folder. */
    if (options.log_dir && options.collector == COLLECTOR_NONE &&
        !options_set("", "fallback-log-dir", options.log_dir))
        return false;
    if (!options_set("", "collector", collector) || !options_set("", "log-dir", folder))
        return false;
    environment_set("MPIGUARD_OPTIONS", options_for_ranks());
    environment_set(FORWARDED_OPTIONS, options_for_ranks());
    set_open_mpi_agent();
    return environment_add_preload();
}
