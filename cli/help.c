#include "cli/help.h"

#include "base/option_table.h"
#include "cli/subcommands.h"

#include <string.h>

enum { TEXT_COLUMN = 30, LINE_WIDTH = 80 };

/* Continues a line that has reached `column`. */
static void write_description(FILE *out, int column, const char *text)
{
    if (column > TEXT_COLUMN - 2) {
        fputc('\n', out);
        column = 0;
    }
    while (*text) {
        int length = (int)strlen(text);
        if (length > LINE_WIDTH - TEXT_COLUMN)
            length = (int)((char *)memrchr(text, ' ', LINE_WIDTH - TEXT_COLUMN + 1) - text);
        fprintf(out, "%*s%.*s\n", TEXT_COLUMN - column, "", length, text);
        text += length + (text[length] == ' ');
        column = 0;
    }
}

static void write_option(FILE *out, const struct option_row *row)
{
    int column = fprintf(out, "  --%s", row->name);
    if (row->argument)
        column += fprintf(out, "=%s", row->argument);
    char text[256];
    if (row->default_text)
        snprintf(text, sizeof text, "%s (default: %s)", row->help, row->default_text);
    write_description(out, column, row->default_text ? text : row->help);
}

void help_write(FILE *out)
{
    fputs("Usage: mpiguard [OPTION...] [--] COMMAND [ARGUMENT...]\n"
          "Checks the MPI calls of unmodified programs while they run.\n\n"
          "  mpiguard mpirun -n 4 ./app  around a job\n"
          "  mpiguard ctest              around anything that starts jobs\n"
          "  srun -n 512 mpiguard ./app  inside a launcher\n\n"
          "Subcommands:\n",
          out);
    for (const struct subcommand *row = subcommands; row->name; row++)
        if (row->help)
            write_description(out, fprintf(out, "  %s %s", row->name, row->arguments), row->help);
    fputs("\nOptions:\n", out);
    for (const struct option_row *row = option_table; row->name; row++)
        if (!(row->flags & OPTION_INTERNAL))
            write_option(out, row);
    write_description(out, fprintf(out, "  --print-preload"),
                      "print the path to put in LD_PRELOAD");
    write_description(out, fprintf(out, "  --help, --version"), "print this text, or the version");
    fputs("\nOptions may also be set as MPIGUARD_OPTIONS=level=local:log-dir=out\n\n"
          "Exit status: 66 if a finding reaches --fail-on; else the command's own, if not\n"
          "0; else 125 if the run was not fully checked, or a report could not be written.\n",
          out);
}
