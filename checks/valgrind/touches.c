#include "checks/valgrind/touches.h"

#include "base/hashing.h"
#include "base/lock.h"
#include "base/options.h"
#include "report/finding.h"
#include "state/valgrind/fence.h"
#include "state/valgrind/memcheck_stack.h"

#include <stdlib.h>
#include <string.h>

/* A line whose send buffers the program reads. Each such read is slow, and would hide a real error
 * at the same instruction, so those buffers are left to the checksum from then on. */
struct read_site {
    const struct stack *stack;
    UT_hash_handle hh;
};

static struct lock sites_lock;
static struct read_site *read_sites;
static bool log_is_ours;

void touches_start(bool log_is_private)
{
    log_is_ours = log_is_private;
}

static bool is_read_site(const struct stack *stack)
{
    struct read_site *site;
    lock_acquire(&sites_lock);
    HASH_FIND_PTR(read_sites, &stack, site);
    lock_release(&sites_lock);
    return site;
}

static void add_read_site(const struct stack *stack)
{
    struct read_site *site = is_read_site(stack) ? NULL : calloc(1, sizeof *site);
    if (!site)
        return;
    site->stack = stack;
    lock_acquire(&sites_lock);
    HASH_ADD_PTR(read_sites, stack, site);
    lock_release(&sites_lock);
}

bool touch_wants_fence(const struct pending_buffer *pending_buffer)
{
    if (pending_buffer->kind != PENDING_OPERATION || pending_buffer->is_partitioned ||
        pending_buffer->is_gone || options.library_errors || !rule_enabled(RULE_BUFFER_IN_USE))
        return false;
    if (pending_buffer->access == ACCESS_READ)
        return log_is_ours && !is_read_site(pending_buffer->stack);
    /* A file is read on a thread of libc's, whose errors would stand in the user's log. */
    return log_is_ours || pending_buffer->function->descriptor != DESCRIPTOR_LOCAL_ACCESS;
}

struct site_list {
    size_t count;
    const struct stack *stacks[64];
};

static bool list_send_site(struct pending_buffer *pending_buffer, void *context)
{
    struct site_list *list = context;
    if (pending_buffer->saved_definedness && pending_buffer->access == ACCESS_READ &&
        (list->count == 0 || list->stacks[list->count - 1] != pending_buffer->stack))
        list->stacks[list->count++] = pending_buffer->stack;
    return list->count < LENGTH_OF(list->stacks);
}

void touch_stop_fencing_current_sends(void)
{
    struct site_list list = {0};
    pending_visit(0, INTPTR_MAX, list_send_site, &list);
    for (size_t i = 0; i < list.count; i++)
        add_read_site(list.stacks[i]);
}

struct access_made {
    uintptr_t address;
    size_t size;
    bool is_write;
    const char *description; /* of the address */
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool read_access(const struct memcheck_message *message, struct access_made *access)
{
    const char *error = message->passages[0].text;
    const struct passage *where = memcheck_message_find(message, "Address 0x");
    if (!where)
        return false;
    access->address = strtoull(where->text + strlen("Address "), NULL, 16);
    access->description = where->text;
    if (starts_with(error, "Syscall param ") && strstr(error, "unaddressable")) {
        access->size = 1;
        access->is_write = strstr(error, "read") || strstr(error, "recv");
        return true;
    }
    access->is_write = starts_with(error, "Invalid write of size ");
    if (!access->is_write && !starts_with(error, "Invalid read of size "))
        return false;
    access->size = strtoull(strrchr(error, ' '), NULL, 10);
    return access->size > 0;
}

/* An aligned load that is partly inside a live block. memcheck allows these by default, by making
 * the other bytes undefined; next to a send's fence that would spoil good data, so it runs without
 * that allowance, and the allowance is made here. */
static bool is_partial_load(const struct access_made *access)
{
    const char *verb = strstr(access->description, " is ");
    if (access->is_write || access->size < 4 || access->address % access->size != 0 || !verb ||
        !strstr(verb, "alloc'd"))
        return false;
    char *rest;
    unsigned long distance = strtoul(verb + strlen(" is "), &rest, 10);
    return strstr(rest, " inside a block") ||
           (starts_with(rest, " bytes before a block") && distance < access->size);
}

static void report_touch(const struct passage *error, const struct access_made *access,
                         const struct fence_hit *hit)
{
    const struct pending_buffer *pending_buffer = &hit->pending_buffer;
    struct finding *finding =
        finding_begin(RULE_BUFFER_IN_USE, pending_buffer->function->name, memcheck_stack(error));
    if (!finding)
        return;
    finding_message(finding, "the program %s a buffer that a pending %s owns",
                    access->is_write ? "writes to" : "reads", pending_buffer->function->name);
    if (hit->type_name)
        finding_detail(finding, "%s: element %lld of %lld (%s)",
                       pending_buffer->parameter ? pending_buffer->parameter : "buffer",
                       (long long)hit->element, (long long)hit->element_count, hit->type_name);
    finding_related(finding, "the operation was started here", THIS_RANK, pending_buffer->stack);
    finding_emit(finding);
}

enum touch touch_judge(const struct memcheck_message *message)
{
    struct access_made access;
    struct fence_hit hit;
    if (!read_access(message, &access))
        return TOUCH_NONE;
    if (!fence_find(access.address, access.size, &hit))
        return log_is_ours && is_partial_load(&access) ? TOUCH_SETTLED : TOUCH_NONE;
    if (hit.is_explained || memcheck_stack_owner(&message->passages[0]) != OWNER_PROGRAM)
        return TOUCH_SETTLED;
    if (!access.is_write && hit.pending_buffer.access == ACCESS_READ) {
        add_read_site(hit.pending_buffer.stack);
        return access.size <= sizeof(double) ? TOUCH_LEGAL_READ : TOUCH_SETTLED;
    }
    /* Vectorised code loads lanes that it never uses. */
    if (access.is_write || hit.covers_access) {
        fence_mark_reported(access.address, access.size);
        report_touch(&message->passages[0], &access, &hit);
    }
    return TOUCH_SETTLED;
}
