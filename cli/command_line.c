#include "cli/command_line.h"

#include "base/names.h"
#include "base/option_table.h"
#include "base/options.h"
#include "cli/install.h"
#include "cli/log_folder.h"
#include "cli/outer_record.h"
#include "cli/subcommands.h"
#include "config.h"
#include "report/rule.h"
#include "report/suppress.h"

#include <stdlib.h>

static void print_preload(void)
{
    char *library = install_library_path("libmpiguard.so");
    puts(library);
    if (strpbrk(library, " :")) {
        complain("LD_PRELOAD takes no path with a space or a colon; install mpiguard elsewhere");
        exit(STATUS_UNCHECKED);
    }
    free(library);
}

void command_line_answer_query(const char *word)
{
    if (text_matches(word, "--help|-h"))
        help_print();
    else if (text_matches(word, "--version|-V"))
        puts(PACKAGE_STRING);
    else if (strcmp(word, "--print-preload") == 0)
        print_preload();
    else
        return;
    exit(fflush(stdout) == 0 ? EXIT_SUCCESS : STATUS_UNCHECKED);
}

/* Moves `next` past the option, and past its value if that is a word of its own. */
static bool take_option(char ***next, enum command_line_kind kind)
{
    char *word = *(*next)++;
    command_line_answer_query(word);
    if (word[1] != '-' && strlen(word) <= strlen("-np"))
        return complain("unknown option '%s'; a launcher's options follow its name, as in "
                        "`mpiguard mpirun -n 4 ./app`",
                        word);
    /* A copy, so that ps shows the command as it was typed. */
    char *copy = text_format("%s", word + strspn(word, "-")), *value = copy;
    const char *name = strsep(&value, "=");
    const struct option_row *row = option_find(name);
    if (row && row->kind != OPTION_SWITCH && !value && **next && ***next != '-' &&
        (!(row->flags & OPTION_MAY_BE_ENDLESS) || !(**next)[strspn(**next, "0123456789.")]))
        value = *(*next)++;
    bool is_valid = row && kind == COMMAND_LINE_REPORT && !(row->flags & OPTION_FOR_REPORT)
                        ? complain("--%s applies to a run, not to `mpiguard report`", row->name)
                        : options_set("--", name, value);
    free(copy);
    return is_valid;
}

void command_line_parse(char **argv, enum command_line_kind kind)
{
    bool is_valid = options_read_environment();
    log_folder_find_outer();
    outer_record_find();
    char **next = argv;
    for (bool takes_options = true; is_valid && *next;) {
        if (takes_options && strcmp(*next, "--") == 0) {
            takes_options = false;
            next++;
        } else if (takes_options && (*next)[0] == '-' && (*next)[1]) {
            is_valid = take_option(&next, kind);
        } else {
            takes_options &= kind == COMMAND_LINE_REPORT;
            *argv++ = *next++;
        }
    }
    *argv = NULL;
    outer_record_choose();
    if (is_valid && options.halt_on_stall && options.wait_for_debugger > 0)
        is_valid = complain("--halt-on-stall cannot be combined with --wait-for-debugger, under "
                            "which no stall is reported");
    if (!is_valid || !rules_configure() || !suppress_configure())
        exit(STATUS_UNCHECKED);
}
