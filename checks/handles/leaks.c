#include "checks/handles/leaks.h"

#include "checks/argument_source.h"
#include "checks/report.h"
#include "state/bindings.h"
#include "state/lifecycle.h"
#include "state/objects/registry.h"
#include "state/objects/request_neighbors.h"
#include "symbols/python.h"

/* No library runs out below these. MPICH has 2^18 requests, and Open MPI has no limit. */
enum { FEWEST_CONTEXTS_TO_EXHAUST = 1000, FEWEST_REQUESTS_TO_EXHAUST = 250000 };

/* The objects that one line made, or whose operations it started. */
struct site {
    const struct object *first;
    const struct stack *stack;
    uint64_t count;
    bool has_shared; /* a request whose handle other requests have too */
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

typedef VECTOR(struct site) site_list;

/* Groups the wanted objects that have not been reported. The caller frees the vector. */
static site_list list_sites(bool (*is_wanted)(const struct object *), bool will_report)
{
    object_list objects = registry_list_live();
    site_list sites = {0};
    size_t count = 0;
    VECTOR_EACH (object, &objects)
        if (!(*object)->is_leak_reported && is_wanted(*object))
            objects.items[count++] = *object;
    objects.count = count;
    VECTOR_SORT(&objects, compare_sites);
    VECTOR_EACH (object, &objects) {
        bool is_first = object == objects.items || compare_sites(object - 1, object) != 0;
        if (is_first && !VECTOR_PUSH(&sites, (struct site){*object, stack_of(*object), .count = 0}))
            break;
        sites.items[sites.count - 1].count += (*object)->copies;
        sites.items[sites.count - 1].has_shared |=
            as_request(*object) && as_request(*object)->is_shared;
        (*object)->is_leak_reported = will_report;
    }
    VECTOR_FREE(&objects);
    return sites;
}

/* A binding passes a variable of its own, which says nothing about the program's. */
static bool is_from_binding(const struct request *request)
{
    const struct stack *stack = request->started_at;
    return !request->is_home_in_fortran &&
           (!stack->depth || bindings_contain(stack->frames[0]) || python_is_present);
}

static void explain_lost_handle(struct finding *finding, const struct site *site)
{
    const struct request *request = as_request(site->first);
    if (site->count > 1)
        finding_help(finding, "complete each request before its variable is used for the next one");
    bool is_known = !is_from_binding(request);
    struct request_neighbors neighbors =
        is_known ? request_neighbors_find(request) : (struct request_neighbors){0};
    if (site->has_shared && (!is_known || request->is_home_in_fortran)) {
        if (!neighbors.overwritten_at)
            finding_detail(finding,
                           "the library gives one handle to all operations that are complete "
                           "at once, so the lost one may be from another line");
        finding_clue(finding, CLUE_SHARES, "shared handle", NULL);
    }
    argument_source_show_request(finding, request->object.creator, request->started_at,
                                 !neighbors.overwritten_at && !neighbors.previous_completed_at);
    finding_related(finding, "another request is stored in the same variable here", THIS_RANK,
                    neighbors.overwritten_at);
    finding_related(finding, "the request before it in memory is completed here", THIS_RANK,
                    neighbors.previous_completed_at);
    if (neighbors.overwritten_at)
        finding_help(finding, "give each request a variable of its own, or complete it before the "
                              "variable is used again");
    else if (neighbors.previous_completed_at)
        finding_help(finding, "raise the count of the call that completes the request before it, "
                              "or add a wait for this one");
}

static struct finding *begin_pending(const struct site *site)
{
    const struct request *request = as_request(site->first);
    const char *creator = site->first->creator->name;
    struct finding *finding = finding_begin(RULE_PENDING_REQUEST, creator, site->stack);
    if (!finding)
        return NULL;
    if (request)
        finding_message(finding, "a request from %s is never completed", creator);
    else
        finding_message(finding, "a message that %s matched is never received", creator);
    finding_detail(finding, "%llu still pending when MPI ends%s", (unsigned long long)site->count,
                   request && request->cancel_requested
                       ? "; a request that was cancelled must still be completed"
                       : "");
    if (!request)
        finding_help(finding, "receive the message with MPI_Mrecv or MPI_Imrecv");
    else if (request->cancel_requested)
        finding_help(finding, "call MPI_Wait or MPI_Request_free after MPI_Cancel");
    else if (request->is_persistent)
        finding_help(finding, "follow each start with a wait, or a test that succeeds");
    else
        explain_lost_handle(finding, site);
    if (request && request->is_persistent)
        finding_related(finding, "created here", THIS_RANK, site->first->created_at);
    finding_related(finding, "finalized here", THIS_RANK, lifecycle.finalized_at);
    finding_set_count(finding, site->count);
    return finding;
}

static struct finding *begin_leak(const struct site *site)
{
    const struct object *object = site->first;
    const char *noun = kind_rows[object->kind].noun;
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
                 kind_rows[object->kind].destructor_name);
    finding_set_count(finding, site->count);
    return finding;
}

static void report_sites(bool (*is_wanted)(const struct object *),
                         struct finding *(*begin)(const struct site *))
{
    site_list sites = list_sites(is_wanted, true);
    VECTOR_EACH (site, &sites) {
        struct finding *finding = begin(site);
        if (finding)
            finding_emit(finding);
    }
    VECTOR_FREE(&sites);
}

void leaks_check_pending(void)
{
    report_sites(is_pending, begin_pending);
}

static bool is_window(const struct object *object)
{
    return object->kind == OBJECT_WIN;
}

void leaks_check_windows(void)
{
    /* The destructors of MPI_COMM_WORLD's attributes have yet to run, and might free one. */
    if (!object_find(OBJECT_COMM, HANDLE_VALUE(MPI_COMM_WORLD))->has_attributes)
        report_sites(is_window, begin_leak);
}

static bool is_leak(const struct object *object)
{
    return object->kind != OBJECT_SESSION && !is_pending(object);
}

void leaks_check_objects(void)
{
    report_sites(is_leak, begin_leak);
}

static bool uses_request(const struct object *object)
{
    return as_request(object) && !as_request(object)->is_shared;
}

static bool uses_context(const struct object *object)
{
    return kind_uses_context(object->kind);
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
    site_list sites = list_sites(kind == OBJECT_REQUEST ? uses_request : uses_context, false);
    struct site largest = {0};
    uint64_t total = 0;
    VECTOR_EACH (site, &sites) {
        total += site->count;
        if (site->count > largest.count)
            largest = *site;
    }
    VECTOR_FREE(&sites);
    if (total < fewest)
        return false;
    struct finding *finding = begin_leak(&largest);
    if (!finding)
        return true;
    finding_message(finding, "the library has run out of %ss, and this line holds %llu of %llu",
                    kind_rows[kind].noun, (unsigned long long)largest.count,
                    (unsigned long long)total);
    if (is_pending(largest.first))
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
