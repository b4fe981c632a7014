#include "report/flight/file.h"

#include "base/files.h"
#include "base/hash_mix.h"
#include "base/hashing.h"
#include "report/flight/questions.h"
#include "report/launcher.h"
#include "report/log.h"
#include "symbols/place.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* A write past the limit on a file's size would raise SIGXFSZ. */
enum { FILE_BYTES_MAX = 16 << 20 };
enum { NOTED_BITS = 15, NOTED_PROBES = 16 };

struct flight *flight;

static char path[PATH_MAX];
static atomic_bool is_attached;
static _Atomic uint64_t noted[1 << NOTED_BITS];
static unsigned long long objects_loaded;

/* By system call, since the MPI library's hooks on mmap take locks. */
static void *map_memory(void *address, size_t size)
{
    long mapped = syscall(SYS_mmap, address, size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), -1, 0L);
    return mapped == -1 ? NULL : (void *)mapped;
}

/* The child's calls must not get into its parent's file. */
static void leave_file_in_child(void)
{
    if (!is_attached)
        return;
    is_attached = false;
    struct flight_header header = flight->header;
    map_memory(flight, sizeof *flight);
    flight->header = header;
    *path = '\0';
}

struct flight *flight_create(void)
{
    if (!(flight = map_memory(NULL, sizeof *flight)))
        return NULL;
    flight->header = (struct flight_header){FLIGHT_MAGIC, FLIGHT_VERSION, sizeof *flight,
                                            .rank = launcher_rank(), .ranks = launcher_size()};
    pthread_atfork(NULL, NULL, leave_file_in_child);
    return flight;
}

/* Each page is written before it is stored to, so that a full disk fails here and raises no SIGBUS.
 * The slots that no thread has used stay a hole. */
