/* MPICH's launcher speaks PMI-1, a line each way, over a descriptor that it hands to each rank. */
#include "state/transport/launcher/store.h"

#include "base/macros.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { IDLE_MILLISECONDS = 250 };

static int descriptor;
static char space[256];
static const char *store_key;

/* An empty line if there is none. */
static const char *read_reply(void)
{
    static char reply[1024];
    size_t length = 0;
    while (length == 0 || reply[length - 1] != '\n') {
        ssize_t got =
            TEMP_FAILURE_RETRY(read(descriptor, reply + length, sizeof reply - 1 - length));
        if (got <= 0)
            return "";
        length += (size_t)got;
    }
    reply[length] = '\0';
    return reply;
}

PRINTF_LIKE(1) static const char *ask(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int written = vdprintf(descriptor, format, arguments);
    va_end(arguments);
    return written > 0 ? read_reply() : "";
}

static bool has_mark(int world_rank)
{
    return strstr(ask("cmd=get kvsname=%s key=%s-%d\n", space, store_key, world_rank), " rc=0");
}

static void barrier(MPI_Comm communicator)
{
    struct pollfd reply = {.fd = descriptor, .events = POLLIN};
    if (dprintf(descriptor, "cmd=barrier_in\n") <= 0)
        return;
    /* A slower rank may still need something of ours that the library has queued. */
    for (int is_found; TEMP_FAILURE_RETRY(poll(&reply, 1, IDLE_MILLISECONDS)) == 0;)
        PMPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, communicator, &is_found, MPI_STATUS_IGNORE);
    read_reply();
}

const struct store *store_join_hydra(const char *key)
{
    static const struct store store = {has_mark, NULL, barrier};
    const char *number = getenv("PMI_FD");
    const char *rank = getenv("PMI_RANK");
    /* Only Hydra sets the last variable. Other servers of PMI-1 may not accept a second init. */
    if (!number || !rank || !getenv("MPI_LOCALNRANKS"))
        return NULL;
    store_key = key;
    descriptor = (int)strtol(number, NULL, 10);
    ask("cmd=init pmi_version=1 pmi_subversion=1\n"); /* the first one empties the store */
    const char *name = strstr(ask("cmd=get_my_kvsname\n"), " kvsname=");
    if (!name || sscanf(name, " kvsname=%255s", space) != 1)
        return NULL;
    const char *reply = ask("cmd=put kvsname=%s key=%s-%s value=1\n", space, key, rank);
    return strstr(reply, " rc=0") ? &store : NULL;
}
