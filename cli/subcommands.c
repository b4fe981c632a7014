#include "cli/subcommands.h"

#include "base/option_table.h"

#include <string.h>

const struct subcommand subcommands[] = {
    {"report", report_main, "[OPTION...] DIR...", "merge the logs of earlier runs",
     "Reads every log in and below the folders, as --log-dir has kept them, and\n"
     "reports on all their jobs at once. Nothing is run again.\n\n"
     "  mpiguard --log-dir=logs ctest\n"
     "  mpiguard report logs --html=report.html",
     "66 if a finding reaches --fail-on; else 125 if the logs show a gap\n"
     "or hold no job, or a report could not be written; else 0.",
     .option_flags = OPTION_FOR_REPORT},
    {"status", status_main, "[OPTION...] [DIR]", "say where each rank of a running job is",
     "Asks the ranks of a running job where they are, without disturbing them. Ranks\n"
     "in the same place form a group, and the odd one out comes first. DIR is the\n"
     "job's --log-dir. Without it, your jobs on this host are shown.\n\n"
     "  mpiguard status\n"
     "  mpiguard status logs --json=status.json\n\n"
     "`mpiguard explain hang` says how to read it.",
     "125 if there is no such job; else 0.", .option_names = "json"},
    {"diff", diff_main, "[--ignore=PLACE...] DIR DIR",
     "name the first difference between two recorded runs",
     "Compares what each call sent and got in two runs that --record has kept. It\n"
     "names the first difference, and says whether the program computed other data,\n"
     "messages arrived in another order, or the library gave another result.\n"
     "--ignore leaves out the data of the calls made within a function, a file or\n"
     "FILE:LINE, such as those that exchange times.\n\n"
     "  mpiguard --record=here mpirun -n 4 ./app\n"
     "  mpiguard diff here there --ignore=print_timers",
     .status = "0 if the runs are alike; 1 if they differ; 125 if they cannot be\n"
               "compared."},
    {"explain", explain_main, "[RULE...]", "describe a rule, or list them all",
     "Prints a rule's page of the manual: what it flags, a wrong and a right example,\n"
     "and its limits. Without a rule, it lists them all with their severities.\n\n"
     "  mpiguard explain uninit-payload\n"
     "  mpiguard explain hang             what to do about a job that hangs",
     .status = "125 if there is no such rule; else 0."},
    {"cc", compile_main, "COMPILER ARGUMENT...", "compile so that loads and stores are checked",
     "Runs gcc, gfortran or clang, or an MPI wrapper of one, with flags that let\n"
     "mpiguard see the program's own loads and stores. Use it to compile and to link,\n"
     "and then run the program under mpiguard as usual.\n\n"
     "  mpiguard cc mpicc -O2 -o app app.c\n"
     "  make CC='mpiguard cc mpicc'",
     .status = "the compiler's; 125 if it, or one of its flags, is not supported."},
    {"doctor", doctor_main, "[OPTION...] [LAUNCHER...]",
     "check this machine, and list what its MPI gets wrong",
     "Says whether mpiguard can check the MPI libraries of this machine. Given a\n"
     "launcher and its arguments, it also tests the results of that library's calls.\n\n"
     "  mpiguard doctor\n"
     "  mpiguard doctor mpirun -n 2",
     "66 if the library gives a wrong result; else 125 if something\n"
     "could not be checked; else 0.",
     .option_names = "doctor-*|log-dir|backend-dir|fail-on|error-exitcode|suppressions|"
                     "gen-suppressions|json|sarif|junit|html"},
    {"build-backend", build_backend_main, "[OPTION...] [MPICC] [SETTING...]",
     "build the back end for an MPI that has none",
     "Builds the part of mpiguard that depends on mpi.h, for the library behind MPICC,\n"
     "or behind mpicc. It needs no checkout and no root, but a C compiler, make,\n"
     "python3 and the headers that configure asks for. Your jobs then find the result\n"
     "by themselves. Each SETTING goes to configure.\n\n"
     "  mpiguard build-backend /opt/mpich/bin/mpicc\n"
     "  mpiguard build-backend --backend-dir=$SCRATCH/mpiguard cc CC=gcc",
     "0 if that MPI now has a back end; else 125.", .option_names = "backend-dir"},
    {"show-record", .main = show_record_main},
    {"start-rank", .main = start_rank_main},
    {"list-options", .main = list_options_main},
    {0},
};

const struct subcommand *subcommand_find(const char *name)
{
    for (const struct subcommand *row = subcommands; name && row->name; row++)
        if (strcmp(name, row->name) == 0)
            return row;
    return NULL;
}
