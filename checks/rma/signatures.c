#include "checks/report.h"
#include "checks/rma/checks.h"
#include "state/datatype/signature.h"

#include <inttypes.h>

static const char *side_name(const struct rma_access *access, const struct buffer *buffer)
{
    if (buffer == &access->target)
        return "target";
    return buffer == &access->origin ? "origin" : "result";
}

static COLD void report_mismatch(struct rma_access *access, const struct buffer *from,
                                 const struct buffer *to)
{
    struct finding *finding = call_finding(&access->call, RULE_TYPE_MISMATCH);
    if (!finding)
        return;
    const char *source = side_name(access, from), *destination = side_name(access, to);
    struct signature_difference difference;
    if (signature_first_difference(from->type, from->count, to->type, to->count, &difference)) {
        finding_message(finding, "the %s and %s types of %s disagree", source, destination,
                        access->call.function->name);
        finding_detail(finding, "element %" PRId64 " is %s in the %s and %s in the %s",
                       difference.index, difference.a->name, source, difference.b->name,
                       destination);
    } else {
        finding_message(finding, "the %s data of %s does not fit in its %s buffer", source,
                        access->call.function->name, destination);
    }
    char text[SIGNATURE_TEXT_SIZE];
    finding_detail(finding, "%s: %s", source, signature_text(from->type, from->count, text));
    finding_detail(finding, "%s: %s", destination, signature_text(to->type, to->count, text));
    finding_help(finding, "describe the same sequence of basic types on both sides");
    finding_emit(finding);
}

static NOINLINE void compare(struct rma_access *access, const struct buffer *from,
                             const struct buffer *to)
{
    if (!from->type || !to->type || from->count <= 0 || access->call.has_error)
        return;
    struct signature moved = signature_of(from->type, from->count);
    if (moved.bytes > signature_of(to->type, to->count).bytes || !signature_fits(moved, to->type))
        report_mismatch(access, from, to);
}

/* As for a send and its receive, the data may be shorter than the room for it. */
static void check_move(struct rma_access *access, const struct buffer *from,
                       const struct buffer *to)
{
    if (UNLIKELY(from->type != to->type || from->count > to->count))
        compare(access, from, to);
}

void signatures_check_access(struct rma_access *access)
{
    bool fetches = access->kind == RMA_GET_ACCUMULATE;
    if (access->kind == RMA_PUT || access->kind == RMA_ACCUMULATE ||
        (fetches && access->op != MPI_NO_OP))
        check_move(access, &access->origin, &access->target);
    if (access->kind == RMA_GET || fetches)
        check_move(access, &access->target, fetches ? &access->result : &access->origin);
}
