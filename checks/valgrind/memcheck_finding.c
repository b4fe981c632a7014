#include "checks/valgrind/memcheck.h"

#include "base/files.h"
#include "base/names.h"
#include "base/options.h"
#include "state/valgrind/definedness.h"
#include "state/valgrind/memcheck_stack.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

static int name_length(const char *frame_description)
{
    return (int)strcspn(frame_description, " @(");
}

/* "Address 0x4a43040 is 4 bytes after ..." without the address, which differs from rank to rank. */
static const char *address_description(const char *text)
{
    const char *verb = text_starts_with(text, "Address 0x") ? strstr(text, " is ") : NULL;
    return verb ? verb + strlen(" is ") : NULL;
}

void memcheck_explain(struct finding *finding, const struct memcheck_message *message)
{
    for (unsigned i = 0; i < message->section_count; i++) {
        const struct section *section = &message->sections[i];
        const char *where = address_description(section->text);
        if (where)
            finding_detail(finding, "the address is %s", where);
        else if (text_starts_with(section->text, "in frame "))
            finding_detail(finding, "%s", section->text);
        if (strstr(section->text, "free'd"))
            finding_related(finding, "freed here", THIS_RANK, memcheck_stack(section));
        else if (strstr(section->text, "alloc'd"))
            finding_related(finding, "allocated here", THIS_RANK, memcheck_stack(section));
    }
    struct origin origin = definedness_origin_in(message);
    if (origin.stack) {
        finding_detail(finding, "the value was never written%s",
                       origin.kind == ORIGIN_RECEIVED ? " by the rank that sent it" : "");
        finding_related(finding, origin.label, THIS_RANK, origin.stack);
    }
}

/* The library function that the program called, such as memcpy or printf. */
static void name_callee(struct finding *finding, const struct section *section)
{
    for (unsigned i = memcheck_stack_start(section); i-- > 0;) {
        const char *description = section->descriptions[i];
        if (!text_starts_with(description, "???")) {
            finding_detail(finding, "inside %.*s", name_length(description), description);
            return;
        }
    }
}

/* Unloaded code is known only from memcheck's "f (in /path/object.so)" or "f (file.c:12)". */
static void name_library(char *name, size_t size, const struct section *section)
{
    unsigned start = memcheck_stack_start(section);
    const char *place = strrchr(section->descriptions[start], '(');
    Dl_info object;
    if (dladdr((void *)section->frames[start], &object))
        place = path_name(object.dli_fname);
    else
        place = place ? path_name(place + 1) : "an unloaded component";
    (void)snprintf(name, size, "%.*s", (int)strcspn(place, ")"), place);
}

/* Grouped by the library's frames alone, whichever line of the program led there. */
static void report_library(const struct memcheck_message *message, const char *headline)
{
    const struct section *first = &message->sections[0];
    char library[NAME_MAX];
    name_library(library, sizeof library, first);
    unsigned end = memcheck_stack_mpi_end(first);
    const struct stack *in_mpi = memcheck_stack_between(first, memcheck_stack_start(first), end);
    struct finding *finding = finding_begin_as(RULE_MEMCHECK, SEVERITY_WARNING, NULL, in_mpi);
    if (!finding)
        return;
    finding_message(finding, "in the MPI library (%s): %s", library, headline);
    name_callee(finding, first);
    for (unsigned i = 0; i < end; i++)
        if (code_at(first->frames[i]) == CODE_UNLOADED)
            finding_detail(finding, "in code since unloaded: %s", first->descriptions[i]);
    memcheck_explain(finding, message);
    finding_related(finding, "reached from here", THIS_RANK,
                    memcheck_stack_between(first, end, first->depth));
    finding_help(finding, "this is not the program's fault; the library's maintainers may want it");
    finding_emit(finding);
}

/* NULL unless this is the program's, and new. */
static struct finding *begin(const struct memcheck_message *message, enum owner owner,
                             const char *headline)
{
    if (owner == OWNER_MPI && options.library_errors)
        report_library(message, headline);
    struct finding *finding =
        owner == OWNER_PROGRAM
            ? finding_begin(RULE_MEMCHECK, NULL, memcheck_stack(&message->sections[0]))
            : NULL;
    if (finding)
        finding_message(finding, "%s", headline);
    return finding;
}

void memcheck_report_error(const struct memcheck_message *message, const char *instead_of_address)
{
    const struct section *error = &message->sections[0];
    struct finding *finding = begin(message, memcheck_stack_owner(error), error->text);
    if (!finding)
        return;
    name_callee(finding, error);
    if (instead_of_address)
        finding_detail(finding, "%s", instead_of_address);
    else
        memcheck_explain(finding, message);
    finding_emit(finding);
}

static bool is_from_alloc_mem(const struct section *leak)
{
    for (unsigned i = 0; i < leak->depth; i++)
        if (memmem(leak->descriptions[i], name_length(leak->descriptions[i]), "MPI_Alloc_mem",
                   strlen("MPI_Alloc_mem")))
            return true;
    return false;
}

void memcheck_report_leak(const struct memcheck_message *message)
{
    const struct section *leak = &message->sections[0];
    const char *record_number = strstr(leak->text, " in loss record");
    if (!record_number)
        return;
    char headline[200];
    (void)snprintf(headline, sizeof headline, "%.*s", (int)(record_number - leak->text),
                   leak->text);
    enum owner owner = is_from_alloc_mem(leak) ? OWNER_PROGRAM : memcheck_stack_owner(leak);
    struct finding *finding = begin(message, owner, headline);
    if (!finding)
        return;
    finding_help(finding, "free what is allocated here; VALGRIND_OPTS=--leak-check=no turns the "
                          "search for leaks off");
    finding_emit(finding);
}
