/* The record is put together by hand, since jansson allocates. */
#include "report/urgent.h"

#include "base/files.h"
#include "base/hashing.h"
#include "base/lock.h"
#include "report/log.h"
#include "report/rank_internal.h"
#include "symbols/place.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct writer {
    char *start, *end, *limit;
};

static char *command_path;
static char record_bytes[64 << 10];
static struct lock record_lock;

void urgent_prepare(void)
{
    char *folder = realpath(place_of_frame((const char *)urgent_emit + 1).path, NULL);
    if (!folder)
        return;
    *strrchr(folder, '/') = '\0';
    command_path = path_absolute(folder, BINDIR_FROM_BACKENDDIR "/mpiguard");
    free(folder);
}

static void put(struct writer *writer, const char *text)
{
    while (*text && writer->end < writer->limit)
        *writer->end++ = *text++;
}

static void put_number(struct writer *writer, uint64_t number, unsigned base)
{
    char digits[24] = "";
    char *first = digits + sizeof digits - 1;
    do
        *--first = "0123456789abcdef"[number % base];
    while (number /= base);
    put(writer, first);
}

/* Each byte becomes one character, so that any path is valid JSON; json_get_bytes undoes it. */
static void put_string(struct writer *writer, const char *before, const char *text)
{
    put(writer, before);
    put(writer, "\"");
    for (const unsigned char *byte = (const void *)text; byte && *byte; byte++) {
        if (*byte < ' ' || *byte > '~' || *byte == '"' || *byte == '\\') {
            put(writer, *byte < 0x10 ? "\\u000" : "\\u00");
            put_number(writer, *byte, 16);
        } else {
            put(writer, (const char[]){(char)*byte, '\0'});
        }
    }
    put(writer, "\"");
}

/* Leaves the object open. */
static void put_place(struct writer *writer, bool is_first, const void *frame)
{
    struct place place = frame ? place_of_frame(frame) : (struct place){.path = ""};
    put_string(writer, is_first ? "{\"path\":" : ",{\"path\":", place.path);
    if (place.function)
        put_string(writer, ",\"function\":", place.function);
    put(writer, ",\"offset\":");
    put_number(writer, place.offset & INT64_MAX, 10);
    put(writer, ",\"build\":");
    put_number(writer, place.build, 10);
}

static void put_places(struct writer *writer, const char *key, const struct stack *stack)
{
    put_string(writer, ",", key);
    put(writer, ":[");
    for (unsigned i = 0; stack && i < stack->depth; i++) {
        put_place(writer, i == 0, stack->frames[i]);
        put(writer, "}");
    }
    put(writer, "]");
}

static void open_related(struct writer *writer, const char *label)
{
    put_string(writer, writer->end[-1] == '[' ? "{\"label\":" : ",{\"label\":", label);
    put(writer, ",\"rank\":");
    put_number(writer, rank_number(), 10);
}

static void put_history(struct writer *writer, const struct urgent_call *calls, unsigned length)
{
    open_related(writer, "the thread's last MPI calls, newest first");
    put(writer, ",\"all_places\":[");
    for (unsigned first = 0, end; first < length; first = end) {
        for (end = first + 1; end < length && calls[end].name == calls[first].name &&
                              calls[end].return_address == calls[first].return_address;)
            end++;
        put_place(writer, first == 0, calls[first].return_address);
        put_string(writer, ",\"call\":", calls[first].name);
        put(writer, ",\"times\":");
        put_number(writer, end - first, 10);
        put(writer, "}");
    }
    put(writer, "]}");
}

static void put_related(struct writer *writer, const struct urgent_finding *finding)
{
    put(writer, ",\"related\":[");
    if (finding->library_stack) {
        open_related(writer, "the fault is here");
        put_places(writer, "all_places", finding->library_stack);
        put(writer, "}");
    }
    if (finding->related_stack) {
        open_related(writer, finding->related_label);
        put_places(writer, "places", finding->related_stack);
        put(writer, "}");
    }
    if (finding->history_length)
        put_history(writer, finding->history, finding->history_length);
    put(writer, "]");
}

