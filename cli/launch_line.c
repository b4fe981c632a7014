#include "cli/launch_line.h"

#include "base/files.h"
#include "base/names.h"
#include "base/options.h"
#include "cli/environment.h"
#include "report/launcher.h"

#include <stdlib.h>
#include <unistd.h>

bool launch_line_is_launcher(const char *word)
{
    return launcher_is_named(path_name(word));
}

bool launch_line_is_in_allocation(void)
{
    static const char *const variables[] = {
        "SLURM_JOB_ID", "PBS_JOBID",   "PBS_NODEFILE",    "LSB_JOBID",
        "LSB_HOSTS",    "PE_HOSTFILE", "FLUX_URI",        "COBALT_JOBID",
        "PJM_JOBID",    "OAR_JOB_ID",  "HYDRA_HOST_FILE", "I_MPI_HYDRA_HOST_FILE"};
    for (size_t i = 0; i < LENGTH_OF(variables); i++)
        if (getenv(variables[i]))
            return true;
    return false;
}

bool launch_line_spans_hosts(char *const *command)
{
    bool has_launcher = false;
    bool may_be_past_program = false; /* which may have a short option of the same name */
    for (; *command; command++) {
        if (launch_line_is_launcher(*command)) {
            has_launcher = true;
            may_be_past_program = false;
        } else if (**command != '-' && strchr(*command, '/') && access(*command, X_OK) == 0) {
            may_be_past_program = true;
        }
        bool names_hosts = text_matches(*command, "?(-)-@(host?(s|file)|machinefile)?(=*)") ||
                           (!may_be_past_program && text_matches(*command, "-H|-f"));
        if (launcher_is_of_site(path_name(*command)) || (has_launcher && names_hosts))
            return true;
    }
    return has_launcher && launch_line_is_in_allocation();
}

/* The user's value for one of our variables, joined with ours. */
static char *merged_value(const char *name, const char *value)
{
    const char *ours = getenv(name) ?: "";
    if (strcmp(name, "MPIGUARD_OPTIONS") == 0)
        return list_join(value, ':', ours);
    return list_join(strndupa(ours, strcspn(ours, ":")), ':', value);
}

static char *kept_word(char *const *command, size_t index)
{
    char *word = command[index];
    const char *previous = index > 0 ? command[index - 1] : NULL;
    size_t skipped = text_starts_with(word, "--env=") ? strlen("--env=") : 0;
    if ((skipped || text_matches(previous, "?(-)-?(g)env|-[eE]|?(*/)env|[A-Z]*=*")) &&
        text_matches(word + skipped, "@(LD_PRELOAD|MPIGUARD_OPTIONS)=*")) {
        const char *name = strndupa(word + skipped, strcspn(word + skipped, "="));
        size_t length = skipped + strlen(name) + 1;
        char *value = merged_value(name, word + length);
        word = text_format("%.*s%s", (int)length, word, value);
        free(value);
    } else if (index > 1 && text_matches(command[index - 2], "?(-)-?(g)env") &&
               text_matches(previous, "LD_PRELOAD|MPIGUARD_OPTIONS")) {
        word = merged_value(previous, word);
    } else if (text_matches(previous, "?(-)-?(g)envlist") || text_matches(word, "--envlist=*")) {
        word = text_format("%s,LD_PRELOAD,MPIGUARD_OPTIONS", word);
    }
    return word;
}

char **launch_line_keep_variables(char *const *command)
{
    size_t count = 0;
    while (command[count])
        count++;
    char **words = exit_if_null(calloc(2 * count + 1, sizeof *words));
    for (size_t from = 0, to = 0; from < count; from++) {
        if (launch_line_is_launcher(command[0]) &&
            text_matches(command[from], "?(-)-?(g)envnone")) {
            words[to++] = strchr(command[from], 'g') ? "-genvlist" : "-envlist";
            words[to++] = "LD_PRELOAD,MPIGUARD_OPTIONS";
        } else {
            words[to++] = kept_word(command, from);
        }
    }
    return words;
}
