/* Chooses a subcommand, or else the way in which the user's command is run. */
#include "base/options.h"
#include "cli/child.h"
#include "cli/command_line.h"
#include "cli/diff/run.h"
#include "cli/launch_line.h"
#include "cli/report_files.h"
#include "cli/run.h"
#include "cli/subcommands.h"
#include "report/launcher.h"
#include "report/replay/script.h"

#include <stdlib.h>
#include <unistd.h>

static bool is_on_path(const char *name)
{
    char *path = command_find(name);
    bool is_found = path;
    free(path);
    return is_found;
}

static bool can_run(const char *program)
{
    if (!program)
        return complain(
            "no command to run; try `mpiguard mpirun -n 4 ./app`, or `mpiguard --help`");
    if (subcommand_find(program) && !is_on_path(program))
        return complain("options follow a subcommand: `mpiguard %s OPTION...`", program);
    return !options.valgrind || is_on_path("valgrind") ||
           complain("--valgrind needs valgrind, which is not in PATH; install that package");
}

/* Each rank judges the record for itself. This spares a job that is sure to be refused. */
static bool can_replay(void)
{
    return script_is_safe() && run_count_jobs(options.replay);
}

static bool can_explore(bool is_rank)
{
    if (is_rank)
        return complain("--explore must start the whole job again, which a rank cannot; put "
                        "mpiguard first, as in `mpiguard --explore=%d mpirun -n 4 ./app`",
                        options.explore);
    if (options.level != LEVEL_FULL || !rule_enabled(RULE_MESSAGE_RACE))
        return complain("--explore needs the races that the rule message-race finds, so that must "
                        "be enabled, with --level=full");
    return options.wait_for_debugger <= 0 ||
           complain("--explore cannot be combined with --wait-for-debugger; add that to the "
                    "command that replays a failure");
}

/* The shell of `srun --pty` has the variables of a rank, if Slurm has a plugin for MPI. Unlike a
 * rank, a command that is typed there has the terminal, and a process group of its own. */
static bool is_typed_into_slurm_shell(void)
{
    return getenv("SLURM_PTY_PORT") && isatty(STDIN_FILENO) && getpgrp() != getsid(0);
}

int main(int argc, char **argv)
{
    char **words = argv + 1;
    const struct subcommand *chosen = subcommand_find(*words);
    help_choose(subcommands, chosen);
    if (chosen) {
        if (chosen->summary && words[1])
            command_line_answer_query(words[1]);
        return chosen->main(argc - 2, words + 1);
    }
    command_line_parse(words, COMMAND_LINE_RUN);
    if (!report_files_check() || !can_run(*words))
        return STATUS_UNCHECKED;
    bool is_rank =
        launcher_is_present() && !launch_line_is_launcher(*words) && !is_typed_into_slurm_shell();
    if ((options.replay && !can_replay()) || (options.explore && !can_explore(is_rank)))
        return STATUS_UNCHECKED;
    return is_rank ? run_inside(words) : run_around(words);
}
