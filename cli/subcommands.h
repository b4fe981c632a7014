/* The subcommands: one table, from which main.c chooses and help.c describes. */
#pragma once

/* As in a shell. */
enum { STATUS_NOT_EXECUTABLE = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNAL_BASE = 128 };

/* `argv` holds the words after the subcommand's name. Returns the exit status. */
typedef int subcommand_main(int argc, char **argv);

subcommand_main report_main, status_main, diff_main, explain_main, compile_main, doctor_main,
    build_backend_main;
/* These are not for users. */
subcommand_main show_record_main, start_rank_main, list_options_main;

struct subcommand {
    const char *name;
    subcommand_main *main;
    /* The rest is for --help, and is missing if it is not for users. */
    const char *arguments, *summary;
    const char *description, *status; /* in lines of up to 80 columns */
    unsigned option_flags;            /* it takes the options that have one of these, */
    const char *option_names;         /* and those that match these patterns */
};

/* Ends with a row without a name. */
extern const struct subcommand subcommands[];

/* NULL if there is none, or if `name` is. */
const struct subcommand *subcommand_find(const char *name);

/* Says what help_print describes, on standard output: `running` if that is not NULL, and else all
 * of mpiguard. */
void help_choose(const struct subcommand *table, const struct subcommand *running);
void help_print(void);
