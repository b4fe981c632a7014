#include "symbols/fortran_lines.h"

#include "base/names.h"
#include "symbols/call_site.h"
#include "symbols/debug_info.h"
#include "symbols/source.h"

#include <dwarf.h>

enum { NAME_BYTES_MAX = 128, PROCEDURE_LINES_MAX = 20000, STATEMENTS_MAX = 1024 };

struct statements {
    int lines[STATEMENTS_MAX];
    int count;
};

bool fortran_line_is_suspect(Dwarf_Die *unit, Dwarf_Die *procedure, int line)
{
    int first_line;
    return debug_info_is_fortran(unit) && dwarf_srclang(unit) != DW_LANG_Fortran77 &&
           dwarf_decl_line(procedure, &first_line) == 0 && line == first_line;
}

/* "mpi_wait" from mpi_wait_f08_, "step" from __model_MOD_step or step.0 */
static void source_name(const char *symbol, char name[NAME_BYTES_MAX])
{
    const char *marker = strstr(symbol, "_MOD_");
    snprintf(name, NAME_BYTES_MAX, "%s", marker ? marker + strlen("_MOD_") : symbol);
    char *binding = strstr(name, "_f08");
    size_t length = binding ? (size_t)(binding - name) : strcspn(name, ".");
    while (length && name[length - 1] == '_')
        length--;
    name[length] = '\0';
}

/* A line as Fortran reads it: no comment, no blanks, and one case. */
static void squeeze(const char *line, bool is_fixed_form, char *out, size_t size)
{
    if (is_fixed_form && *line && strchr("cC*", *line))
        line = "";
    for (; *line && *line != '!' && size > 1; line++) {
        if (*line != ' ' && *line != '\t') {
            *out++ = name_fold(*line);
            size--;
        }
    }
    *out = '\0';
}

static void find_statements(const char *path, int first_line, const char *name,
                            struct statements *found)
{
    char folded[NAME_BYTES_MAX];
    squeeze(name, false, folded, sizeof folded);
    char call[2 * NAME_BYTES_MAX];
    snprintf(call, sizeof call, "*call%s?([(&;]*)", folded);
    bool is_fixed_form = text_matches(path, "*.@(f|F|for|FOR)");
    json_t *lines = source_lines(path, first_line, first_line + PROCEDURE_LINES_MAX);
    int interfaces = 0;
    JSON_EACH (line, lines) {
        char text[256];
        squeeze(json_string_value(line), is_fixed_form, text, sizeof text);
        if (strchr(text, '=') == NULL) {
            interfaces +=
                text_matches(text, "?(abstract)interface*") - text_matches(text, "endinterface*");
            if (interfaces <= 0 &&
                text_matches(text, "contains|end?(@(program|subroutine|function)*)"))
                break;
        }
        if (text_matches(text, call) && found->count < STATEMENTS_MAX)
            found->lines[found->count++] = first_line + (int)line_index;
    }
    json_decref(lines);
}

/* The line of the nearest earlier code of the procedure that has a line of its own. */
static int line_before(const struct fortran_call *call, Dwarf_Addr return_address, int suspect_line)
{
    Dwarf_Addr address = return_address - call->bias - 1;
    Dwarf_Line *row = dwarf_getsrc_die(call->unit, address);
    const char *file = dwarf_linesrc(row, NULL, NULL);
    while (row && dwarf_haspc(call->procedure, address) > 0) {
        int line;
        if (dwarf_lineno(row, &line) != 0 || dwarf_lineaddr(row, &address) != 0)
            break;
        if (line > suspect_line && dwarf_linesrc(row, NULL, NULL) == file)
            return line;
        row = dwarf_getsrc_die(call->unit, --address);
    }
    return suspect_line;
}

static bool is_optimised(Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    return text_matches(dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute)),
                        "* -O[!0]*");
}

/* Pairs the procedure's calls to `target` with its statements, in order, and returns the line of
 * ours. 0 if their numbers differ, or if there are signs that the optimiser has moved one. */
static int line_by_order(const struct fortran_call *call, Dwarf_Addr target,
                         const struct statements *found, int suspect_line)
{
    bool may_have_moved = is_optimised(call->unit);
    int count = 0, line = 0;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(call->procedure, at, &base, &start, &end)) > 0;) {
        for (Dwarf_Addr address = start + call->bias + 1; address <= end + call->bias; address++) {
            if (call_site_target(call->module, address) != target)
                continue;
            if (count == found->count ||
                (may_have_moved && found->lines[count] < line_before(call, address, suspect_line)))
                return 0;
            if (address == call->return_address)
                line = found->lines[count];
            count++;
        }
    }
    return count == found->count ? line : 0;
}

int fortran_line_recover(const struct fortran_call *call, int suspect_line)
{
    Dwarf_Addr target =
        call->inlined_callee ? 0 : call_site_target(call->module, call->return_address);
    const char *callee = target ? call_target_name(call->module, target) : call->inlined_callee;
    struct statements found = {.count = 0};
    if (callee) {
        char name[NAME_BYTES_MAX];
        source_name(callee, name);
        find_statements(call->path, suspect_line, name, &found);
    }
    if (found.count == 1)
        return found.lines[0];
    int line = target && found.count ? line_by_order(call, target, &found, suspect_line) : 0;
    if (line)
        return line;
    int earlier = line_before(call, call->return_address, suspect_line);
    for (int i = 0; i < found.count; i++)
        if (found.lines[i] >= earlier)
            return found.lines[i];
    return earlier;
}
