/* PMIx counts its users, so we can join beside the MPI library. Its few types that are needed here
 * have had this layout since version 2.
 *
 * Open MPI 4 loads PMIx in MPI_Init, and we sign before that. Open MPI 5 is linked to PMIx, and
 * skips part of its own start if it finds PMIx started, so there we sign afterwards. */
#include "base/program_heap.h"
#include "state/transport/launcher/store.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { PMIX_SUCCESS = 0, PMIX_BOOL = 1, PMIX_INT = 6, PMIX_GLOBAL = 3 };
enum { LATE_MARK_SECONDS = 10, LATE_MARK_POLL_MICROSECONDS = 1000 };

#define LIBRARY_NAME "libpmix.so.2"

struct pmix_process {
    char space[256];
    uint32_t rank;
};

struct pmix_value {
    uint16_t type;
    union {
        bool flag;
        int integer;
        uint64_t room[3];
    };
};

struct pmix_info {
    char key[512];
    uint32_t flags;
    struct pmix_value value;
};

static struct {
    const char *(*get_version)(void);
    int (*init)(struct pmix_process *, struct pmix_info *, size_t);
    int (*put)(uint8_t scope, const char *key, struct pmix_value *);
    int (*get)(const struct pmix_process *, const char *key, const struct pmix_info *, size_t,
               struct pmix_value **);
    int (*commit)(void);
    int (*is_initialized)(void);
    int (*finalize)(const struct pmix_info *, size_t);
} pmix;

static struct pmix_process self;

static bool bind_functions(void *library)
{
    pmix.get_version = dlsym(library, "PMIx_Get_version");
    pmix.init = dlsym(library, "PMIx_Init");
    pmix.put = dlsym(library, "PMIx_Put");
    pmix.get = dlsym(library, "PMIx_Get");
    pmix.commit = dlsym(library, "PMIx_Commit");
    pmix.is_initialized = dlsym(library, "PMIx_Initialized");
    pmix.finalize = dlsym(library, "PMIx_Finalize");
    return pmix.get_version && pmix.init && pmix.put && pmix.get && pmix.commit &&
           pmix.is_initialized && pmix.finalize;
}

static void *loaded_library(void)
{
    return dlopen(LIBRARY_NAME, RTLD_LAZY | RTLD_NOLOAD);
}

static bool is_launched_by_pmix(void)
{
    return getenv("PMIX_NAMESPACE") && getenv("PMIX_RANK");
}

static bool join_and_sign(void)
{
    if (pmix.init(&self, NULL, 0) != PMIX_SUCCESS)
        return false;
    pmix.put(PMIX_GLOBAL, STORE_KEY, &(struct pmix_value){.type = PMIX_BOOL, .flag = true});
    return true;
}

/* MPI_Init commits the mark with its own data. The library may have a copy of PMIx of its own, so
 * we load one only if the launcher runs that very version. */
static bool sign_early(void)
{
    const char *version = getenv("PMIX_VERSION");
    if (!is_launched_by_pmix() || !version || loaded_library())
        return false;
    void *library = dlopen(LIBRARY_NAME, RTLD_LAZY | RTLD_GLOBAL);
    if (!library)
        return false;
    if (bind_functions(library) && strstr(pmix.get_version(), version))
        return join_and_sign();
    dlclose(library);
    return false;
}

static bool sign_late(void)
{
    void *library = is_launched_by_pmix() ? loaded_library() : NULL;
    if (!library || !bind_functions(library) || !pmix.is_initialized() || !join_and_sign())
        return false;
    pmix.commit();
    return true;
}

static bool look_up(int world_rank, const struct pmix_info *directives, size_t count)
{
    struct pmix_process process = self;
    struct pmix_value *value = NULL;
    process.rank = (uint32_t)world_rank;
    bool is_found = pmix.get(&process, STORE_KEY, directives, count, &value) == PMIX_SUCCESS;
    program_free(value);
    return is_found;
}

static const struct pmix_info at_once = {"pmix.immediate", 0, {PMIX_BOOL, .flag = true}};

/* A large job may fetch another host's data only on demand. The server then waits for a missing key
 * to turn up, so that needs a time limit. */
static const struct pmix_info within_seconds_and_anew[] = {
    {"pmix.timeout", 0, {PMIX_INT, .integer = 2}},
    {"pmix.get.refresh", 0, {PMIX_BOOL, .flag = true}},
};

static bool has_signed_early(int world_rank)
{
    static int last_absent = -1;
    if (world_rank != last_absent &&
        (look_up(world_rank, &at_once, 1) || look_up(world_rank, within_seconds_and_anew, 1)))
        return true;
    last_absent = world_rank;
    return false;
}

/* The ranks leave MPI_Init together, so a mark that is to come comes soon. */
static bool has_signed_late(int world_rank)
{
    static time_t deadline;
    if (!deadline)
        deadline = time(NULL) + LATE_MARK_SECONDS;
    while (!look_up(world_rank, &at_once, 1) && !look_up(world_rank, within_seconds_and_anew, 2)) {
        if (time(NULL) > deadline)
            return false;
        usleep(LATE_MARK_POLL_MICROSECONDS);
    }
    return true;
}

static void pmix_close(void)
{
    pmix.finalize(NULL, 0);
}

const struct store pmix_store = {sign_early, has_signed_early, pmix_close, NULL};
const struct store late_pmix_store = {sign_late, has_signed_late, pmix_close, NULL};
