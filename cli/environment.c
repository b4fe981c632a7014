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

char *environment_merged_value(const char *name, const char *value)
{
    const char *ours = getenv(name) ?: "";
    if (strcmp(name, "MPIGUARD_OPTIONS") == 0)
        return list_join(value, ':', ours);
    return list_join(strndupa(ours, strcspn(ours, ":")), ':', value);
}

char *environment_merged_exports(const char *list)
{
    if (name_equals(list, "none") || name_equals(list, "nil"))
        list = "";
    bool has_all = text_matches(list, "?(*,)@(ALL|all)?(,*)");
    char *items = list_join(has_all ? "" : OUR_VARIABLES, ',', list);
    const char *value = strstr(items, "LD_PRELOAD=");
    if (!value || (value > items && value[-1] != ','))
        return items;
    value += strlen("LD_PRELOAD=");
    char *rest = environment_merged_value("LD_PRELOAD", value);
    char *merged = text_format("%.*s%s", (int)(value - items), items, rest);
    /* With ALL, srun's own variable wins over the list. Without us, it would have had none. */
    if (has_all && !strchr(getenv("LD_PRELOAD") ?: "", ':'))
        environment_set("LD_PRELOAD", text_format("%.*s", (int)strcspn(rest, ","), rest));
    free(rest);
    free(items);
    return merged;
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
    if (!environment_add_preload())
        return false;
    /* jsrun and lrun make the ranks' LD_PRELOAD anew, and start it with this. */
    environment_set("OMPI_LD_PRELOAD_PREPEND",
                    environment_merged_value("LD_PRELOAD", getenv("OMPI_LD_PRELOAD_PREPEND")));
    /* By this, `sbatch --export=NONE` also holds for every srun of the job. */
    const char *exports = getenv("SLURM_EXPORT_ENV");
    if (exports)
        environment_set("SLURM_EXPORT_ENV", environment_merged_exports(exports));
    return true;
}
