#include "interpose/exec/program.h"

#include "base/arch/arch.h"
#include "base/files.h"
#include "base/names.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SYSTEM_FOLDERS "/usr/local/lib:/usr/" ARCH_LIBRARY_FOLDER ":/usr/lib64:/usr/lib"

/* Calls the kernel directly, because our own hooks on mmap and munmap take locks. */
bool mapped_file_open(struct mapped_file *file, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return false;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    file->size = (size_t)status.st_size;
    file->bytes = (const char *)syscall(SYS_mmap, NULL, file->size, (long)PROT_READ,
                                        (long)MAP_PRIVATE, (long)descriptor, 0L);
    close(descriptor);
    return file->bytes != MAP_FAILED;
}

void mapped_file_close(struct mapped_file *file)
{
    syscall(SYS_munmap, file->bytes, file->size);
}

/* NULL if there is no such section header within the file. */
static const Elf64_Shdr *section_at(const struct mapped_file *file, size_t index)
{
    const Elf64_Ehdr *header = (const void *)file->bytes;
    if (file->size < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_ident[EI_CLASS] != ELFCLASS64 || index >= header->e_shnum ||
        header->e_shoff > file->size || header->e_shoff % _Alignof(Elf64_Shdr) ||
        (file->size - header->e_shoff) / sizeof(Elf64_Shdr) <= index)
        return NULL;
    return (const Elf64_Shdr *)(file->bytes + header->e_shoff) + index;
}

static struct mapped_file contents_of(const struct mapped_file *file, const Elf64_Shdr *section)
{
    if (!section || section->sh_offset > file->size ||
        section->sh_size > file->size - section->sh_offset)
        return (struct mapped_file){file->bytes, 0};
    return (struct mapped_file){file->bytes + section->sh_offset, section->sh_size};
}

struct table {
    struct mapped_file entries, strings;
};

/* Empty if the file has no sound section of this type. */
static struct table table_of(const struct mapped_file *file, Elf64_Word type)
{
    const Elf64_Shdr *section;
    for (size_t index = 0; (section = section_at(file, index)); index++) {
        if (section->sh_type != type || section->sh_offset % _Alignof(Elf64_Sym))
            continue;
        struct mapped_file strings = contents_of(file, section_at(file, section->sh_link));
        if (strings.size && !strings.bytes[strings.size - 1])
            return (struct table){contents_of(file, section), strings};
    }
    return (struct table){{file->bytes, 0}, {file->bytes, 0}};
}

static const char *string_at(const struct table *table, size_t offset)
{
    return offset < table->strings.size ? table->strings.bytes + offset : "";
}

/* Whether it defines, or else imports, one of the `names`, which end with NULL. */
static bool has_symbol(struct table table, const char *const *names, bool is_defined)
{
    const Elf64_Sym *symbols = (const void *)table.entries.bytes;
    for (size_t index = 0; index < table.entries.size / sizeof *symbols; index++) {
        const Elf64_Sym *symbol = &symbols[index];
        /* A weak import is only a question whether MPI is there. */
        if (is_defined
                ? symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC
                : symbol->st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol->st_info) == STB_WEAK)
            continue;
        const char *name = string_at(&table, symbol->st_name);
        for (const char *const *wanted = names; *wanted; wanted++)
            if (*name == **wanted && strcmp(name, *wanted) == 0)
                return true;
    }
    return false;
}

bool program_calls_mpi(const struct mapped_file *program)
{
    static const char *const starters[] = {
        "MPI_Init",
        "MPI_Init_thread",
        "MPI_Session_init",
        "PMPI_Init",
        "mpi_init_",
        "mpi_init_thread_",
        "mpi_init__",
        "mpi_init_thread__",
        "mpi_init_f08_",
        "mpi_init_thread_f08_",
        NULL,
    };
    return has_symbol(table_of(program, SHT_DYNSYM), starters, false);
}

static bool has_text(const struct mapped_file *file, const char *text)
{
    const Elf64_Shdr *section;
    for (size_t index = 0; (section = section_at(file, index)); index++) {
        struct mapped_file data = contents_of(file, section);
        if (section->sh_type == SHT_PROGBITS && section->sh_flags & SHF_ALLOC &&
            !(section->sh_flags & (SHF_WRITE | SHF_EXECINSTR)) &&
            memmem(data.bytes, data.size, text, strlen(text)))
            return true;
    }
    return false;
}

bool program_has_static_mpi(const struct mapped_file *program, bool is_rank)
{
    /* Tools and serial stubs of MPI define MPI_Init too, but have no reason to define these. */
    static const char *const marks[] = {"PMPI_Init", "PMPI_Init_thread", "PMPI_Initialized", NULL};
    if (program_calls_mpi(program))
        return false;
    struct table symbols = table_of(program, SHT_SYMTAB);
    if (symbols.entries.size)
        return has_symbol(symbols, marks, true);
    /* A static position-independent program has only the null symbol. */
    bool is_dynamic = table_of(program, SHT_DYNSYM).entries.size > sizeof(Elf64_Sym);
    /* A stripped program still has the library's error texts, and the names of its settings. */
    return (is_rank || !is_dynamic) && has_text(program, "nvalid communicator") &&
           (has_text(program, "MPIR_CVAR_") || has_text(program, "OMPI_MCA_"));
}

/* The strings of the dynamic section's entries with this tag, one at each call; NULL at the end. */
static const char *next_dynamic(const struct table *table, Elf64_Sxword tag, size_t *index)
{
    const Elf64_Dyn *entries = (const void *)table->entries.bytes;
    while (*index < table->entries.size / sizeof *entries)
        if (entries[(*index)++].d_tag == tag)
            return string_at(table, entries[*index - 1].d_un.d_val);
    return NULL;
}

bool program_needs_mpi_caller(const struct mapped_file *file, const char *path, const char *folders,
                              int depth)
{
    struct table table = table_of(file, SHT_DYNAMIC);
    const char *own_folders = next_dynamic(&table, DT_RUNPATH, &(size_t){0})
                                  ?: next_dynamic(&table, DT_RPATH, &(size_t){0});
    size_t index = 0;
    for (const char *name; (name = next_dynamic(&table, DT_NEEDED, &index));) {
        char found[PROGRAM_PATH_BYTES];
        struct mapped_file library;
        /* MPI's own bindings for other languages call MPI_Init, whether the program does or not. */
        if (text_starts_with(name, "libmpi") ||
            !(path_search(found, sizeof found, name, folders, NULL, R_OK) ||
              path_search(found, sizeof found, name, own_folders, path, R_OK) ||
              path_search(found, sizeof found, name, SYSTEM_FOLDERS, NULL, R_OK)) ||
            !mapped_file_open(&library, found))
            continue;
        bool calls = program_calls_mpi(&library) ||
                     (depth > 1 && program_needs_mpi_caller(&library, found, folders, depth - 1));
        mapped_file_close(&library);
        if (calls)
            return true;
    }
    return false;
}

bool program_is_open_mpi_launcher(const struct mapped_file *program)
{
    struct table table = table_of(program, SHT_DYNAMIC);
    size_t index = 0;
    for (const char *name; (name = next_dynamic(&table, DT_NEEDED, &index));)
        if (strstr(name, "open-rte") || strstr(name, "open-pal") || strstr(name, "prrte"))
            return true;
    return false;
}