static bool map_file(void)
{
    int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return false;
    size_t used = offsetof(struct flight, threads[flight->header.thread_count]);
    bool is_mapped =
        file_write_all(file, (const char *)flight, used) && ftruncate(file, sizeof *flight) == 0;
    /* A mapping that fails may take the one that it was to replace with it, so it is tried aside.
     */
    void *trial = is_mapped
                      ? mmap(NULL, sizeof *flight, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                      : MAP_FAILED;
    is_mapped = trial != MAP_FAILED && munmap(trial, sizeof *flight) == 0 &&
                mmap(flight, sizeof *flight, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
                     0) == flight;
    close(file);
    if (!is_mapped)
        unlink(path);
    return is_mapped;
}

bool flight_attach(void)
{
    const char *log = log_file_path();
    struct rlimit limit;
    if (*path || !log || getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < FILE_BYTES_MAX)
        return false;
    struct flight_header *header = &flight->header;
    header->pid = getpid();
    strcpy(header->job, launcher_job_key().text);
    gethostname(header->host, sizeof header->host - 1);
    snprintf(path, sizeof path, "%.*s" FLIGHT_SUFFIX, (int)(strlen(log) - strlen(LOG_SUFFIX)), log);
    if (objects_loaded) /* by a parent, into its own file */
        memset((void *)noted, 0, sizeof noted);
    objects_loaded = 0;
    return is_attached = map_file();
}

const char *flight_path(void)
{
    return is_attached ? path : NULL;
}

void flight_remove(void)
{
    if (!*path || flight->header.pid != getpid())
        return;
    is_attached = false;
    unlink(path);
    unlink(question_file(path, ANSWER_SUFFIX).path);
    *path = '\0';
}

static bool reserve_in_file(const struct flight_thread *slot)
{
    static const char zeros[sizeof *slot];
    int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool is_written =
        pwrite(file, zeros, sizeof zeros, (const char *)slot - (char *)flight) == sizeof zeros;
    return close(file) == 0 && is_written;
}

struct flight_thread *flight_add_thread(void)
{
    uint32_t *count = &flight->header.thread_count;
    if (*count < FLIGHT_THREADS && (!is_attached || reserve_in_file(&flight->threads[*count])))
        return &flight->threads[(*count)++];
    return map_memory(NULL, sizeof(struct flight_thread));
}

void flight_add_note(struct flight_note note, const void *data)
{
    int file = is_attached ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (file < 0)
        return;
    if (lseek(file, 0, SEEK_END) + sizeof note + note.data_size < FILE_BYTES_MAX)
        (void)!writev(file, (struct iovec[]){{&note, sizeof note}, {(void *)data, note.data_size}},
                      2);
    close(file);
}

/* True the first time for each key, while there is room. */
static bool is_new(uint64_t key)
{
    for (uint64_t probe = 0, first = hash_slot(key, NOTED_BITS); probe < NOTED_PROBES; probe++) {
        _Atomic uint64_t *slot = &noted[(first + probe) % LENGTH_OF(noted)];
        uint64_t found = PEEK(*slot);
        if (!found && atomic_compare_exchange_strong(slot, &found, key))
            return true;
        if (found == key)
            break;
    }
    return false;
}

static void note_place(struct flight_note note, struct place place)
{
    char folder[PATH_MAX] = "", data[2 * PATH_MAX];
    bool is_relative =
        place.function ? !strchr("/<", *place.path) : *place.path != '/' && strchr(place.path, '/');
    is_relative = is_relative && getcwd(folder, sizeof folder);
    size_t length = snprintf(data, sizeof data, "%s%s%s%c%s", is_relative ? folder : "",
                             is_relative ? "/" : "", place.path, 0, place.function ?: "");
    struct stat status;
    note.data_size = length + 1;
    note.offset = place.offset;
    note.build = place.build;
    if (!place.build && !place.function && stat(place.path, &status) == 0)
        note.build = flight_file_stamp(&status);
    if (length < sizeof data)
        flight_add_note(note, data);
}

static int note_object(struct dl_phdr_info *object, size_t size, void *is_first)
{
    (void)size;
    if (*(bool *)is_first && objects_loaded == object->dlpi_adds)
        return 1;
    *(bool *)is_first = false;
    objects_loaded = object->dlpi_adds;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        /* Frames are return addresses, which lie one past their code. */
        uintptr_t first = object->dlpi_addr + segment->p_vaddr + 1;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            is_new(hash_text(hash_number(first, segment->p_memsz), object->dlpi_name)))
            note_place(
                (struct flight_note){NOTE_OBJECT, .address = first, .size = segment->p_memsz},
                place_of_frame((const void *)first));
    }
    return 0;
}

void flight_note_objects(void)
{
    if (is_attached)
        dl_iterate_phdr(note_object, &(bool){true});
}

void flight_note_frame(const void *frame)
{
    if ((intptr_t)frame >= 0 || !is_attached || !is_new((uintptr_t)frame))
        return;
    int saved_errno = errno;
    note_place((struct flight_note){NOTE_SCRIPT_LINE, .address = (uintptr_t)frame, .size = 1},
               place_of_frame(frame));
    errno = saved_errno;
}

void flight_store_sample(struct flight_thread *thread, const struct flight_sample *sample)
{
    for (unsigned index = 0; index < sample->depth; index++)
        flight_note_frame(sample->frames[index]);
    struct flight_sample empty = *sample;
    empty.depth = thread->sample.depth = 0;
    atomic_signal_fence(memory_order_seq_cst);
    thread->sample = empty;
    atomic_signal_fence(memory_order_seq_cst);
    thread->sample.depth = sample->depth;
}

bool flight_take_fault(const void *address)
{
    if (!flight || (uintptr_t)address - (uintptr_t)flight >= sizeof *flight)
        return false;
    is_attached = false;
    if (!map_memory(flight, sizeof *flight))
        return false;
    flight->header.thread_count = FLIGHT_THREADS; /* any of the slots may be taken */
    return true;
}
