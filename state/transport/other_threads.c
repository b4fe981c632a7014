#include "state/transport/other_threads.h"

#include "base/files.h"
#include "state/memory/mappings.h"
#include "state/thread.h"
#include "state/transport/wait.h"
#include "symbols/place.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* Of thread ids, as ints. */
static struct byte_buffer earlier, ignored;

static bool list_threads(struct byte_buffer *ids)
{
    DIR *folder = opendir("/proc/self/task");
    if (!folder)
        return false;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int id = (int)strtol(entry->d_name, NULL, 10);
        if (id > 0)
            byte_buffer_append(ids, &id, sizeof id);
    }
    closedir(folder);
    return true;
}

static bool contains(const struct byte_buffer *ids, unsigned long id)
{
    BYTE_BUFFER_EACH(int, listed, ids)
    if ((unsigned long)*listed == id)
        return true;
    return false;
}

void other_threads_begin_ignoring(void)
{
    list_threads(&earlier);
}

void other_threads_end_ignoring(void)
{
    struct byte_buffer ids = {0};
    if (earlier.size)
        list_threads(&ids);
    BYTE_BUFFER_EACH(int, id, &ids)
    if (!contains(&earlier, (unsigned long)*id))
        byte_buffer_append(&ignored, id, sizeof *id);
    byte_buffer_free(&ids);
    byte_buffer_free(&earlier);
}

static void read_thread_file(int id, const char *name, char *text, size_t capacity)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/self/task/%d/%s", id, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, capacity - 1);
    text[length > 0 ? length : 0] = '\0';
    if (file >= 0)
        close(file);
}

/* The fields of /proc/self/task/ID/syscall, for a futex call. */
enum { NUMBER, ADDRESS, OPERATION, VALUE, TIME_LIMIT, STACK_POINTER = 7, COUNTER, FIELD_COUNT };

/* Its wait is not marked private, but is on a thread's id, in memory that no other process has. */
static bool is_joining(const unsigned long *fields, const struct byte_buffer *all_ids)
{
    struct mapping mapping;
    return contains(all_ids, fields[VALUE]) &&
           mappings_find(fields[ADDRESS], &mapping) == MAPPING_FOUND && mapping.is_anonymous;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Whether the innermost code outside libc is a thread pool's. Another thread's stack cannot be
 * unwound from here, so its top is searched for an address in any object. */
static bool is_idle_in_pool(const unsigned long *fields)
{
    static const char *const pools[] = {"libgomp",  "libomp",      "libiomp",
                                        "libnvomp", "libopenblas", "libscipy_openblas"};
    unsigned long words[64] = {fields[COUNTER]};
    struct iovec into = {words + 1, sizeof words - sizeof *words};
    struct iovec from = {(void *)fields[STACK_POINTER], into.iov_len};
    process_vm_readv(getpid(), &into, 1, &from, 1, 0); /* the thread may end meanwhile */
    for (size_t i = 0; i < LENGTH_OF(words); i++) {
        const char *name = path_name(place_of_frame((const void *)words[i]).path);
        if (!*name || starts_with(name, "libc.so") || starts_with(name, "libpthread"))
            continue;
        for (size_t pool = 0; pool < LENGTH_OF(pools); pool++)
            if (starts_with(name, pools[pool]))
                return true;
        break;
    }
    return false;
}

/* In a futex wait with no time limit, that only another thread of this process can end. */
static bool is_parked(int id, const struct byte_buffer *all_ids, bool has_signal_handlers)
{
    char text[256], *rest = text;
    unsigned long fields[FIELD_COUNT];
    read_thread_file(id, "syscall", text, sizeof text);
    for (int i = 0; i < FIELD_COUNT; i++)
        fields[i] = strtoul(rest, &rest, 0);
    int command = (int)fields[OPERATION] & FUTEX_CMD_MASK;
    if (fields[NUMBER] != SYS_futex || fields[TIME_LIMIT] != 0 ||
        (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET))
        return false;
    if (!(fields[OPERATION] & FUTEX_PRIVATE_FLAG))
        return is_joining(fields, all_ids);
    return !has_signal_handlers || is_idle_in_pool(fields);
}

static bool add_context_switches(int id, uint64_t *sum)
{
    static const char label[] = "\nvoluntary_ctxt_switches:";
    char text[8192];
    read_thread_file(id, "status", text, sizeof text);
    const char *line = strstr(text, label);
    if (line)
        *sum += hash_pair((uint64_t)id, strtoull(line + strlen(label), NULL, 10));
    return line != NULL;
}

static bool is_waiting(int id)
{
    const struct wait *wait = wait_first();
    while (wait && wait->thread_id != id)
        wait = wait->next;
    return wait != NULL;
}

/* Such a thread may sleep on a futex too, but the library will wake it. */
static bool is_any_inside_library(void)
{
    int count = 0;
    for (const struct thread *thread = thread_first(); thread; thread = thread->next)
        count += !thread->has_ended && PEEK(thread->current);
    for (const struct wait *wait = wait_first(); wait; wait = wait->next)
        count--;
    return count > 0;
}

bool other_threads_are_parked(bool has_signal_handlers, uint64_t *activity)
{
    struct byte_buffer ids = {0};
    bool are_parked = !is_any_inside_library() && list_threads(&ids);
    *activity = 0;
    BYTE_BUFFER_EACH(int, id, &ids)
    if (are_parked && !contains(&ignored, (unsigned long)*id) && !is_waiting(*id))
        are_parked =
            is_parked(*id, &ids, has_signal_handlers) && add_context_switches(*id, activity);
    byte_buffer_free(&ids);
    return are_parked;
}