static void put_record(struct writer *writer, const struct urgent_finding *finding,
                       enum severity severity)
{
    uint64_t id = hash_number(finding->stack ? finding->stack->hash : 0, getpid());
    put(writer, "{\"type\":\"finding\",\"id\":\"");
    put_number(writer, hash_text(id, finding->message), 16);
    put(writer, "\",\"ranks\":[");
    put_number(writer, rank_number(), 10);
    put_string(writer, "],\"count\":1,\"severity\":", severity_name(severity));
    put_string(writer, ",\"rule\":", rule_table[finding->rule].name);
    put_string(writer, ",\"message\":", finding->message);
    put_string(writer, ",\"call\":", finding->call);
    put_string(writer,
               ",\"help\":", finding->help ? finding->help : rule_table[finding->rule].help);
    put(writer, ",\"details\":[");
    for (unsigned i = 0, written = 0; i < URGENT_DETAILS_MAX; i++)
        if (finding->details[i])
            put_string(writer, written++ ? "," : "", finding->details[i]);
    put(writer, "]");
    put_places(writer, "places", finding->stack);
    put_related(writer, finding);
    put(writer, "}\n");
    *writer->end = '\0';
}

static bool show_through_command(char *record)
{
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

static void show_addresses(struct writer *writer, const struct urgent_finding *finding,
                           enum severity severity)
{
    writer->end = writer->start;
    const char *const headline[] = {
        "mpiguard: ", severity_name(severity), "[",       rule_table[finding->rule].name,
        "]: ",        finding->message,        " (rank ", NULL};
    for (const char *const *part = headline; *part; part++)
        put(writer, *part);
    put_number(writer, rank_number(), 10);
    put(writer, ")\n");
    for (unsigned i = 0; finding->stack && i < finding->stack->depth; i++) {
        struct place place = place_of_frame(finding->stack->frames[i]);
        put(writer, "    ");
        put(writer, place.path);
        put(writer, place.function ? ":" : "+0x");
        put_number(writer, place.offset - !place.function, place.function ? 10 : 16);
        put(writer, "\n");
    }
    file_write_all(STDERR_FILENO, writer->start, writer->end - writer->start);
}

/* Waits only so long, because the holder may be the code that this handler has interrupted. */
static bool record_acquire(void)
{
    for (int attempt = 0; attempt < 500; attempt++) {
        if (lock_try(&record_lock))
            return true;
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    }
    return false;
}

void urgent_emit(const struct urgent_finding *finding)
{
    if (!rule_enabled(finding->rule) || !record_acquire())
        return;
    int saved_errno = errno;
    enum severity severity =
        finding->is_warning ? SEVERITY_WARNING : rule_table[finding->rule].severity;
    struct writer writer = {record_bytes, record_bytes, record_bytes + sizeof record_bytes - 1};
    put_record(&writer, finding, severity);
    log_write_line(writer.start, writer.end - writer.start);
    urgent_flush();
    if (rank_record_finding(severity) && !show_through_command(writer.start))
        show_addresses(&writer, finding, severity);
    lock_release(&record_lock);
    errno = saved_errno;
}

void urgent_note_position(const char *signal, const char *call, const struct stack *stack,
                          bool is_final)
{
    if (!record_acquire())
        return;
    struct writer writer = {record_bytes, record_bytes, record_bytes + sizeof record_bytes - 1};
    put_string(&writer, "{\"type\":\"position\",\"signal\":", signal);
    put_string(&writer, ",\"call\":", call);
    put(&writer, ",\"ranks\":[");
    put_number(&writer, rank_number(), 10);
    put(&writer, is_final ? "],\"final\":true" : "]");
    put_places(&writer, "places", stack);
    put(&writer, "}\n");
    *writer.end = '\0';
    log_write_line(writer.start, writer.end - writer.start);
    urgent_flush();
    if (is_final && !log_is_collected())
        show_through_command(writer.start);
    lock_release(&record_lock);
}

void urgent_note_death(void)
{
    static const char line[] = "{\"type\":\"death\"}\n";
    log_write_line(line, sizeof line - 1);
    urgent_flush();
}

void urgent_flush(void)
{
    uint64_t calls;
    if (!rank_has_more_calls(&calls))
        return;
    char line[64];
    struct writer writer = {line, line, line + sizeof line};
    put(&writer, "{\"type\":\"calls\",\"calls\":");
    put_number(&writer, calls, 10);
    put(&writer, "}\n");
    log_write_line(line, writer.end - line);
}
