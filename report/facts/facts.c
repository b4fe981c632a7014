#include "report/facts/facts.h"

#include "base/macros.h"
#include "base/options.h"
#include "report/facts/binaries.h"
#include "report/facts/machine.h"
#include "report/facts/settings.h"
#include "report/log.h"
#include "report/rank_internal.h"
#include "symbols/place.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <stdlib.h>
#include <sys/utsname.h>

static json_t *limits(void)
{
    static const struct {
        const char *key;
        int resource;
    } rows[] = {{"locked_memory", RLIMIT_MEMLOCK}, {"open_files", RLIMIT_NOFILE},
                {"file_size", RLIMIT_FSIZE},       {"stack", RLIMIT_STACK},
                {"address_space", RLIMIT_AS},      {"processes", RLIMIT_NPROC},
                {"core_size", RLIMIT_CORE}};
    json_t *object = json_object();
    for (size_t i = 0; i < LENGTH_OF(rows); i++)
        json_set_text(object, rows[i].key, machine_limit_text(rows[i].resource).text);
    return object;
}

static void add_machine(json_t *facts)
{
    struct utsname system;
    if (uname(&system) == 0)
        json_set_text(facts, "kernel", system.release);
    json_set_text(facts, "glibc", gnu_get_libc_version());
    json_set_text(facts, "cpu", machine_processor().text);
    char *affinity = machine_affinity(NULL);
    json_set_text(facts, "cpu_affinity", affinity);
    free(affinity);
    json_object_set_new(facts, "limits", limits());
    uint64_t free_bytes;
    if (machine_free_space(SHARED_MEMORY_FOLDER, &free_bytes))
        json_set_text(facts, "shared_memory_free", machine_bytes_text(free_bytes).text);
}

void facts_log(const char *library_version, const void *library_code)
{
    if (!options.log_dir && !options.fallback_log_dir)
        return;
    int saved_errno = errno;
    json_t *facts = json_object();
    json_set_text(facts, "mpi_library", place_of_frame((const char *)library_code + 1).path);
    json_set_text(facts, "mpi_version", library_version);
    json_object_set_new(facts, "compiler", binary_compilers("/proc/self/exe"));
    json_object_set_new(facts, "build_ids", binaries_build_ids(library_code));
    json_object_set_new(facts, "launcher", settings_launcher());
    add_machine(facts);
    json_object_set_new(facts, "settings", settings_allowed());
    rank_claim_log();
    log_write(json_pack("{ss so}", "type", "identity", "properties", facts));
    errno = saved_errno;
}
