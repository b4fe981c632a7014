/* The operations under way on a file. A split collective is pending like a request, and a file
 * has at most one. */
#include "checks/requests/requests.h"

#include "generated/steps.h"
#include "state/objects/registry.h"

static void report(struct call *call, enum rule rule, const struct file *file, const char *when)
{
    const struct function *begin = file->split_function;
    call_report(
        call, rule,
        &(struct finding_parts){
            .started_at = begin ? file->split_started_at : NULL,
            .help =
                "follow each begin with its own end, before any other collective call on the file"},
        "is called %s%s", when, begin ? begin->name : "");
}

void split_collective_check_access(struct local_access *access)
{
    if (access->file->split_function && access->call.function->flags & FUNCTION_COLLECTIVE)
        report(&access->call, RULE_REQUEST_MISUSE, access->file, "before the end of ");
}

static struct request *find_pending_access(const struct file *file)
{
    object_list live = registry_list_live();
    struct request *found = NULL;
    for (size_t index = 0; index < live.count && !found; index++) {
        /* Another thread may be making a new request of the record. */
        const struct function *creator = live.items[index]->creator;
        struct request *request = (struct request *)live.items[index];
        if (creator && creator->descriptor == DESCRIPTOR_LOCAL_ACCESS &&
            request->descriptor->local_access.file == file && !request->is_done &&
            !request->is_shared)
            found = request;
    }
    VECTOR_FREE(&live);
    return found;
}

void requests_check_file_is_idle(struct general *general)
{
    struct call *call = &general->call;
    const struct file *file = general->file;
    if (file->split_function) {
        report(call, RULE_PENDING_REQUEST, file, "before the end of ");
        return;
    }
    /* Each request pins its file, as do the program's handle and a call that frees it. */
    bool may_have_requests = file->object.pins > (general->freed ? 2u : 1u);
    struct request *request = may_have_requests ? find_pending_access(file) : NULL;
    if (!request)
        return;
    request->object.is_leak_reported = true;
    struct finding_parts parts = {.started_at = request->started_at,
                                  .help =
                                      "complete the file's requests with a wait or a test first"};
    call_report(call, RULE_PENDING_REQUEST, &parts, "is called before the end of %s",
                request->object.creator->name);
}

void split_collective_check_end(struct general *general)
{
    const struct function *begin = general->file->split_function;
    if (!begin)
        report(&general->call, RULE_REQUEST_MISUSE, general->file, "without its begin");
    else if (begin->split_end != general->call.function->id)
        report(&general->call, RULE_REQUEST_MISUSE, general->file, "to end ");
}
