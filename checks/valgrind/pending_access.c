/* memcheck cannot allow loads and forbid stores. So a legal read of a poisoned send buffer is an
 * error to it, and send buffers are poisoned only if nobody but us reads its log. */
#include "checks/valgrind/memcheck.h"

#include "base/lock.h"
#include "base/names.h"
#include "base/options.h"
#include "state/valgrind/memcheck_stack.h"
#include "state/valgrind/monitor.h"
#include "state/valgrind/poison.h"

#include <search.h>

/* The stacks of sends whose buffers the program reads. Each such read is slow, and would hide a
 * real error at the same instruction, so those buffers are left to the checksum from then on. */
static void *exempt_stacks;
static struct lock lock;

static int compare_pointers(const void *a, const void *b)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static bool is_exempt(const struct stack *stack)
{
    lock_acquire(&lock);
    bool is_found = tfind(stack, &exempt_stacks, compare_pointers);
    lock_release(&lock);
    return is_found;
}

static void exempt(const struct stack *stack)
{
    lock_acquire(&lock);
    tsearch(stack, &exempt_stacks, compare_pointers);
    lock_release(&lock);
}

static bool log_is_private(void)
{
    return monitor.is_relaunched && monitor.answers;
}

bool pending_access_needs_poison(const struct pending_buffer *pending)
{
    if (pending->kind != PENDING_OPERATION || pending->is_partitioned || pending->is_gone ||
        options.library_errors || !rule_enabled(RULE_BUFFER_IN_USE))
        return false;
    if (pending->access == ACCESS_READ)
        return log_is_private() && !is_exempt(pending->stack);
    /* A file is read on a thread of libc's, whose errors would appear in the user's log. */
    return log_is_private() || pending->function->descriptor != DESCRIPTOR_LOCAL_ACCESS;
}

void pending_access_exempt_current_sends(void)
{
    const struct stack *stacks[64];
    size_t count = 0;
    PENDING_EACH (send, USAGE_BIT(USAGE_READ) | USAGE_BIT(USAGE_RMA_READ), 0, UINTPTR_MAX)
        if (send->poison && count < LENGTH_OF(stacks) &&
            (!count || stacks[count - 1] != send->stack))
            stacks[count++] = send->stack;
    while (count)
        exempt(stacks[--count]);
}

struct access_made {
    uintptr_t address;
    size_t size;
    bool is_write;
    const char *description; /* of the address */
};

static bool read_access(const struct memcheck_message *message, struct access_made *access)
{
    const char *error = message->sections[0].text;
    const struct section *where = memcheck_message_find(message, "Address 0x");
    if (!where)
        return false;
    access->address = strtoull(where->text + strlen("Address "), NULL, 16);
    access->description = where->text;
    if (text_starts_with(error, "Syscall param ") && strstr(error, "unaddressable")) {
        access->size = 1;
        access->is_write = strstr(error, "read") || strstr(error, "recv");
        return true;
    }
    access->is_write = text_starts_with(error, "Invalid write of size ");
    if (!access->is_write && !text_starts_with(error, "Invalid read of size "))
        return false;
    access->size = strtoull(strrchr(error, ' '), NULL, 10);
    return access->size > 0;
}

/* An aligned load that is partly inside a live block. memcheck allows these by default, by making
 * the other bytes undefined; next to a poisoned send buffer that would spoil good data, so it runs
 * without that allowance, and the allowance is made here. */
static bool is_partial_load(const struct access_made *access)
{
    const char *verb = strstr(access->description, " is ");
    if (access->is_write || access->size < 4 || access->address % access->size != 0 || !verb ||
        !strstr(verb, "alloc'd"))
        return false;
    char *rest;
    unsigned long distance = strtoul(verb + strlen(" is "), &rest, 10);
    return strstr(rest, " inside a block") ||
           (text_starts_with(rest, " bytes before a block") && distance < access->size);
}

static void report_access(const struct section *error, const struct access_made *access,
                          const struct poison_hit *hit)
{
    const struct pending_buffer *pending = &hit->pending;
    struct finding *finding =
        finding_begin(RULE_BUFFER_IN_USE, pending->function->name, memcheck_stack(error));
    if (!finding)
        return;
    finding_message(finding, "the program %s a buffer that a pending %s owns",
                    access->is_write ? "writes to" : "reads", pending->function->name);
    if (hit->element.basic)
        finding_detail(finding, "%s: element %lld of %lld (%s)",
                       pending->parameter ? pending->parameter : "buffer",
                       (long long)hit->element.index, (long long)hit->element_count,
                       hit->element.basic->name);
    finding_related(finding, "the operation was started here", THIS_RANK, pending->stack);
    finding_emit(finding);
}

enum access_verdict pending_access_judge(const struct memcheck_message *message)
{
    struct access_made access;
    struct poison_hit hit;
    if (!read_access(message, &access))
        return ACCESS_UNRELATED;
    if (!poison_find(access.address, access.size, &hit))
        return log_is_private() && is_partial_load(&access) ? ACCESS_SETTLED : ACCESS_UNRELATED;
    if (hit.is_explained || memcheck_stack_owner(&message->sections[0]) != OWNER_PROGRAM)
        return ACCESS_SETTLED;
    if (!access.is_write && hit.pending.access == ACCESS_READ) {
        exempt(hit.pending.stack);
        return access.size <= sizeof(double) ? ACCESS_LEGAL_READ : ACCESS_SETTLED;
    }
    /* Vectorised code loads lanes that it never uses. */
    if (access.is_write || hit.covers_access) {
        poison_mark_reported(access.address, access.size);
        report_access(&message->sections[0], &access, &hit);
    }
    return ACCESS_SETTLED;
}
