#include "symbols/place.h"

#include "base/hashing.h"
#include "base/lock.h"

#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

/* No address of user code has this bit. */
#define VIRTUAL_FRAME_BIT (UINT64_C(1) << 63)

struct virtual_frame {
    uint64_t hash;
    struct place place;
    UT_hash_handle hh;
    char text[];
};

static struct virtual_frame *virtual_frames;
static struct lock virtual_frames_lock;

static const char *program_path(void)
{
    static char path[PATH_MAX];
    static const char suffix[] = " (deleted)";
    ssize_t length = *path ? 0 : readlink("/proc/self/exe", path, sizeof path - 1);
    if (length >= (ssize_t)sizeof suffix && strcmp(path + length - strlen(suffix), suffix) == 0)
        path[length - strlen(suffix)] = '\0';
    return path;
}

uint32_t place_build(const void *build_id, size_t size)
{
    return XXH32(build_id, size, 0) | 1;
}

static uint32_t build_in_notes(const char *notes, size_t size, size_t alignment)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t contents = (at + sizeof *note + note->n_namesz + alignment - 1) & -alignment;
        at = (contents + note->n_descsz + alignment - 1) & -alignment;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof ELF_NOTE_GNU &&
            at <= size && memcmp(note + 1, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
            return place_build(notes + contents, note->n_descsz);
    }
    return 0;
}

static bool is_loaded(const struct dl_phdr_info *object, uint64_t address)
{
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

static uint32_t build_of(const struct dl_phdr_info *object)
{
    uint32_t build = 0;
    for (int i = 0; i < object->dlpi_phnum && !build; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE && is_loaded(object, segment->p_vaddr))
            build = build_in_notes((const char *)(object->dlpi_addr + segment->p_vaddr),
                                   segment->p_memsz, segment->p_align == 8 ? 8 : 4);
    }
    return build;
}

static int find_in_object(struct dl_phdr_info *object, size_t size, void *result)
{
    (void)size;
    struct place *place = result;
    uint64_t offset = place->offset - object->dlpi_addr;
    if (!is_loaded(object, offset - 1))
        return 0;
    place->path = *object->dlpi_name ? object->dlpi_name : program_path();
    place->offset = offset;
    place->build = build_of(object);
    return 1;
}

struct place place_of_frame(const void *frame)
{
    uint64_t bits = (uintptr_t)frame;
    /* A smashed stack may hold anything, so a virtual frame is a key and not a pointer. */
    if (bits & VIRTUAL_FRAME_BIT) {
        struct virtual_frame *known;
        lock_acquire(&virtual_frames_lock);
        HASH_FIND(hh, virtual_frames, &bits, sizeof bits, known);
        lock_release(&virtual_frames_lock);
        if (known)
            return known->place;
    }
    struct place place = {.path = "", .offset = bits};
    dl_iterate_phdr(find_in_object, &place);
    return place;
}

static int read_unloads(struct dl_phdr_info *first, size_t size, void *unloads)
{
    (void)size;
    *(uint64_t *)unloads = first->dlpi_subs;
    return 1;
}

uint64_t place_count_unloads(void)
{
    uint64_t unloads = 0;
    dl_iterate_phdr(read_unloads, &unloads);
    return unloads;
}

static struct virtual_frame *virtual_frame_add(uint64_t hash, struct place place)
{
    const char *function = place.function ? place.function : "";
    size_t path_size = strlen(place.path) + 1;
    size_t function_size = strlen(function) + 1;
    struct virtual_frame *known = malloc(sizeof *known + path_size + function_size);
    if (!known)
        return NULL;
    *known = (struct virtual_frame){.hash = hash, .place = place};
    known->place.path = memcpy(known->text, place.path, path_size);
    if (place.function)
        known->place.function = memcpy(known->text + path_size, function, function_size);
    HASH_ADD(hh, virtual_frames, hash, sizeof hash, known);
    if (known->hh.tbl)
        return known;
    free(known);
    return NULL;
}

const void *place_as_frame(struct place place)
{
    uint64_t hash = hash_text(hash_number(place.build, place.offset), place.path);
    hash = hash_text(hash, place.function ? place.function : "") | VIRTUAL_FRAME_BIT;
    struct virtual_frame *known;
    lock_acquire(&virtual_frames_lock);
    HASH_FIND(hh, virtual_frames, &hash, sizeof hash, known);
    if (!known)
        known = virtual_frame_add(hash, place);
    lock_release(&virtual_frames_lock);
    return known ? (const void *)(uintptr_t)hash : NULL; // NOLINT(performance-no-int-to-ptr)
}
