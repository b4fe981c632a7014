/* Clang records the MD5 of each source file, which gives a sure answer. gcc records none, so there
 * the file's time is compared with the binary's. Copying either changes that time, so the text is
 * also compared with the line table, whose rows must each point at the start of some code. */
#include "symbols/source_match.h"

#include "base/files.h"
#include "symbols/debug_info.h"
#include "symbols/source.h"

#include <bsd/sys/time.h>
#include <ctype.h>
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { NEAR_LINES = 20, FORTRAN_LINES_AHEAD = 2000, MD5_BYTES = 16, COLUMN_MAX = 390 };

/* In libiberty, whose package leaves the header out. */
int md5_stream(FILE *stream, void *digest);

struct bytes {
    const char *start;
    size_t size;
};

/* The tables of folders and files of the unit's line program, if they hold MD5s. libdw 0.188 does
 * not give those out. */
static struct bytes tables_with_md5(Dwarf_Die *unit)
{
    static const char columns[] = {DW_LNCT_directory_index, DW_FORM_udata, DW_LNCT_MD5,
                                   DW_FORM_data16};
    struct {
        uint32_t length;
        uint16_t version;
        uint8_t address_size, selector_size;
        uint32_t tables_size;
    } header;
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    const Elf_Data *section =
        debug_info_section(dwarf_getelf(dwarf_cu_getdwarf(unit->cu)), ".debug_line");
    if (!section || dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) != 0 ||
        offset > section->d_size || section->d_size - offset < sizeof header)
        return (struct bytes){0};
    const char *start = (const char *)section->d_buf + offset;
    memcpy(&header, start, sizeof header);
    struct bytes tables = {start + sizeof header, header.tables_size};
    bool has_md5 = header.length != UINT32_MAX && header.version == 5 &&
                   tables.size <= section->d_size - offset - sizeof header &&
                   memmem(tables.start, tables.size, columns, sizeof columns);
    return has_md5 ? tables : (struct bytes){0};
}

static bool is_listed(const char *path, struct bytes tables)
{
    uint32_t digest[MD5_BYTES / sizeof(uint32_t)];
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool is_read = md5_stream(file, digest) == 0;
    fclose(file);
    return is_read && memmem(tables.start, tables.size, digest, sizeof digest);
}

static bool is_in_name(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

/* gfortran's columns point anywhere in a statement. */
static bool has_code_at(const char *text, int column, bool is_fortran)
{
    if (!text)
        return false;
    const char *first = text + strspn(text, " \t");
    if (is_fortran)
        return *first && (*first != '!' || first[1] == '$');
    /* Compilers count the columns of text that is not ASCII in different ways. */
    const char *wide = text;
    while (*wide && isascii(*wide))
        wide++;
    if (column <= 0 || column > COLUMN_MAX || *wide)
        return *first;
    const char *at = text + column - 1;
    return (size_t)column <= strlen(text) && !isspace((unsigned char)*at) &&
           !(at > text && is_in_name(at[-1]) && is_in_name(at[0]) && is_in_name(at[1]));
}

struct fit {
    unsigned rows, misfits;
};

static bool is_path_of(const char *file, Dwarf_Die *unit, const char *path)
{
    if (!file || strcmp(path_name(file), path_name(path)) != 0)
        return false;
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    char *absolute = path_absolute(folder, file);
    bool is_same = strcmp(file, path) == 0 || (absolute && strcmp(absolute, path) == 0);
    free(absolute);
    return is_same;
}

/* A Fortran call may be given the first line of its procedure, and lie far below that. */
static struct fit fit_near(Dwarf_Die *unit, const char *path, long line)
{
    bool is_fortran = debug_info_is_fortran(unit);
    long first = line > NEAR_LINES ? line - NEAR_LINES : 1;
    long last = line + (is_fortran ? FORTRAN_LINES_AHEAD : NEAR_LINES);
    struct fit fit = {0};
    Dwarf_Lines *rows;
    size_t count;
    if (dwarf_getsrclines(unit, &rows, &count) != 0)
        return fit;
    json_t *lines = source_lines(path, first, last);
    for (size_t index = 0; index < count; index++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, index);
        int number, column;
        if (dwarf_lineno(row, &number) != 0 || number < first || number > last ||
            dwarf_linecol(row, &column) != 0 ||
            !is_path_of(dwarf_linesrc(row, NULL, NULL), unit, path))
            continue;
        fit.rows++;
        fit.misfits += !has_code_at(json_string_value(json_array_get(lines, number - first)),
                                    column, is_fortran);
    }
    json_decref(lines);
    return fit;
}

enum source_match source_match(Dwfl_Module *module, Dwarf_Die *unit, const char *path, long line)
{
    struct stat status;
    if (!unit || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return SOURCE_DIFFERS;
    struct bytes tables = tables_with_md5(unit);
    if (tables.size)
        return is_listed(path, tables) ? SOURCE_MATCHES : SOURCE_DIFFERS;
    struct fit fit = fit_near(unit, path, line);
    struct timespec linked = debug_info_link_time(module);
    if (timespeccmp(&status.st_mtim, &linked, >))
        return fit.misfits ? SOURCE_DIFFERS : SOURCE_LIKELY;
    if (!fit.misfits)
        return SOURCE_MATCHES;
    /* Generated code names, by #line, a file whose columns are not its own. */
    bool is_units_own = strcmp(path_name(path), path_name(dwarf_diename(unit) ?: "")) == 0;
    return is_units_own && fit.misfits > fit.rows / 3 ? SOURCE_DIFFERS : SOURCE_LIKELY;
}
