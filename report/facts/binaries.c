#include "report/facts/binaries.h"

#include "base/files.h"
#include "symbols/place.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static json_t *read_binary(const char *path, void (*write)(FILE *, Elf *))
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    elf_version(EV_CURRENT);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
        if (elf)
            write(out, elf);
        elf_end(elf);
        close(descriptor);
    }
    fclose(out);
    json_t *value = json_text(text ? text : "");
    free(text);
    return value;
}

static void write_comments(FILE *out, const Elf_Data *data)
{
    const char *separator = "";
    for (size_t start = 0, length; data && data->d_buf && start < data->d_size;
         start += length + 1) {
        const char *text = (const char *)data->d_buf + start;
        length = strnlen(text, data->d_size - start);
        if (length) {
            fprintf(out, "%s%.*s", separator, (int)length, text);
            separator = "; ";
        }
    }
}

static void write_compilers(FILE *out, Elf *elf)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && strcmp(name, ".comment") == 0)
            write_comments(out, elf_getdata(section, NULL));
    }
}

static void write_build_id(FILE *out, Elf *elf)
{
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    for (ssize_t i = 0; i < size; i++)
        fprintf(out, "%02x", ((const unsigned char *)bytes)[i]);
}

json_t *binary_compilers(const char *path)
{
    return read_binary(path, write_compilers);
}

json_t *binaries_build_ids(const void *library_code)
{
    json_t *ids = json_object();
    const char *const code[] = {(const char *)getauxval(AT_ENTRY), library_code};
    for (size_t i = 0; i < 2; i++) {
        const char *path = place_of_frame(code[i] + 1).path;
        json_t *name = json_text(path_name(path));
        json_object_set_new(ids, json_string_value(name), read_binary(path, write_build_id));
        json_decref(name);
    }
    return ids;
}
