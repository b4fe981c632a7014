/* Options on the command line, which every subcommand but `cc` and `explain` takes alike. */
#pragma once

enum command_line_kind {
    COMMAND_LINE_RUN,    /* options end at the first other word */
    COMMAND_LINE_REPORT, /* options may follow other words, and only some apply */
};

/* If the word is --help, --version or --print-preload, answers it and ends the process. */
void command_line_answer_query(const char *word);

/* Reads MPIGUARD_OPTIONS and then the options in `argv`, where it leaves the other words, ended by
 * NULL. Ends the process after --help, --version or bad input. */
void command_line_parse(char **argv, enum command_line_kind kind);
