#include "checks/verify/blame.h"

#include "report/rank.h"

#include <pthread.h>
#include <string.h>

static char version[MPI_MAX_LIBRARY_VERSION_STRING];

void blame_note_unreadable(void)
{
    rank_note_limit(RULES(RULE_WRONG_RESULT), "verification of some buffers and windows",
                    "the host may not read their memory");
}

static void read_version(void)
{
    PMPI_Get_library_version(version, &(int){0});
    version[strcspn(version, ",\n")] = '\0';
    for (char *tab; (tab = strchr(version, '\t'));)
        *tab = ' ';
}

const char *blame_library_name(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_version);
    return version;
}

void blame_library(struct finding *finding, const char *unless)
{
    finding_detail(finding, "library: %s", blame_library_name());
    finding_detail(finding, "the program is not at fault%s%s", unless ? ", unless " : "",
                   unless ? unless : "");
    finding_emit(finding);
}
