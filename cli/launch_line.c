#include "cli/launch_line.h"

#include "base/files.h"
#include "base/macros.h"
#include "cli/environment.h"
#include "report/launcher.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* `patterns` is as "a|b*". */
static bool is_one_of(const char *word, const char *patterns)
{
    char pattern[256];
    snprintf(pattern, sizeof pattern, "@(%s)", patterns);
    return word && fnmatch(pattern, word, FNM_EXTMATCH) == 0;
}

bool launch_line_is_launcher(const char *word)
{
    return launcher_is_named(path_name(word));
}

bool launch_line_spans_hosts(char *const *command)
{
    static const char *const allocations[] = {"SLURM_JOB_ID", "PBS_NODEFILE", "LSB_HOSTS",
                                              "PE_HOSTFILE", "HYDRA_HOST_FILE"};
    bool has_launcher = false;
    bool may_be_past_program = false; /* which may have a short option of the same name */
    for (; *command; command++) {
        if (launch_line_is_launcher(*command)) {
            has_launcher = true;
            may_be_past_program = false;
        } else if (**command != '-' && strchr(*command, '/') && access(*command, X_OK) == 0) {
            may_be_past_program = true;
        }
        bool names_hosts = is_one_of(*command, "?(-)-@(host?(s|file)|machinefile)?(=*)") ||
                           (!may_be_past_program && is_one_of(*command, "-H|-f"));
        if (is_one_of(path_name(*command), "srun") || (has_launcher && names_hosts))
            return true;
    }
    for (size_t i = 0; has_launcher && i < LENGTH_OF(allocations); i++)
        if (getenv(allocations[i]))
            return true;
    return false;
}

/* The user's value for one of our variables, joined with ours. */
static char *merged_value(const char *name, const char *value)
{
    const char *ours = getenv(name);
    if (!ours)
        return strdup(value);
    if (strcmp(name, "MPIGUARD_OPTIONS") == 0)
        return environment_join(value, ours);
    char *library = strndup(ours, strcspn(ours, ":"));
    char *merged = library ? environment_join(library, value) : NULL;
    free(library);
    return merged;
}

static char *merged_assignment(const char *word)
{
    const char *name = *word == 'L' ? "LD_PRELOAD" : "MPIGUARD_OPTIONS";
    char *value = merged_value(name, word + strlen(name) + 1);
    char *assignment = NULL;
    if (value && asprintf(&assignment, "%s=%s", name, value) < 0)
        assignment = NULL;
    free(value);
    return assignment;
}

static char *kept_word(char *const *command, size_t index)
{
    static const char ours[] = "LD_PRELOAD|MPIGUARD_OPTIONS";
    char *word = command[index];
    const char *previous = index > 0 ? command[index - 1] : NULL;
    if (is_one_of(previous, "?(-)-?(g)env|?(*/)env|[A-Z]*=*") &&
        is_one_of(word, "@(LD_PRELOAD|MPIGUARD_OPTIONS)=*"))
        return merged_assignment(word);
    if (index > 1 && is_one_of(command[index - 2], "?(-)-?(g)env") && is_one_of(previous, ours))
        return merged_value(previous, word);
    if (is_one_of(previous, "?(-)-?(g)envlist") &&
        asprintf(&word, "%s,LD_PRELOAD,MPIGUARD_OPTIONS", command[index]) < 0)
        return NULL;
    return word;
}

char **launch_line_keep_variables(char *const *command)
{
    size_t count = 0;
    while (command[count])
        count++;
    char **words = calloc(2 * count + 1, sizeof *words);
    for (size_t from = 0, to = 0; words && from < count; from++) {
        if (launch_line_is_launcher(command[0]) && is_one_of(command[from], "?(-)-?(g)envnone")) {
            words[to++] = strchr(command[from], 'g') ? "-genvlist" : "-envlist";
            words[to++] = "LD_PRELOAD,MPIGUARD_OPTIONS";
        } else if (!(words[to++] = kept_word(command, from))) {
            free(words);
            return NULL;
        }
    }
    return words;
}
