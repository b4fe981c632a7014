/* Puts this folder's functions in the place of the library's. */
#include "interpose/replay/replay.h"

#include "interpose/replay/library.h"
#include "interpose/wrapper.h"
#include "report/launcher.h"
#include "report/replay/script.h"

#include <string.h>
#include <unistd.h>

#define ROW(name, ...) {"MPI_" #name, replayed_##name, .real = (void **)&real_functions.name},
static struct replaced {
    const char *name;
    void *ours, **real;
    void *twin; /* the library's MPI_X, which is usually its PMPI_X too */
} replaced[] = {REPLAYED_FUNCTIONS(ROW)};

static bool is_attached;

void replay_attach(void *(*find)(const char *name))
{
    if (options.explore && launcher_rank() == 0)
        complain("note: only the mpiguard command can explore, as it must start the job again");
    if (options.replay && !script_is_safe())
        _exit(STATUS_UNCHECKED);
    if (!(is_attached = options.record || options.replay))
        return;
    for (struct replaced *row = replaced; row < replaced + LENGTH_OF(replaced); row++) {
        for (unsigned index = 0; index < function_count; index++) {
            if (strcmp(functions[index].name, row->name) != 0)
                continue;
            *row->real = library_functions[index];
            row->twin = find(row->name);
            library_functions[index] = row->ours;
        }
    }
}

void *replay_substitute(void *function)
{
    for (size_t index = 0; is_attached && index < LENGTH_OF(replaced); index++)
        if (function == *replaced[index].real || function == replaced[index].twin)
            return replaced[index].ours;
    return function;
}
