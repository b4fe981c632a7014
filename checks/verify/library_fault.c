#include "checks/verify/library_fault.h"

#include "report/rank.h"

#include <pthread.h>
#include <string.h>

static char version[MPI_MAX_LIBRARY_VERSION_STRING];

void verify_note_unreadable(void)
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

const char *library_version_line(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_version);
    return version;
}

void library_fault_emit(struct finding *finding, const char *unless)
{
    finding_detail(finding, "library: %s", library_version_line());
    finding_detail(finding, "the program is not at fault%s%s", unless ? ", unless " : "",
                   unless ? unless : "");
    finding_emit(finding);
}
