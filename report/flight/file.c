#include "report/flight/file.h"

#include "base/files.h"
#include "base/hash_mix.h"
#include "base/hashing.h"
#include "base/vector.h"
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
    snprintf(header->job, sizeof header->job, "%s", launcher_job_key().text);
    gethostname(header->host, sizeof header->host - 1);
    snprintf(path, sizeof path, "%.*s" FLIGHT_SUFFIX, (int)(strlen(log) - strlen(LOG_SUFFIX)), log);
    if (objects_loaded) /* by a parent, into its own file */
        memset((void *)noted, 0, sizeof noted);
    objects_loaded = 0;
    is_attached = map_file();
    return is_attached;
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

static void append(const struct iovec *parts, int count, size_t size)
{
    int file = is_attached && size ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (file < 0)
        return;
    if (lseek(file, 0, SEEK_END) + size < FILE_BYTES_MAX)
        (void)!writev(file, parts, count);
    close(file);
}

void flight_add_note(struct flight_note note, const void *data)
{
    append((struct iovec[]){{&note, sizeof note}, {(void *)data, note.data_size}}, 2,
           sizeof note + note.data_size);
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

struct place_note {
    struct flight_note note;
    char data[PATH_MAX];
};

/* Completes the note for the frame at its address. Returns its size, or 0 if it does not fit. */
static size_t describe_place(struct place_note *whole)
{
    struct place place = place_of_frame((const void *)whole->note.address);
    bool is_relative =
        place.function ? !strchr("/<", *place.path) : *place.path != '/' && strchr(place.path, '/');
    size_t length =
        is_relative && getcwd(whole->data, sizeof whole->data) ? strlen(whole->data) : 0;
    length += snprintf(whole->data + length, sizeof whole->data - length, "%s%s%c%s",
                       length ? "/" : "", place.path, 0, place.function ?: "");
    struct stat status;
    whole->note.data_size = length + 1;
    whole->note.offset = place.offset;
    whole->note.build = place.build;
    if (!place.build && !place.function && stat(place.path, &status) == 0)
        whole->note.build = flight_file_stamp(&status);
    return length < sizeof whole->data ? sizeof whole->note + length + 1 : 0;
}

/* They are appended at once, since each write may be a request to a file server. */
struct object_notes {
    char *items;
    size_t count, capacity;
    bool has_news;
};

static int note_object(struct dl_phdr_info *object, size_t size, void *context)
{
    static struct place_note whole;
    struct object_notes *notes = context;
    notes->has_news |= objects_loaded != object->dlpi_adds;
    objects_loaded = object->dlpi_adds;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr;
         notes->has_news && segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        /* Frames are return addresses, which lie one past their code. */
        uintptr_t first = object->dlpi_addr + segment->p_vaddr + 1;
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) ||
            !is_new(hash_text(hash_number(first, segment->p_memsz), object->dlpi_name)))
            continue;
        whole.note = (struct flight_note){NOTE_OBJECT, .address = first, .size = segment->p_memsz};
        size = describe_place(&whole);
        if (size && VECTOR_RESERVE(notes, notes->count + size)) {
            memcpy(notes->items + notes->count, &whole, size);
            notes->count += size;
        }
    }
    return !notes->has_news;
}

void flight_note_objects(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    struct object_notes notes = {0};
    if (!is_attached || pthread_mutex_trylock(&mutex) != 0)
        return;
    dl_iterate_phdr(note_object, &notes);
    append(&(struct iovec){notes.items, notes.count}, 1, notes.count);
    pthread_mutex_unlock(&mutex);
    VECTOR_FREE(&notes);
}

static NOINLINE void note_script_line(const void *frame)
{
    int saved_errno = errno;
    struct place_note whole = {{NOTE_SCRIPT_LINE, .address = (uintptr_t)frame, .size = 1}, ""};
    if (describe_place(&whole))
        flight_add_note(whole.note, whole.data);
    errno = saved_errno;
}

void flight_note_frame(const void *frame)
{
    if ((intptr_t)frame < 0 && is_attached && is_new((uintptr_t)frame))
        note_script_line(frame);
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
