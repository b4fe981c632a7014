#include "report/facts/settings.h"

#include "base/macros.h"
#include "report/launcher.h"
#include "report/secrets.h"

#include <fnmatch.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NAME_BYTES_MAX = 128, VALUE_BYTES_MAX = 512 };

/* clang-format off */
static const char *const allowed[] = {
    "SLURM_JOB_ID", "SLURM_JOB_NODELIST", "SLURM_JOB_NUM_NODES", "SLURM_JOB_PARTITION",
    "SLURM_JOB_CPUS_PER_NODE", "SLURM_STEP_ID", "SLURM_STEP_NUM_*", "SLURM_NNODES", "SLURM_NTASKS*",
    "SLURM_TASKS_PER_NODE", "SLURM_CPUS_*", "SLURM_CPU_BIND*", "SLURM_MEM_PER_*", "SLURM_MPI_TYPE",
    "SLURM_DISTRIBUTION", "SLURM_THREADS_PER_CORE", "SLURM_GPUS*",
    "OMPI_MCA_pml*", "OMPI_MCA_btl*", "OMPI_MCA_mtl*", "OMPI_MCA_osc*", "OMPI_MCA_coll*",
    "OMPI_MCA_op", "OMPI_MCA_op_*", "OMPI_MCA_io*", "OMPI_MCA_mpi_*", "OMPI_MCA_smsc*",
    "OMPI_MCA_shmem*", "OMPI_MCA_hwloc_*", "OMPI_MCA_rmaps_*", "PRTE_MCA_rmaps_*",
    "MPIR_CVAR_*", "MPICH_*", "I_MPI_FABRICS", "I_MPI_PIN*", "I_MPI_ADJUST_*", "I_MPI_OFI_*",
    "MV2_USE_*", "MV2_CPU_*", "MV2_ENABLE_*", "MVP_USE_*", "MVP_CPU_*", "MVP_ENABLE_*",
    "UCX_TLS", "UCX_NET_DEVICES", "UCX_RNDV_*", "UCX_MEMTYPE_*", "FI_PROVIDER", "FI_MR_CACHE_*",
    "OMP_NUM_THREADS", "OMP_PLACES", "OMP_PROC_BIND", "OMP_STACKSIZE", NULL};
/* clang-format on */

/* The families above are open-ended. */
static const char *const secret_words[] = {"key", "token", "secret", "passw", "auth", "credential"};

static bool is_allowed(const char *name)
{
    const char *const *pattern = allowed;
    while (*pattern && (**pattern != *name || fnmatch(*pattern, name, 0) != 0))
        pattern++;
    for (size_t i = 0; *pattern && i < LENGTH_OF(secret_words); i++)
        if (strcasestr(name, secret_words[i]))
            return false;
    return *pattern && !secret_is_named(name, strlen(name));
}

json_t *settings_allowed(void)
{
    json_t *settings = json_object();
    for (char **entry = environ; entry && *entry; entry++) {
        char name[NAME_BYTES_MAX], value[VALUE_BYTES_MAX];
        size_t length = strcspn(*entry, "=");
        if (length >= sizeof name || !(*entry)[length])
            continue;
        *(char *)mempcpy(name, *entry, length) = '\0';
        if (is_allowed(name)) {
            secrets_hide(value, sizeof value, *entry + length + 1, strlen(*entry + length + 1));
            json_set_text(settings, name, value);
        }
    }
    return settings;
}

json_t *settings_launcher(void)
{
    /* A launcher may run inside another's allocation, so the inner ones come first. */
    static const struct {
        const char *variable, *name;
    } marks[] = {{"OMPI_COMM_WORLD_RANK", "Open MPI's mpirun"},
                 {"MPI_LOCALRANKID", "Hydra (mpiexec)"},
                 {"PALS_RANKID", "PALS"},
                 {"FLUX_TASK_RANK", "Flux"},
                 {"SLURM_STEP_ID", "srun"},
                 {"PMIX_RANK", "a PMIx launcher"}};
    if (!launcher_is_present())
        return json_string("none");
    for (size_t i = 0; i < LENGTH_OF(marks); i++)
        if (getenv(marks[i].variable))
            return json_string(marks[i].name);
    return json_string("a PMI launcher");
}
