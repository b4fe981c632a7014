/* The entry points of the subcommands, which main.c chooses among. */
#pragma once

/* As in a shell. */
enum { STATUS_NOT_EXECUTABLE = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNAL_BASE = 128 };

/* `argv` holds the words after the subcommand's name. Returns the exit status. */
typedef int subcommand_main(int argc, char **argv);

subcommand_main report_main, explain_main, compile_main, doctor_main;
/* These are not for users. */
subcommand_main show_record_main, start_rank_main, list_options_main;

/* To standard output. */
void help_print(void);
