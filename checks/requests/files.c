/* The operations under way on a file. A split collective is a request in all but name, and a file
 * has at most one. */
#include "checks/requests/requests.h"

#include "checks/report.h"
#include "state/objects/registry.h"

#include <stdlib.h>

static void report(struct call *call, enum rule rule, const struct file *file, const char *fault)
{
    struct finding *finding = call_finding(call, rule);
    if (!finding)
        return;
    finding_message(finding, "%s is called %s%s", call->function->name, fault,
                    file->split_function ? file->split_function->name : "");
    if (file->split_function)
        finding_related(finding, "started here", THIS_RANK, file->split_started_at);
    finding_emit(finding);
}

void split_collective_check_access(struct local_access *access)
{
    if (access->file->split_function && access->call.function->flags & FUNCTION_COLLECTIVE)
        report(&access->call, RULE_REQUEST_MISUSE, access->file, "before the end of ");
}

static struct request *find_pending_access(const struct file *file)
{
    size_t count;
    struct object **live = registry_list_live(&count);
    struct request *found = NULL;
    for (size_t index = 0; index < count && !found; index++) {
        /* Another thread may be making a new request of the record. */
        const struct function *creator = live[index]->creator;
        struct request *request = (struct request *)live[index];
        if (creator && creator->descriptor == DESCRIPTOR_LOCAL_ACCESS &&
            request->descriptor.local_access.file == file && !request->is_done &&
            !request->is_shared)
            found = request;
    }
    free(live);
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
    struct finding *finding = call_finding(call, RULE_PENDING_REQUEST);
    if (!finding)
        return;
    finding_message(finding, "%s is called before the end of %s", call->function->name,
                    request->object.creator->name);
    finding_related(finding, "started here", THIS_RANK, request->started_at);
    finding_help(finding, "complete the file's requests with a wait or a test first");
    finding_emit(finding);
}

void split_collective_check_end(struct general *general)
{
    const struct function *begin = general->file->split_function;
    if (!begin)
        report(&general->call, RULE_REQUEST_MISUSE, general->file, "without its begin");
    else if (begin->split_end != general->call.function->id)
        report(&general->call, RULE_REQUEST_MISUSE, general->file, "to end ");
}
