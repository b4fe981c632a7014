#include "checks/handles/leaks.h"

#include "checks/report.h"
#include "state/abi/library.h"
#include "state/lifecycle.h"
#include "state/objects/registry.h"
#include "state/objects/request.h"

#include <stdlib.h>

/* No library runs out below these. MPICH has 2^18 requests, and Open MPI as many as memory holds.
 */
enum { FEWEST_CONTEXTS_TO_EXHAUST = 1000, FEWEST_REQUESTS_TO_EXHAUST = 250000 };

/* The objects that one line made, or whose operations it started. */
struct site {
    const struct object *first;
    const struct stack *stack;
    uint64_t count;
};

static const struct request *as_request(const struct object *object)
{
    return object->kind == OBJECT_REQUEST ? (const struct request *)object : NULL;
}

static bool is_pending(const struct object *object)
{
    const struct request *request = as_request(object);
    if (!request)
        return object->kind == OBJECT_MESSAGE;
    return request->is_active && !request->is_known_complete;
}

static const struct stack *stack_of(const struct object *object)
{
    return as_request(object) && is_pending(object) ? as_request(object)->started_at
                                                    : object->created_at;
}

static int compare_sites(const void *left, const void *right)
{
    const struct object *a = *(struct object *const *)left, *b = *(struct object *const *)right;
    uint64_t a_hash = stack_of(a)->hash, b_hash = stack_of(b)->hash;
    if (a->creator != b->creator)
        return a->creator < b->creator ? -1 : 1;
    return (a_hash > b_hash) - (a_hash < b_hash);
}

static void visit_sites(bool (*is_wanted)(const struct object *, const void *context),
                        void (*visit)(const struct site *, void *context), void *context)
{
    size_t live_count, count = 0;
    struct object **objects = registry_list_live(&live_count);
    for (size_t index = 0; index < live_count; index++) {
        if (!objects[index]->is_leak_reported && is_wanted(objects[index], context))
            objects[count++] = objects[index];
    }
    if (count > 0)
        qsort(objects, count, sizeof(struct object *), compare_sites);
    for (size_t first = 0, end = 0; first < count; first = end) {
        struct site site = {objects[first], stack_of(objects[first]), 0};
        for (; end < count && compare_sites(&objects[first], &objects[end]) == 0; end++) {
            site.count += objects[end]->copies;
            objects[end]->is_leak_reported = !context;
        }
        visit(&site, context);
    }
    free(objects);
}

static void report_pending(const struct site *site, void *unused)
{
    (void)unused;
    const struct request *request = as_request(site->first);
    const char *creator = site->first->creator->name;
    struct finding *finding = finding_begin(RULE_PENDING_REQUEST, creator, site->stack);
    if (!finding)
        return;
    if (request)
        finding_message(finding, "a request from %s is never completed", creator);
    else
        finding_message(finding, "a message that %s matched is never received", creator);
    finding_detail(finding, "%llu still pending when MPI ends%s", (unsigned long long)site->count,
                   request && request->cancel_requested
                       ? "; a request that was cancelled must still be completed"
                       : "");
    if (request && request->is_persistent)
        finding_related(finding, "created here", THIS_RANK, site->first->created_at);
    finding_related(finding, "finalized here", THIS_RANK, lifecycle.finalized_at);
    finding_set_count(finding, site->count);
    finding_emit(finding);
}

static bool wants_pending(const struct object *object, const void *unused)
{
    (void)unused;
    return is_pending(object);
}

void leaks_check_pending(void)
{
    visit_sites(wants_pending, report_pending, NULL);
}

static struct finding *begin_leak(const struct site *site)
{
    const struct object *object = site->first;
    const char *noun = kind_noun(object->kind);
    struct finding *finding = finding_begin(RULE_HANDLE_LEAK, object->creator->name, site->stack);
    if (!finding)
        return NULL;
    if (site->count == 1)
        finding_message(finding, "1 %s from %s is never freed", noun, object->creator->name);
    else
        finding_message(finding, "%llu %ss from %s are never freed",
                        (unsigned long long)site->count, noun, object->creator->name);
    if (object->was_shared)
        finding_detail(finding,
                       "later calls returned the same handle, and each needs its own free");
    finding_help(finding, "free each with %s when it is no longer needed",
                 kind_destructor_name(object->kind));
    finding_set_count(finding, site->count);
    return finding;
}

