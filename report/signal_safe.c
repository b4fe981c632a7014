/* Records are put together as text, since jansson allocates. glibc's vsnprintf takes neither a lock
 * nor memory for strings and integers. */
#include "report/signal_safe.h"

#include "base/files.h"
#include "base/hashing.h"
#include "base/lock.h"
#include "report/log.h"
#include "report/rank.h"
#include "symbols/place.h"
#include "symbols/stack_record.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static struct lock record_lock;
static char record[64 << 10];
static size_t record_length;

static PRINTF_LIKE(1) void put(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length =
        vsnprintf(record + record_length, sizeof record - record_length, format, arguments);
    va_end(arguments);
    record_length = MIN(record_length + length, sizeof record - 1);
}

/* Each byte becomes one character, so that any path is valid JSON; json_get_bytes undoes it. */
static void put_string(const char *before, const char *text)
{
    put("%s\"", before);
    for (const unsigned char *byte = (const void *)text; byte && *byte; byte++)
        put(*byte < ' ' || *byte > '~' || strchr("\"\\", *byte) ? "\\u%04x" : "%c", *byte);
    put("\"");
}

/* What goes before the next element of the open array. */
static const char *comma(void)
{
    return record[record_length - 1] == '[' ? "" : ",";
}

/* Leaves the object open. */
static void put_place(const void *frame)
{
    struct place place = frame ? place_of_frame(frame) : (struct place){.path = ""};
    put("%s{\"offset\":%" PRIu64 ",\"build\":%u", comma(), place.offset & INT64_MAX, place.build);
    put_string(",\"path\":", place.path);
    if (place.function)
        put_string(",\"function\":", place.function);
}

/* As the last member of an object, which it closes. */
static void put_places(const char *key, const struct stack *stack)
{
    put(",\"%s\":[", key);
    const void *frame;
    for (unsigned i = 0; stack_frame(stack, i, &frame); i++) {
        put_place(frame);
        put("}");
    }
    put("]}");
}

static void open_related(const char *label)
{
    put("%s{\"rank\":%d", comma(), rank_number());
    put_string(",\"label\":", label);
}

static void put_history(const struct signal_safe_call *calls, unsigned length)
{
    open_related("the thread's last MPI calls, newest first");
    put(",\"all_places\":[");
    for (unsigned first = 0, end; first < length; first = end) {
        for (end = first + 1; end < length && strcmp(calls[end].name, calls[first].name) == 0 &&
                              calls[end].return_address == calls[first].return_address;)
            end++;
        put_place(calls[first].return_address);
        put(",\"call\":\"%s\",\"times\":%u}", calls[first].name, end - first);
    }
    put("]}");
}

static void put_finding(const struct signal_safe_finding *finding, enum severity severity)
{
    const struct rule_row *rule = &rule_table[finding->rule];
    uint64_t id = hash_number(finding->stack ? finding->stack->hash : 0, getpid());
    put("{\"type\":\"finding\",\"id\":\"%" PRIx64 "\",\"ranks\":[%d],\"count\":1,"
        "\"severity\":\"%s\",\"rule\":\"%s\"",
        hash_text(id, finding->message), rank_number(), severity_name(severity), rule->name);
    put_string(",\"message\":", finding->message);
    put_string(",\"call\":", finding->call);
    put_string(",\"help\":", finding->help ?: rule->help);
    put(",\"details\":[");
    for (unsigned i = 0; i < SIGNAL_SAFE_DETAILS_MAX; i++)
        if (finding->details[i])
            put_string(comma(), finding->details[i]);
    put("],\"related\":[");
    if (finding->library_stack) {
        open_related("the fault is here");
        put_places("all_places", finding->library_stack);
    }
    if (finding->related_stack) {
        open_related(finding->related_label);
        put_places("places", finding->related_stack);
    }
    if (finding->history_length)
        put_history(finding->history, finding->history_length);
    put("]");
    put_places("places", finding->stack);
}

static void log_record(void)
{
    put("\n");
    log_write_line(record, record_length);
    rank_log_calls();
}

/* Has `mpiguard show-record` look up the symbols and print the record. */
static bool show_through_command(void)
{
    char *command_path = rank_command_path();
    if (!command_path)
        return false;
    /* Not fork, whose handlers take locks. */
    long child = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (child == 0) {
        execv(command_path, (char *[]){command_path, "show-record", record, NULL});
        _exit(EXIT_FAILURE);
    }
    int status = EXIT_FAILURE;
    while (child > 0 && waitpid((pid_t)child, &status, 0) < 0 && errno == EINTR)
        ;
    return status == 0;
}

static void show_addresses(const struct signal_safe_finding *finding, enum severity severity)
{
    record_length = 0;
    put("mpiguard: %s[%s]: %s (rank %d)\n", severity_name(severity), rule_table[finding->rule].name,
        finding->message, rank_number());
    for (unsigned i = 0; finding->stack && i < finding->stack->depth; i++) {
        struct place place = place_of_frame(finding->stack->frames[i]);
        put(place.function ? "    %s:%" PRIu64 "\n" : "    %s+0x%" PRIx64 "\n", place.path,
            place.offset - !place.function);
    }
    file_write_all(STDERR_FILENO, record, record_length);
}

/* Gives up after five seconds, because the holder may be the code that the handler interrupted. */
static bool record_acquire(void)
{
    for (int attempt = 0; attempt < 500; attempt++) {
        if (lock_try(&record_lock))
            return true;
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    }
    return false;
}

void signal_safe_emit(const struct signal_safe_finding *finding)
{
    if (!rule_enabled(finding->rule) || !record_acquire())
        return;
    int saved_errno = errno;
    enum severity severity =
        finding->is_warning ? SEVERITY_WARNING : rule_table[finding->rule].severity;
    record_length = 0;
    put_finding(finding, severity);
    log_record();
    if (rank_record_finding(severity) && !show_through_command())
        show_addresses(finding, severity);
    lock_release(&record_lock);
    errno = saved_errno;
}

void signal_safe_note_signal(const char *signal, const char *call, const struct stack *stack,
                             bool is_final)
{
    if (!record_acquire())
        return;
    record_length = 0;
    put("{\"type\":\"signal\",\"signal\":\"%s\"%s}", signal, is_final ? ",\"final\":true" : "");
    log_record();
    if (is_final && !log_is_collected()) {
        record_length = 0;
        put("{\"type\":\"position\",\"ranks\":[%d],\"signal\":\"%s\"", rank_number(), signal);
        put_string(",\"call\":", call);
        put_places("places", stack);
        show_through_command();
    }
    lock_release(&record_lock);
}

void signal_safe_note_death(void)
{
    static const char line[] = "{\"type\":\"death\"}\n";
    log_write_line(line, sizeof line - 1);
    rank_log_calls();
}
