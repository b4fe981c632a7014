#include "report/facts/properties.h"

#include "base/files.h"
#include "base/names.h"
#include "base/options.h"
#include "report/facts/machine.h"
#include "report/launcher.h"
#include "report/log.h"
#include "report/rank.h"
#include "report/secrets.h"
#include "symbols/debug_info.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { NAME_BYTES_MAX = 128, VALUE_BYTES_MAX = 512 };

/* Reports get attached to public bug reports, and the rest of the environment may hold secrets. */
static const char shown_variables[] =
    "SLURM_JOB_@(ID|NODELIST|NUM_NODES|PARTITION|CPUS_PER_NODE)|SLURM_STEP_@(ID|NUM_*)|"
    "SLURM_@(NNODES|NTASKS*|TASKS_PER_NODE|CPUS_*|CPU_BIND*|MEM_PER_*|MPI_TYPE|DISTRIBUTION)|"
    "SLURM_@(THREADS_PER_CORE|GPUS*)|PRTE_MCA_rmaps_*|"
    "OMPI_MCA_@(pml|btl|mtl|osc|coll|op_|io|mpi_|smsc|shmem|hwloc_|rmaps_)*|OMPI_MCA_op|"
    "MPIR_CVAR_*|MPICH_*|I_MPI_@(FABRICS|PIN*|ADJUST_*|OFI_*)|MV[2P]_@(USE|CPU|ENABLE)_*|"
    "UCX_@(TLS|NET_DEVICES|RNDV_*|MEMTYPE_*)|FI_@(PROVIDER|MR_CACHE_*)|"
    "OMP_@(NUM_THREADS|PLACES|PROC_BIND|STACKSIZE)";

static bool is_shown(const char *name)
{
    /* The patterns above are open-ended, so a name must not even contain one of these. */
    static const char *const secret_words[] = {"key",   "token", "secret",
                                               "passw", "auth",  "credential"};
    for (size_t i = 0; i < LENGTH_OF(secret_words); i++)
        if (strcasestr(name, secret_words[i]))
            return false;
    return text_matches(name, shown_variables) && !secret_is_named(name, strlen(name));
}

static json_t *settings(void)
{
    json_t *shown = json_object();
    for (char **entry = environ; entry && *entry; entry++) {
        char name[NAME_BYTES_MAX], value[VALUE_BYTES_MAX];
        size_t length = strcspn(*entry, "=");
        if (length >= sizeof name || !(*entry)[length])
            continue;
        *(char *)mempcpy(name, *entry, length) = '\0';
        if (is_shown(name)) {
            secrets_hide(value, sizeof value, *entry + length + 1, strlen(*entry + length + 1));
            json_set_text(shown, name, value);
        }
    }
    return shown;
}

static void write_compilers(FILE *out, Elf *elf)
{
    const Elf_Data *data = debug_info_section(elf, ".comment");
    for (size_t start = 0, length; data && start < data->d_size; start += length + 1) {
        const char *text = (const char *)data->d_buf + start;
        length = strnlen(text, data->d_size - start);
        fprintf(out, "%s%.*s", length && ftell(out) ? "; " : "", (int)length, text);
    }
}

static void write_build_id(FILE *out, Elf *elf)
{
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    for (ssize_t i = 0; i < size; i++)
        fprintf(out, "%02x", ((const unsigned char *)bytes)[i]);
}

/* What `write` says of an ELF file; "" if that cannot be read. */
static json_t *read_binary(const char *path, void (*write)(FILE *, Elf *))
{
    char text[4096] = "";
    elf_version(EV_CURRENT);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    FILE *out = elf ? fmemopen(text, sizeof text - 1, "w") : NULL;
    if (out) {
        write(out, elf);
        fclose(out);
    }
    elf_end(elf);
    if (descriptor >= 0)
        close(descriptor);
    return json_text(text);
}

/* Of the object that holds `code`, under the name of its file. */
static void add_build_id(json_t *ids, const char *code)
{
    const char *path = place_of_frame(code + 1).path;
    json_t *name = json_text(path_name(path));
    json_object_set_new(ids, json_string_value(name), read_binary(path, write_build_id));
    json_decref(name);
}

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

void properties_log(const char *library_version, const void *library_code)
{
    if (!options.log_dir && !options.fallback_log_dir)
        return;
    int saved_errno = errno;
    json_t *facts = json_object();
    json_set_text(facts, "mpi_library", place_of_frame((const char *)library_code + 1).path);
    json_set_text(facts, "mpi_version", library_version);
    json_object_set_new(facts, "compiler", read_binary("/proc/self/exe", write_compilers));
    json_t *ids = json_object();
    add_build_id(ids, (const char *)getauxval(AT_ENTRY));
    add_build_id(ids, library_code);
    json_object_set_new(facts, "build_ids", ids);
    json_set_text(facts, "launcher", launcher_name());
    add_machine(facts);
    json_object_set_new(facts, "settings", settings());
    rank_claim_log();
    log_write(json_pack("{ss so}", "type", "identity", "properties", facts));
    errno = saved_errno;
}
