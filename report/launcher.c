#include "report/launcher.h"

#include "base/files.h"
#include "base/hashing.h"
#include "base/macros.h"
#include "base/names.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

static int number_from(const char *name, int otherwise)
{
    const char *text = getenv(name);
    if (!text || !*text)
        return otherwise;
    char *end;
    long number = strtol(text, &end, 10);
    return *end || number < 0 || number > INT_MAX ? otherwise : (int)number;
}

/* Batch scripts and salloc's shell have a SLURM_PROCID too, but no step of an ordinary number; and
 * the shell of `srun --pty` is no rank either. */
static int slurm_number(const char *name)
{
    bool is_task = number_from("SLURM_STEP_ID", -1) >= 0 && !getenv("SLURM_PTY_PORT");
    return is_task ? number_from(name, -1) : -1;
}

static int rank_or_none(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "PMI_ID",
                                        "PALS_RANKID"};
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        if (number_from(names[i], -1) >= 0)
            return number_from(names[i], -1);
    return slurm_number("SLURM_PROCID");
}

bool launcher_is_present(void)
{
    return rank_or_none() >= 0;
}

bool launcher_is_named(const char *name)
{
    return text_starts_with(name, "mpirun") || text_starts_with(name, "mpiexec") ||
           strcmp(name, "orterun") == 0 || strcmp(name, "prterun") == 0 ||
           strcmp(name, "srun") == 0;
}

int launcher_rank(void)
{
    return launcher_is_present() ? rank_or_none() : 0;
}

int launcher_size(void)
{
    int size = number_from("OMPI_COMM_WORLD_SIZE",
                           number_from("PMI_SIZE", slurm_number("SLURM_STEP_NUM_TASKS")));
    return size > 0 ? size : 1;
}

bool launcher_is_first_on_host(void)
{
    int otherwise = number_from("MPI_LOCALRANKID", number_from("SLURM_LOCALID", launcher_rank()));
    return number_from("OMPI_COMM_WORLD_LOCAL_RANK", otherwise) == 0;
}

/* Hydra puts no job id into the environment. But each of its proxies, which made the rank's PMI
 * socket, is told on its command line how to reach the one mpiexec. 0 if this is not Hydra. */
static uint64_t hydra_job_key(void)
{
    struct ucred proxy;
    socklen_t size = sizeof proxy;
    if (getsockopt(number_from("PMI_FD", -1), SOL_SOCKET, SO_PEERCRED, &proxy, &size) != 0)
        return 0;
    char path[32], words[2048];
    snprintf(path, sizeof path, "/proc/%d/cmdline", (int)proxy.pid);
    ssize_t length = file_read_start(path, words, sizeof words);
    uint64_t key = 0;
    bool is_wanted = false;
    for (const char *word = words; word - words < length; word += strlen(word) + 1) {
        if (is_wanted)
            key = hash_text(key, word);
        is_wanted = strcmp(word, "--control-port") == 0 || strcmp(word, "--pgid") == 0 ||
                    strcmp(word, "--upstream-port") == 0;
    }
    return key;
}

static uint64_t job_hash(void)
{
    uint64_t key = hydra_job_key();
    if (key)
        return key;
    static const char *const names[] = {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports",
                                        "PMI_JOBID", "PALS_APID", "SLURM_JOB_ID"};
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        key = hash_text(key, getenv(names[i]) ?: "");
    return hash_number(key, number_from("SLURM_STEP_ID", -1));
}

struct job_key launcher_job_key(void)
{
    struct job_key key;
    snprintf(key.text, sizeof key.text, "%016" PRIx64, job_hash());
    return key;
}