static void report_leak(const struct site *site, void *unused)
{
    (void)unused;
    struct finding *finding = begin_leak(site);
    if (finding)
        finding_emit(finding);
}

static bool wants_any(const struct object *object, const void *unused)
{
    (void)unused;
    return object->kind != OBJECT_SESSION && !is_pending(object);
}

static bool wants_window(const struct object *object, const void *unused)
{
    (void)unused;
    return object->kind == OBJECT_WIN;
}

void leaks_check_windows(void)
{
    /* The destructors of MPI_COMM_WORLD's attributes have yet to run, and might free one. */
    if (!object_find(OBJECT_COMM, HANDLE_VALUE(MPI_COMM_WORLD))->has_attributes)
        visit_sites(wants_window, report_leak, NULL);
}

void leaks_check_objects(void)
{
    visit_sites(wants_any, report_leak, NULL);
}

struct shortage {
    enum object_kind kind;
    uint64_t total;
    struct site largest;
};

static bool wants_short_kind(const struct object *object, const void *context)
{
    enum object_kind kind = ((const struct shortage *)context)->kind;
    if (kind == OBJECT_REQUEST)
        return as_request(object) && !as_request(object)->is_shared;
    return kind_uses_context(object->kind);
}

static void note_holder(const struct site *site, void *context)
{
    struct shortage *shortage = context;
    shortage->total += site->count;
    if (site->count > shortage->largest.count)
        shortage->largest = *site;
}

static enum object_kind context_made_by(const struct function *function)
{
    for (unsigned index = 0; index < function->parameter_count; index++) {
        const struct parameter *parameter = &function->parameters[index];
        if (parameter->roles & ROLE_NEW && kind_uses_context(parameter->kind))
            return parameter->kind;
    }
    return OBJECT_NONE;
}

/* MPI_Comm_idup fails in the call that completes it. */
static enum object_kind context_wanted_by(const struct call *call)
{
    if (call->function->descriptor != DESCRIPTOR_COMPLETION)
        return context_made_by(call->function);
    const struct completion *completion = (const struct completion *)call;
    enum object_kind kind = OBJECT_NONE;
    for (int index = 0; completion->requests && index < completion->count && !kind; index++) {
        const struct request *request = completion->requests[index];
        const struct function *creator = request ? request->object.creator : NULL;
        kind = creator ? context_made_by(creator) : OBJECT_NONE;
    }
    return kind;
}

static bool explain_shortage(struct call *call, enum object_kind kind, uint64_t fewest)
{
    struct shortage shortage = {.kind = kind};
    visit_sites(wants_short_kind, note_holder, &shortage);
    if (shortage.total < fewest)
        return false;
    struct finding *finding = begin_leak(&shortage.largest);
    if (!finding)
        return true;
    finding_message(finding, "the library has run out of %ss, and this line holds %llu of %llu",
                    kind_noun(kind), (unsigned long long)shortage.largest.count,
                    (unsigned long long)shortage.total);
    if (is_pending(shortage.largest.first))
        finding_help(finding, "complete each with a wait or a test, and keep fewer pending");
    finding_related(finding, "ran out here", THIS_RANK, call_stack(call));
    finding_emit(finding);
    return true;
}

bool leaks_explain_failure(struct call *call, int error_class)
{
    enum object_kind kind = context_wanted_by(call);
    if (kind && explain_shortage(call, kind, FEWEST_CONTEXTS_TO_EXHAUST))
        return true;
    /* Blocking calls need requests too. */
    return library_has(QUIRK_POOLS_OBJECTS) &&
           (error_class == MPI_ERR_OTHER || error_class == MPI_ERR_INTERN ||
            error_class == MPI_ERR_NO_MEM) &&
           explain_shortage(call, OBJECT_REQUEST, FEWEST_REQUESTS_TO_EXHAUST);
}
