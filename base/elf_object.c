#include "base/elf_object.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __x86_64__
enum { CALL_SLOT = R_X86_64_JUMP_SLOT, GOT_SLOT = R_X86_64_GLOB_DAT, DATA_WORD = R_X86_64_64 };
#else
enum {
    CALL_SLOT = R_AARCH64_JUMP_SLOT,
    GOT_SLOT = R_AARCH64_GLOB_DAT,
    DATA_WORD = R_AARCH64_ABS64
};
#endif

enum { VERSION_IS_HIDDEN = 0x8000, OLDEST_VERSION = 2, DEFAULT_VERSION = -1 };

static const ElfW(Phdr) *
    segment_at(const struct elf_object *object, unsigned type, const void *address)
{
    for (unsigned i = 0; i < object->segment_count; i++) {
        const ElfW(Phdr) *segment = &object->segments[i];
        if (segment->p_type == type &&
            (uintptr_t)address - object->base - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

bool elf_object_holds(const struct elf_object *object, const void *address)
{
    return segment_at(object, PT_LOAD, address);
}

static uintptr_t dynamic_value(const struct elf_object *object, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = object->dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader adds the base to these addresses, unless the dynamic section is read-only. */
static const void *dynamic_address(const struct elf_object *object, ElfW(Sxword) tag)
{
    uintptr_t address = dynamic_value(object, tag);
    return (const void *)(address && address < object->base ? address + object->base : address);
}

bool elf_object_read(struct elf_object *object, const struct dl_phdr_info *loaded)
{
    *object = (struct elf_object){.path = loaded->dlpi_name,
                                  .base = loaded->dlpi_addr,
                                  .segments = loaded->dlpi_phdr,
                                  .segment_count = loaded->dlpi_phnum};
    for (unsigned i = 0; i < object->segment_count; i++)
        if (object->segments[i].p_type == PT_DYNAMIC)
            object->dynamic = (const void *)(object->base + object->segments[i].p_vaddr);
    if (!object->dynamic)
        return false;
    object->symbols = dynamic_address(object, DT_SYMTAB);
    object->strings = dynamic_address(object, DT_STRTAB);
    object->gnu_hash = dynamic_address(object, DT_GNU_HASH);
    object->sysv_hash = dynamic_address(object, DT_HASH);
    object->versions = dynamic_address(object, DT_VERSYM);
    return object->symbols && object->strings;
}

struct address_search {
    const void *address;
    struct elf_object *object;
    size_t visited;
};

static int read_if_holder(struct dl_phdr_info *loaded, size_t size, void *context)
{
    (void)size;
    struct address_search *search = context;
    search->visited++;
    const struct elf_object outline = {.base = loaded->dlpi_addr,
                                       .segments = loaded->dlpi_phdr,
                                       .segment_count = loaded->dlpi_phnum};
    return elf_object_holds(&outline, search->address) && elf_object_read(search->object, loaded);
}

size_t elf_object_at(struct elf_object *object, const void *address)
{
    struct address_search search = {address, object, 0};
    return dl_iterate_phdr(read_if_holder, &search) ? search.visited : 0;
}

const char *elf_object_soname(const struct elf_object *object)
{
    uintptr_t offset = dynamic_value(object, DT_SONAME);
    return offset ? object->strings + offset : object->path;
}

/* Returns the better of `best` and the symbol at `index`. */
static void *weigh_symbol(const struct elf_object *object, uint32_t index, const char *name,
                          int version, void *best)
{
    const ElfW(Sym) *symbol = &object->symbols[index];
    if (symbol->st_shndx == SHN_UNDEF || strcmp(object->strings + symbol->st_name, name) != 0)
        return best;
    int own = object->versions ? object->versions[index] : 0;
    if (version == DEFAULT_VERSION ? best && own & VERSION_IS_HIDDEN
                                   : (own & ~VERSION_IS_HIDDEN) != version)
        return best;
    return (void *)(object->base + symbol->st_value);
}

static void *find_by_gnu_hash(const struct elf_object *object, const char *name, int version)
{
    uint32_t hash = 5381;
    for (const unsigned char *letter = (const void *)name; *letter; letter++)
        hash = hash * 33 + *letter;
    uint32_t bucket_count = object->gnu_hash[0], first_hashed = object->gnu_hash[1];
    const uint32_t *buckets =
        (const void *)((const uintptr_t *)(object->gnu_hash + 4) + object->gnu_hash[2]);
    void *best = NULL;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index;) {
        uint32_t link = buckets[bucket_count + index - first_hashed];
        if ((link | 1) == (hash | 1))
            best = weigh_symbol(object, index, name, version, best);
        index = link & 1 ? 0 : index + 1;
    }
    return best;
}

static void *find_by_sysv_hash(const struct elf_object *object, const char *name, int version)
{
    uint32_t hash = 0;
    for (const unsigned char *letter = (const void *)name; *letter; letter++) {
        hash = (hash << 4) + *letter;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    uint32_t bucket_count = object->sysv_hash[0];
    const uint32_t *buckets = object->sysv_hash + 2;
    void *best = NULL;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index;
         index = buckets[bucket_count + index])
        best = weigh_symbol(object, index, name, version, best);
    return best;
}

static void *find_version(const struct elf_object *object, const char *name, int version)
{
    if (object->gnu_hash)
        return find_by_gnu_hash(object, name, version);
    return object->sysv_hash ? find_by_sysv_hash(object, name, version) : NULL;
}

void *elf_object_symbol(const struct elf_object *object, const char *name)
{
    return find_version(object, name, DEFAULT_VERSION);
}

/* The entries of the version tables are chained by offsets, and 0 ends a chain. */
static const void *linked(const void *entry, uint32_t offset)
{
    return offset ? (const char *)entry + offset : NULL;
}

/* The first that has the index, or whose name has the prefix; or NULL. */
static const char *needed_version(const struct elf_object *object, int index, const char *prefix)
{
    const ElfW(Verneed) *file = dynamic_address(object, DT_VERNEED);
    for (; file; file = linked(file, file->vn_next)) {
        for (const ElfW(Vernaux) *need = linked(file, file->vn_aux); need;
             need = linked(need, need->vna_next)) {
            const char *name = object->strings + need->vna_name;
            if (prefix ? strncmp(name, prefix, strlen(prefix)) == 0
                       : !((need->vna_other ^ index) & ~VERSION_IS_HIDDEN))
                return name;
        }
    }
    return NULL;
}

bool elf_object_needs_version(const struct elf_object *object, const char *prefix)
{
    return needed_version(object, 0, prefix);
}

static int defined_version(const struct elf_object *object, const char *name)
{
    for (const ElfW(Verdef) *version = dynamic_address(object, DT_VERDEF); version;
         version = linked(version, version->vd_next)) {
        const ElfW(Verdaux) *names = linked(version, version->vd_aux);
        if (names && strcmp(object->strings + names->vda_name, name) == 0)
            return version->vd_ndx;
    }
    return DEFAULT_VERSION;
}

void *elf_object_symbol_for(const struct elf_object *object, const struct elf_object *importer,
                            const struct elf_import *import)
{
    const char *needed = importer->versions
                             ? needed_version(importer, importer->versions[import->symbol], NULL)
                             : NULL;
    int version = needed ? defined_version(object, needed) : OLDEST_VERSION;
    return find_version(object, import->name, version) ?: elf_object_symbol(object, import->name);
}

struct symbol_search {
    const char *name;
    void *definition;
};

static int find_in_object(struct dl_phdr_info *loaded, size_t size, void *context)
{
    (void)size;
    struct symbol_search *search = context;
    struct elf_object object;
    return elf_object_read(&object, loaded) &&
           (search->definition = elf_object_symbol(&object, search->name));
}

bool elf_has_thread_locals(const void *code)
{
    struct elf_object object = {0};
    elf_object_at(&object, code);
    for (unsigned i = 0; i < object.segment_count; i++)
        if (object.segments[i].p_type == PT_TLS)
            return true;
    return false;
}

void *elf_find_symbol(const char *name)
{
    struct symbol_search search = {.name = name};
    dl_iterate_phdr(find_in_object, &search);
    return search.definition;
}

void elf_object_visit_imports(const struct elf_object *object,
                              void (*visit)(const struct elf_import *import, void *context),
                              void *context)
{
    /* The relocations that name no symbol come first, and are most of them. */
    const struct {
        const ElfW(Rela) * start;
        size_t first, bytes;
    } tables[] = {
        {dynamic_address(object, DT_RELA), dynamic_value(object, DT_RELACOUNT),
         dynamic_value(object, DT_RELASZ)},
        {dynamic_address(object, DT_JMPREL), 0, dynamic_value(object, DT_PLTRELSZ)},
    };
    for (unsigned table = 0; table < 2; table++) {
        size_t count = tables[table].start ? tables[table].bytes / sizeof(ElfW(Rela)) : 0;
        for (size_t i = tables[table].first; i < count; i++) {
            const ElfW(Rela) *relocation = &tables[table].start[i];
            unsigned type = ELF64_R_TYPE(relocation->r_info);
            if (type != CALL_SLOT && type != GOT_SLOT && type != DATA_WORD)
                continue;
            const ElfW(Sym) *symbol = &object->symbols[ELF64_R_SYM(relocation->r_info)];
            visit(&(struct elf_import){.name = object->strings + symbol->st_name,
                                       .symbol = ELF64_R_SYM(relocation->r_info),
                                       .slot = (void *)(object->base + relocation->r_offset),
                                       .addend = relocation->r_addend,
                                       .is_weak = ELF64_ST_BIND(symbol->st_info) == STB_WEAK &&
                                                  symbol->st_shndx == SHN_UNDEF,
                                       .is_call = type == CALL_SLOT},
                  context);
        }
    }
}

void elf_import_bind(const struct elf_object *object, const struct elf_import *import,
                     const void *target)
{
    const ElfW(Phdr) *segment = segment_at(object, PT_LOAD, import->slot);
    if (!segment || !(segment->p_flags & PF_W))
        return;
    /* After relocation the loader protects the whole pages of this segment. */
    const ElfW(Phdr) *relro = segment_at(object, PT_GNU_RELRO, import->slot);
    uintptr_t page_bytes = getpagesize(), page = (uintptr_t)import->slot & -page_bytes;
    bool is_protected = !object->is_unprotected && relro &&
                        page + page_bytes <= object->base + relro->p_vaddr + relro->p_memsz;
    if (is_protected && syscall(SYS_mprotect, page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return;
    /* Another thread may call through it at once, into a hook whose table was just filled. */
    __atomic_store_n(import->slot, (uintptr_t)target + import->addend, __ATOMIC_RELEASE);
    if (is_protected)
        syscall(SYS_mprotect, page, page_bytes, PROT_READ);
}

static bool set_relro_protection(const struct elf_object *object, int protection)
{
    for (unsigned i = 0; i < object->segment_count; i++) {
        const ElfW(Phdr) *relro = &object->segments[i];
        uintptr_t start = object->base + relro->p_vaddr, page_mask = -(uintptr_t)getpagesize();
        uintptr_t low = start & page_mask, high = (start + relro->p_memsz) & page_mask;
        if (relro->p_type == PT_GNU_RELRO)
            return syscall(SYS_mprotect, low, high - low, protection) == 0;
    }
    return false;
}

void elf_object_unprotect(struct elf_object *object)
{
    object->is_unprotected = set_relro_protection(object, PROT_READ | PROT_WRITE);
}

void elf_object_protect(struct elf_object *object)
{
    if (object->is_unprotected)
        set_relro_protection(object, PROT_READ);
    object->is_unprotected = false;
}
