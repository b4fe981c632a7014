/* PMIx counts its users, so we can join beside the MPI library. Only its header is needed to build:
 * the functions are looked up in whichever copy of it the job uses.
 *
 * Open MPI 4 loads PMIx in MPI_Init, and we join before that. Open MPI 5 is linked to PMIx, and
 * skips part of its own start if it finds PMIx started, so there we join afterwards. */
#include "state/transport/launcher/store.h"

#include "base/program_heap.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifdef HAVE_PMIX
#include <pmix.h>

#define LIBRARY_NAME "libpmix.so.2"
#define PMIX(name) ((__typeof__(PMIx_##name) *)dlsym(library, "PMIx_" #name))

enum { LATE_MARK_SECONDS = 10, LATE_MARK_POLL_MICROSECONDS = 1000 };

static void *library;
static pmix_proc_t self;
static pmix_key_t store_key;

static bool is_launched_by_pmix(void)
{
    return getenv("PMIX_NAMESPACE") && getenv("PMIX_RANK");
}

static bool has_all_functions(void)
{
    return library && PMIX(Get_version) && PMIX(Init) && PMIX(Put) && PMIX(Get) && PMIX(Commit) &&
           PMIX(Initialized) && PMIX(Finalize);
}

static bool join_and_mark(const char *key)
{
    if (PMIX(Init)(&self, NULL, 0) != PMIX_SUCCESS)
        return false;
    (void)snprintf(store_key, sizeof store_key, "%s", key);
    PMIX(Put)(PMIX_GLOBAL, store_key, &(pmix_value_t){PMIX_BOOL, .data.flag = true});
    return true;
}

/* A large job may fetch another host's data only on demand. The server then waits for a missing key
 * to turn up, so the second try has a time limit. */
static bool look_up(int world_rank, bool refreshes_cache)
{
    static const pmix_info_t at_once = {PMIX_IMMEDIATE, 0, {PMIX_BOOL, .data.flag = true}};
    static const pmix_info_t patiently[] = {
        {PMIX_TIMEOUT, 0, {PMIX_INT, .data.integer = 2}},
        {PMIX_GET_REFRESH_CACHE, 0, {PMIX_BOOL, .data.flag = true}},
    };
    pmix_proc_t process = self;
    pmix_value_t *value = NULL;
    process.rank = (pmix_rank_t)world_rank;
    bool is_found =
        PMIX(Get)(&process, store_key, &at_once, 1, &value) == PMIX_SUCCESS ||
        PMIX(Get)(&process, store_key, patiently, 1 + refreshes_cache, &value) == PMIX_SUCCESS;
    program_free(value);
    return is_found;
}

static bool has_early_mark(int world_rank)
{
    static int last_absent = -1;
    if (world_rank != last_absent && look_up(world_rank, false))
        return true;
    last_absent = world_rank;
    return false;
}

/* The ranks leave MPI_Init together, so a mark that is to come comes soon. */
static bool has_late_mark(int world_rank)
{
    static time_t deadline;
    if (!deadline)
        deadline = time(NULL) + LATE_MARK_SECONDS;
    while (!look_up(world_rank, true)) {
        if (time(NULL) > deadline)
            return false;
        usleep(LATE_MARK_POLL_MICROSECONDS);
    }
    return true;
}

static void leave(void)
{
    PMIX(Finalize)(NULL, 0);
}

/* MPI_Init commits the mark with its own data. The MPI library may have a private copy of PMIx, so
 * we load one only if the launcher runs that very version. */
const struct store *store_join_pmix_before_init(const char *key)
{
    static const struct store store = {has_early_mark, leave, NULL};
    const char *version = getenv("PMIX_VERSION");
    if (!is_launched_by_pmix() || !version || dlopen(LIBRARY_NAME, RTLD_LAZY | RTLD_NOLOAD))
        return NULL;
    library = dlopen(LIBRARY_NAME, RTLD_LAZY | RTLD_GLOBAL);
    if (has_all_functions() && strstr(PMIX(Get_version)(), version))
        return join_and_mark(key) ? &store : NULL;
    if (library)
        dlclose(library);
    return NULL;
}

const struct store *store_join_pmix_after_init(const char *key)
{
    static const struct store store = {has_late_mark, leave, NULL};
    library = is_launched_by_pmix() ? dlopen(LIBRARY_NAME, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!has_all_functions() || !PMIX(Initialized)() || !join_and_mark(key))
        return NULL;
    PMIX(Commit)();
    return &store;
}
#else
const struct store *store_join_pmix_before_init(const char *key)
{
    (void)key;
    return NULL;
}

const struct store *store_join_pmix_after_init(const char *key)
{
    (void)key;
    return NULL;
}
#endif
