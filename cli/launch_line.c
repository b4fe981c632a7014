#include "cli/launch_line.h"

#include "base/files.h"
#include "base/names.h"
#include "base/options.h"
#include "cli/environment.h"
#include "report/launcher.h"

#include <limits.h>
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

/* Where a word sets one of our variables, for a launcher or for env. */
static char *kept_assignment(char *const *command, size_t index)
{
    char *word = command[index];
    const char *previous = index > 0 ? command[index - 1] : NULL;
    size_t skipped = text_starts_with(word, "--env=") ? strlen("--env=") : 0;
    if ((skipped || text_matches(previous, "?(-)-?(g)env|-[eE]|?(*/)env|[A-Z]*=*")) &&
        text_matches(word + skipped, "@(LD_PRELOAD|MPIGUARD_OPTIONS)=*")) {
        const char *name = strndupa(word + skipped, strcspn(word + skipped, "="));
        size_t length = skipped + strlen(name) + 1;
        char *value = environment_merged_value(name, word + length);
        word = text_format("%.*s%s", (int)length, word, value);
        free(value);
    } else if (index > 1 && text_matches(command[index - 2], "?(-)-?(g)env") &&
               text_matches(previous, "LD_PRELOAD|MPIGUARD_OPTIONS")) {
        word = environment_merged_value(previous, word);
    }
    return word;
}

/* The value that a word gives to one of these options, after it or after its "="; or NULL. */
static const char *value_for(const char *option, const char *previous, const char *word)
{
    size_t length = strcspn(word, "=");
    if (text_matches(previous, option))
        return word;
    return word[length] && text_matches(strndupa(word, length), option) ? word + length + 1 : NULL;
}

/* Whether a word after srun is the program, as opposed to an option or its value. */
static bool may_be_program(const char *previous, const char *word)
{
    char path[PATH_MAX];
    bool may_be_value = text_matches(previous, "-?|--+([-a-z])");
    return *word != '-' &&
           (!may_be_value || path_search(path, sizeof path, word, ".", NULL, X_OK) ||
            path_search(path, sizeof path, word, getenv("PATH") ?: "", NULL, X_OK));
}

/* Where an option of `launcher` lists the variables that ranks get. Returns how many words it has
 * put in the place of `word`. */
static size_t keep_in_list(char **words, const char *launcher, const char *previous, char *word)
{
    const char *value;
    *words = word;
    if (strcmp(launcher, "srun") == 0) {
        if ((value = value_for("--export", previous, word))) {
            char *list = environment_merged_exports(value);
            *words = text_format("%.*s%s", (int)(value - word), word, list);
            free(list);
        }
    } else if (strcmp(launcher, "flux") == 0) {
        if (value_for("--env-remove", previous, word) || text_matches(word, "--env=-*")) {
            words[1] = "--env=LD_PRELOAD";
            words[2] = "--env=MPIGUARD_OPTIONS";
            return 3;
        }
    } else if (value_for("?(-)-?(g)envlist", previous, word)) {
        *words = text_format("%s," OUR_VARIABLES, word);
    } else if (text_matches(word, "?(-)-?(g)envnone")) {
        words[0] = strchr(word, 'g') ? "-genvlist" : "-envlist";
        words[1] = OUR_VARIABLES;
        return 2;
    }
    return 1;
}

char **launch_line_keep_variables(char *const *command)
{
    size_t count = 0;
    while (command[count])
        count++;
    char **words = exit_if_null(calloc(3 * count + 1, sizeof *words));
    const char *launcher = NULL; /* whose options these may be */
    for (size_t from = 0, to = 0; from < count; from++) {
        char *word = kept_assignment(command, from);
        /* A program may well have an --export of its own. */
        if (text_matches(launcher, "srun") && may_be_program(command[from - 1], word))
            launcher = NULL;
        if (launcher)
            to += keep_in_list(words + to, launcher, command[from - 1], word);
        else
            words[to++] = word;
        if (!launcher && launch_line_is_launcher(word))
            launcher = path_name(word);
    }
    return words;
}
