#include "checks/evidence/statements.h"

#include "base/files.h"
#include "base/hash_mix.h"
#include "base/names.h"
#include "checks/evidence/declarations.h"
#include "symbols/die_index.h"
#include "symbols/source.h"
#include "symbols/source_match.h"
#include "symbols/symbols.h"

#include <ctype.h>
#include <dwarf.h>
#include <stdio.h>
#include <sys/param.h>

enum { MEMO_BITS = 12, FOLDING_LINES = 8 };

static const char keywords[] =
    " if else for while do switch case default break continue return goto sizeof const unsigned"
    " signed char short int long float double void bool struct auto true false this nullptr errno"
    " then end endif enddo call select not and or eq ne lt le gt ge eqv neqv mod min max abs ";

/* Statements that give a variable its one value. */
static const char *const setting_words[] = {
    "argc", "argv", "getenv", "_comm_rank", "_comm_size", "command_argument", NULL};

struct reading {
    Dwarf_Die *unit;
    const struct source_file *file;
    bool is_fortran, may_be_folded, deletes;
    enum reads reads;
};

/* A name, and the code before and after it on its line. */
struct word {
    const char *line, *text, *after;
    size_t length;
};

static bool is_name_letter(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

/* Starts from a word that has only its line. It skips numbers, strings and comments. */
static bool next_word(const struct reading *reading, struct word *word)
{
    for (const char *at = word->after ?: word->line; *at; at++) {
        if (reading->is_fortran ? *at == '!' : text_starts_with(at, "//"))
            break;
        if (*at == '"' || *at == '\'' || text_starts_with(at, "/*")) {
            at = *at == '/' ? strstr(at + 2, "*/") : strchr(at + 1, *at);
            if (!at)
                break;
        } else if (is_name_letter(*at)) {
            for (word->text = at; is_name_letter(at[1]);)
                at++;
            word->length = at + 1 - word->text;
            word->after = at + 1 + strspn(at + 1, " \t");
            if (!isdigit((unsigned char)*word->text))
                return true;
        }
    }
    return false;
}

#define EACH_WORD(word, reading, text)                                                             \
    for (struct word word = {.line = (text)}; next_word(reading, &(word));)

static bool word_equals(const struct word *word, const char *text, size_t length)
{
    return word->length == length && strncasecmp(word->text, text, length) == 0;
}

static bool word_is_among(const struct word *word, const char *list)
{
    char spaced[32];
    return snprintf(spaced, sizeof spaced, " %.*s ", (int)word->length, word->text) <
               (int)sizeof spaced &&
           strcasestr(list, spaced);
}

static bool word_holds(const struct word *word, const char *part)
{
    const char *found = strcasestr(word->text, part);
    return found && found < word->text + word->length;
}

/* The code before a word, without the blanks between. */
static bool comes_after(const struct word *word, const char *text)
{
    const char *end = word->text;
    while (end > word->line && isblank((unsigned char)end[-1]))
        end--;
    return (size_t)(end - word->line) >= strlen(text) && text_starts_with(end - strlen(text), text);
}

static bool is_stepped(const struct word *word)
{
    const char *after = word->after;
    return comes_after(word, "++") || comes_after(word, "--") || text_starts_with(after, "++") ||
           text_starts_with(after, "--") ||
           (*after && strchr("+-*/|&^", *after) && after[1] == '=');
}

static bool is_assigned(const struct word *word)
{
    return word->after[0] == '=' && word->after[1] != '=';
}

static bool line_has(const struct reading *reading, const char *line, const struct word *name,
                     bool (*is_so)(const struct word *))
{
    EACH_WORD(word, reading, line)
    if (word_equals(&word, name->text, name->length) && is_so(&word))
        return true;
    return false;
}

static bool gives_setting(const char *line)
{
    for (const char *const *part = setting_words; *part; part++)
        if (strcasestr(line, *part))
            return true;
    return false;
}

/* Not as in "static int verbose = 0", or "options.verbose = verbose". */
static bool is_changed(const struct word *word)
{
    if (!is_assigned(word))
        return is_stepped(word) || (comes_after(word, "&") && !comes_after(word, "&&") &&
                                    !comes_after(word, "[&") && !strchr(word->line, ']'));
    const char *value = word->after + 1 + strspn(word->after + 1, " \t");
    bool is_declared =
        comes_after(word, "int") || comes_after(word, "bool") || comes_after(word, "::");
    bool is_copy =
        strncmp(value, word->text, word->length) == 0 && strchr(";,}", value[word->length]);
    return !is_copy &&
           !(is_declared && (strchr("0-.", *value) || text_starts_with(value, "false")));
}

static bool is_written(const struct word *word)
{
    return is_assigned(word) || strcasestr(word->line, "mpi_comm_");
}

static bool is_setting(const struct reading *reading, const struct word *name)
{
    bool is_set = false;
    VECTOR_EACH (line, &reading->file->lines) {
        if (line_has(reading, *line, name, is_written) && gives_setting(*line))
            is_set = true;
        else if (line_has(reading, *line, name, is_changed))
            return false;
    }
    return is_set;
}

static enum reads reads_of_text(const struct reading *reading, const char *text, const char *end,
                                int depth);

/* One that this file does not define is taken for a constant, if it is spelled like one. */
static enum reads reads_of_macro(const struct reading *reading, const struct word *name, int depth)
{
    VECTOR_EACH (line, &reading->file->lines) {
        struct word word = {.line = *line};
        if (strchr(*line, '#') && next_word(reading, &word) && word_is_among(&word, " define ") &&
            next_word(reading, &word) && word_equals(&word, name->text, name->length))
            return depth > 2 || strchr(*line, '\\')
                       ? READS_UNCLEAR
                       : reads_of_text(reading, word.after, NULL, depth + 1);
    }
    for (size_t i = 0; i < name->length; i++)
        if (islower((unsigned char)name->text[i]))
            return READS_UNCLEAR;
    bool is_statement = name->text == name->line + strspn(name->line, " \t");
    return *name->after == '(' || is_statement || reading->is_fortran ? READS_UNCLEAR
                                                                      : READS_SETTINGS;
}

static enum reads reads_of_word(const struct reading *reading, const struct word *word, int depth)
{
    if (word_holds(word, "volatile") || word_holds(word, "atomic") || word_holds(word, "__sync_"))
        return READS_ATOMIC;
    enum declared as = declared_as(reading->unit, word->text, word->length);
    bool is_called = *word->after == '(';
    if (as == DECLARED_ATOMIC)
        return READS_ATOMIC;
    if (as == DECLARED_PLAIN && !(is_called && !reading->is_fortran)) {
        bool leads_to_member = text_starts_with(word->after, "->") ||
                               *word->after == (reading->is_fortran ? '%' : '.');
        return leads_to_member || is_setting(reading, word) ? READS_SETTINGS : READS_PLAIN;
    }
    if (!strncasecmp(word->text, "mpi_", 4) || !strncasecmp(word->text, "omp_", 4))
        return is_called ? READS_PLAIN : READS_SETTINGS;
    if (as >= DECLARED_FUNCTION) /* whose loads have lines of their own, unless they are folded */
        return reading->may_be_folded ? READS_UNCLEAR : READS_PLAIN;
    if (as == DECLARED_TYPE || word_is_among(word, keywords))
        return READS_SETTINGS;
    return reads_of_macro(reading, word, depth);
}

/* A loop that only counts a volatile variable up is a common way to pass time. */
static enum reads reads_of_text(const struct reading *reading, const char *text, const char *end,
                                int depth)
{
    bool counts = text_starts_with(text + strspn(text, " \t"), "for") && !strstr(text, "while") &&
                  !strstr(text, "if");
    enum reads reads = READS_SETTINGS;
    EACH_WORD(word, reading, text)
    {
        if (end && word.text > end)
            break;
        bool is_counter =
            counts && (line_has(reading, text, &word, is_stepped) ||
                       (word_is_among(&word, " volatile ") && comes_after(&word, "(") &&
                        word.text == strchr(text, '(') + 1));
        reads = MAX(reads, is_counter ? READS_PLAIN : reads_of_word(reading, &word, depth));
    }
    return reads;
}

static bool is_directive(const char *line)
{
    line += strspn(line, " \t");
    return (*line == '#' && strstr(line, "pragma")) || (*line && !strncasecmp(line + 1, "$omp", 4));
}

/* The closing parenthesis of the line's first "if", if the column comes before it; else NULL. */
static const char *end_of_condition(const struct reading *reading, const char *line, int column)
{
    EACH_WORD(word, reading, line)
    {
        int open = 0;
        if (!word_is_among(&word, " if ") || *word.after != '(')
            continue;
        for (const char *at = word.after; *at; at++)
            if (!(open += (*at == '(') - (*at == ')')))
                return column > 0 && column - 1 <= at - line ? at : NULL;
        break;
    }
    return NULL;
}

static enum reads reads_of_line(const struct reading *reading, long number, int column)
{
    const char *line = source_line(reading->file, number);
    const char *before = source_line(reading->file, number - 1) ?: "";
    if (!line)
        return READS_UNCLEAR;
    if (is_directive(line))
        return strcasestr(line, "atomic") ? READS_ATOMIC : READS_PLAIN;
    if (strcasestr(before, "omp atomic"))
        return READS_ATOMIC;
    return reads_of_text(reading, line, end_of_condition(reading, line, column), 0);
}

static enum reads reads_with_folded(const struct reading *reading, long number, int column)
{
    enum reads reads = reads_of_line(reading, number, column);
    if (!reading->may_be_folded || reads != READS_PLAIN)
        return reads;
    EACH_WORD(word, reading, source_line(reading->file, number))
    for (long earlier = MAX(1, number - FOLDING_LINES); earlier < number; earlier++)
        if (line_has(reading, source_line(reading->file, earlier), &word, is_assigned))
            reads = MAX(reads, reads_of_line(reading, earlier, 0));
    return reads;
}

static void read_statement(Dwfl_Module *module, Dwarf_Addr address, void *context)
{
    struct reading *reading = context;
    Dwarf_Addr bias;
    Dwarf_Attribute folder;
    int number, column;
    reading->unit = module ? die_unit_at(module, address, &bias) : NULL;
    Dwarf_Line *row = reading->unit ? dwarf_getsrc_die(reading->unit, address - bias) : NULL;
    const char *name = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
    if (!name || dwarf_lineno(row, &number) != 0 || dwarf_linecol(row, &column) != 0)
        return;
    if (strstr(name, "/include/c++/")) { /* its few headers that synchronise say so */
        bool synchronises = text_matches(
            path_name(name), "*@(atomic|latch|barrier|semaphore|future|stop_token|shared_ptr)*");
        reading->deletes = strcmp(path_name(name), "unique_ptr.h") == 0;
        reading->reads = synchronises ? READS_ATOMIC : READS_PLAIN;
        return;
    }
    char *path =
        path_absolute(dwarf_formstring(dwarf_attr(reading->unit, DW_AT_comp_dir, &folder)), name);
    reading->is_fortran = debug_info_is_fortran(reading->unit);
    if (path && source_match(module, reading->unit, path, number) == SOURCE_MATCHES &&
        (reading->file = source_open(path)))
        reading->reads = reads_with_folded(reading, number, column);
    free(path);
}

static struct memo {
    uint64_t key;
    enum reads reads;
} memos[1 << MEMO_BITS];

enum reads statement_reads(uintptr_t instruction, bool may_be_folded)
{
    uint64_t key = 2 * instruction + may_be_folded;
    struct memo *memo = &memos[hash_slot(key, MEMO_BITS)];
    if (memo->key != key) {
        struct reading reading = {.may_be_folded = may_be_folded, .reads = READS_UNCLEAR};
        symbols_read_module((const void *)instruction, read_statement, &reading);
        *memo = (struct memo){key, reading.reads};
    }
    return memo->reads;
}

bool statement_deletes(uintptr_t instruction)
{
    struct reading reading = {0};
    symbols_read_module((const void *)instruction, read_statement, &reading);
    return reading.deletes;
}

void statements_refresh(void)
{
    static uint64_t unloads;
    uint64_t now = place_count_unloads();
    if (unloads != now)
        memset(memos, 0, sizeof memos);
    unloads = now;
}
