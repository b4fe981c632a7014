#include "checks/valgrind/memcheck.h"

#include "base/hashing.h"
#include "base/lock.h"
#include "report/rank.h"
#include "state/thread.h"
#include "state/valgrind/monitor.h"
#include "state/valgrind/poison.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <valgrind/valgrind.h>

/* memcheck shows an error once for each kind and stack, and only counts the later ones. */
struct context {
    uint64_t key;
    uint64_t count;
    bool may_hide_errors; /* it began as a legal read of a send buffer */
    UT_hash_handle hh;
};

/* Listing all errors only to see counts rise is slow, so it is not done for ever. */
enum { MAX_RECOUNTS = 200 };

static struct lock contexts_lock;
static struct context *contexts;
static atomic_uint errors_seen;
static long contexts_seen, contexts_that_may_hide, recounts;

static uint64_t context_key(const struct section *error)
{
    uint64_t key = hash_text(0, error->text);
    for (unsigned i = 0; i < error->depth; i++)
        key = hash_number(key, error->frames[i]);
    return key;
}

static void judge_new(struct context *context, const struct memcheck_message *message)
{
    enum access_verdict verdict = pending_access_judge(message);
    if (verdict == ACCESS_UNRELATED)
        memcheck_report_error(message, NULL);
    context->may_hide_errors = verdict == ACCESS_LEGAL_READ;
    contexts_that_may_hide += context->may_hide_errors;
}

/* memcheck keeps only the first address of a context. If no send buffer is poisoned, this repeat
 * cannot have been another legal read. */
static void judge_repeat(struct context *context, const struct memcheck_message *message)
{
    if (poison_covers_send_buffer()) {
        pending_access_exempt_current_sends();
        return;
    }
    context->may_hide_errors = false;
    contexts_that_may_hide--;
    memcheck_report_error(message,
                          "this is freed or foreign memory, or a pending receive's buffer; "
                          "memcheck did not keep the address");
}

/* A log file also has warnings with stacks, and leak searches that the program asked for. */
static bool is_error(const char *headline)
{
    return strncasecmp(headline, "warning", strlen("warning")) != 0 &&
           !strstr(headline, " in loss record ");
}

static void judge(const struct memcheck_message *message)
{
    struct context *context;
    bool is_new = HASH_FIND_OR_ADD(contexts, key, context_key(&message->sections[0]), context);
    if (!context)
        return;
    if (is_new)
        judge_new(context, message);
    else if (context->may_hide_errors && message->count > context->count)
        judge_repeat(context, message);
    context->count = message->count;
}

COLD static void collect(void)
{
    unsigned errors = VALGRIND_COUNT_ERRORS;
    long count = monitor_count_distinct_errors();
    if (count > contexts_seen || (contexts_that_may_hide && recounts++ < MAX_RECOUNTS)) {
        struct memcheck_message message;
        char *text = monitor_list_errors();
        for (char *rest = text; memcheck_message_next(&rest, &message);)
            if (is_error(message.sections[0].text))
                judge(&message);
        free(text);
        if (HASH_COUNT(contexts) < count)
            rank_note_limit(RULES(RULE_MEMCHECK), "memcheck",
                            "some errors are only in valgrind's own output; give "
                            "valgrind -s, or use mpiguard --valgrind");
    }
    contexts_seen = count;
    errors_seen = errors;
}

void memcheck_collect_errors(void)
{
    static _Thread_local bool is_collecting; /* --halt-on-error ends the process from in here */
    if (!monitor.answers || VALGRIND_COUNT_ERRORS == errors_seen || is_collecting)
        return;
    is_collecting = true;
    VALGRIND_DISABLE_ERROR_REPORTING;
    lock_acquire(&contexts_lock);
    collect();
    lock_release(&contexts_lock);
    VALGRIND_ENABLE_ERROR_REPORTING;
    is_collecting = false;
}

/* Inside MPI, errors were collected on the way in, and our locks may be held. */
static bool may_ask_memcheck(void)
{
    return monitor.answers && !(this_thread && this_thread->is_inside_mpi);
}

void memcheck_collect_errors_if_safe(void)
{
    if (may_ask_memcheck())
        memcheck_collect_errors();
}

void memcheck_collect_leaks(void)
{
    /* Python leaves its modules' memory to the operating system. */
    if (!may_ask_memcheck() || !rule_enabled(RULE_MEMCHECK) ||
        dlsym(RTLD_DEFAULT, "Py_Initialize") ||
        !(monitor_option_is("--leak-check=", "full") || monitor_option_is("--leak-check=", "yes")))
        return;
    struct memcheck_message message;
    char *text = monitor_ask("leak_check full kinds definite any"); /* needs reporting on */
    VALGRIND_DISABLE_ERROR_REPORTING;
    for (char *rest = text; memcheck_message_next(&rest, &message);)
        memcheck_report_leak(&message);
    VALGRIND_ENABLE_ERROR_REPORTING;
    free(text);
}
