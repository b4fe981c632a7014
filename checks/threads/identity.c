#include "checks/threads/identity.h"

#include "state/lifecycle.h"
#include "state/thread.h"
#include "symbols/source.h"
#include "symbols/symbols.h"

#include <string.h>

enum { SITES_MAX = 16 };

/* Of the main thread. A count past the limit means that there were more. */
static const void *sites[SITES_MAX];
static unsigned site_count;

void identity_note_question(const struct task_thread *thread, const void *site)
{
    if (!this_thread || this_thread != lifecycle.main_thread)
        return;
    if (!thread->has_asked_identity)
        site_count = 0;
    unsigned index = 0;
    while (index < site_count && index < SITES_MAX && sites[index] != site)
        index++;
    if (index < SITES_MAX)
        sites[index] = site;
    site_count += index == site_count;
}

struct question {
    const char *path;
    long line;
    bool is_compilers;
};

static bool is_directive(const char *line)
{
    return line && (strcasestr(line, "$omp") || (strstr(line, "pragma") && strstr(line, "omp")));
}

/* The compiler may merge the program's own question with the loop's, so the file must have none. */
static void read_question(Dwfl_Module *module, Dwarf_Addr address, void *context)
{
    (void)module, (void)address;
    struct question *question = context;
    const struct source_file *file = source_open(question->path);
    question->is_compilers = is_directive(source_line(file, question->line)) ||
                             is_directive(source_line(file, question->line - 1));
    for (size_t index = 0; question->is_compilers && index < file->lines.count; index++)
        question->is_compilers = !strcasestr(file->lines.items[index], "thread_num");
}

static bool is_compilers_question(const void *site)
{
    json_t *frames = site ? symbols_at(place_of_frame(site)) : NULL;
    struct question question = {.path = json_get_text(json_array_get(frames, 0), "path"),
                                .line = json_get_integer(json_array_get(frames, 0), "line")};
    if (question.line)
        symbols_read_module((const char *)site - 1, read_question, &question);
    json_decref(frames);
    return question.is_compilers;
}

bool identity_may_be_known(void)
{
    if (!task_thread->has_asked_identity)
        return false;
    bool is_known = this_thread != lifecycle.main_thread || site_count > SITES_MAX;
    for (unsigned index = 0; !is_known && index < site_count; index++)
        is_known = !is_compilers_question(sites[index]);
    return is_known;
}
