#include "state/files/identity.h"

#include "base/hash_mix.h"
#include "base/hashing.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>

/* Hosts number their devices differently, and their local disks may well have one path under one
 * inode. The time of birth tells those apart; where there is none, the host has to. */
static uint64_t birth_or_host(const struct statx *status)
{
    struct utsname host = {0};
    if (status->stx_mask & STATX_BTIME)
        return hash_pair((uint64_t)status->stx_btime.tv_sec, status->stx_btime.tv_nsec);
    uname(&host);
    return XXH3_64bits(host.nodename, strlen(host.nodename));
}

struct file_facts file_facts_of(const char *name, char **path)
{
    const char *colon = strchr(name, ':');
    *path = realpath(name, NULL);
    if (!*path && colon)
        *path = realpath(colon + 1, NULL);
    struct statx status;
    if (!*path || statx(AT_FDCWD, *path, 0, STATX_BASIC_STATS | STATX_BTIME, &status) != 0)
        return (struct file_facts){0};
    uint64_t place = hash_pair(XXH3_64bits(*path, strlen(*path)), status.stx_ino);
    return (struct file_facts){hash_pair(place, birth_or_host(&status)) | 1,
                               (int64_t)status.stx_size, S_ISCHR(status.stx_mode)};
}
