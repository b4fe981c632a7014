/* The option table as text: for --help, the manual, the man page and shell completion. */
#include "base/names.h"
#include "base/option_table.h"
#include "base/options.h"
#include "cli/subcommands.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TEXT_COLUMN = 30, LINE_WIDTH = 80 };

typedef void option_printer(const struct option_row *row);

static const struct subcommand *listed, *described;

void help_choose(const struct subcommand *table, const struct subcommand *running)
{
    listed = table;
    described = running;
}

static void print_options(option_printer *print)
{
    for (const struct option_row *row = option_table; row->name; row++)
        if (!(row->flags & OPTION_INTERNAL))
            print(row);
}

/* Puts the text, which it frees, to the right of the `column` characters that the line has. */
static void print_beside(int column, char *whole)
{
    if (column > TEXT_COLUMN - 2) {
        putchar('\n');
        column = 0;
    }
    for (const char *text = whole; *text; column = 0) {
        int length = (int)strlen(text);
        if (length > LINE_WIDTH - TEXT_COLUMN)
            length = (int)((char *)memrchr(text, ' ', LINE_WIDTH - TEXT_COLUMN + 1) - text);
        printf("%*s%.*s\n", TEXT_COLUMN - column, "", length, text);
        text += length + (text[length] == ' ');
    }
    free(whole);
}

static void print_help(const struct option_row *row)
{
    const struct subcommand *only = described;
    if (only && !(row->flags & only->option_flags) &&
        !text_matches(row->name, only->option_names ?: ""))
        return;
    int column = printf(row->flags & OPTION_MAY_BE_ENDLESS ? "  --%s[%s%s]" : "  --%s%s%s",
                        row->name, row->argument ? "=" : "", row->argument ?: "");
    print_beside(column, text_format(row->default_text ? "%s (default: %s)" : "%s", row->help,
                                     row->default_text));
}

static void print_subcommand(const struct subcommand *row)
{
    printf("Usage: mpiguard %s %s\n%s\n\nOptions:\n", row->name, row->arguments, row->description);
    print_options(print_help);
    printf("  --help                      print this text\n\nExit status: %s\n", row->status);
}

void help_print(void)
{
    if (described && described->summary) {
        print_subcommand(described);
        return;
    }
    puts("Usage: mpiguard [OPTION...] [--] COMMAND [ARGUMENT...]\n"
         "Checks the MPI calls of unmodified programs while they run.\n\n"
         "  mpiguard mpirun -n 4 ./app  around a job\n"
         "  mpiguard ctest              around anything that starts jobs\n"
         "  srun -n 512 mpiguard ./app  inside a launcher\n\n"
         "Subcommands, each with a --help of its own:");
    for (const struct subcommand *row = listed; row->name; row++)
        if (row->summary)
            print_beside(printf("  %s %s", row->name, row->arguments),
                         text_format("%s", row->summary));
    puts("\nOptions:");
    print_options(print_help);
    puts("  --print-preload             print the path to put in LD_PRELOAD\n"
         "  --help, --version           print this text, or the version\n\n"
         "Options may also be set as MPIGUARD_OPTIONS=level=local:log-dir=out\n\n"
         "Exit status: 66 if a finding reaches --fail-on; else the command's own, if not\n"
         "0; else 125 if the run was not fully checked, or a report could not be written.");
}

static void print_escaped(const char *text, char special)
{
    for (; *text; text++)
        printf(*text == special ? "\\%c" : "%c", *text);
}

static void print_markdown(const struct option_row *row)
{
    static const char *const readers[] = {
        "", [OPTION_FOR_RANKS] = "ranks", [OPTION_FOR_REPORT] = "report", "ranks, report"};
    if (row == option_table)
        puts("| option | meaning | default | read by |\n| --- | --- | --- | --- |");
    printf("| `--%s%s", row->name, row->argument ? "=" : "");
    print_escaped(row->argument ?: "", '|');
    printf("` | %s | %s | %s |\n", row->help, row->default_text ?: "",
           readers[row->flags & (OPTION_FOR_RANKS | OPTION_FOR_REPORT)]);
}

static void print_man(const struct option_row *row)
{
    fputs(".TP\n\\fB\\-\\-", stdout);
    print_escaped(row->name, '-');
    printf("%s%s\\fR\n\\&", row->argument ? "=\\fI" : "", row->argument ?: "");
    print_escaped(row->help, '-');
    printf(row->default_text ? " (default: %s)\n" : "\n", row->default_text);
}

static void print_word(const struct option_row *row)
{
    printf("--%s%s%s\n", row->name, row->argument ? "=" : "", row->argument ?: "");
}

int list_options_main(int argc, char **argv)
{
    static const struct {
        const char *name;
        option_printer *print;
    } forms[] = {{"markdown", print_markdown}, {"man", print_man}, {"words", print_word}};
    for (size_t i = 0; argc == 1 && i < LENGTH_OF(forms); i++) {
        if (strcmp(argv[0], forms[i].name) == 0) {
            print_options(forms[i].print);
            return EXIT_SUCCESS;
        }
    }
    complain("list-options takes markdown, man or words");
    return STATUS_UNCHECKED;
}
