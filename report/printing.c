#include "report/printing.h"

#include "base/lock.h"
#include "report/causes.h"
#include "report/text.h"

struct printed_finding {
    struct cause_node node;
    json_t *record;
};

static struct lock printed_lock;
static struct cause_index printed;

void printing_show(json_t *record, enum severity severity)
{
    struct printed_finding *finding =
        json_is_true(json_object_get(record, "third_party")) ? NULL : malloc(sizeof *finding);
    const struct printed_finding *cause = NULL;
    if (finding) {
        *finding = (struct printed_finding){
            {clues_of(record), rule_find(json_get_text(record, "rule")), .severity = severity},
            json_incref(record)};
        lock_acquire(&printed_lock);
        causes_add(&printed, &finding->node);
        causes_link(&printed, &finding->node);
        cause = (struct printed_finding *)causes_root(&finding->node);
        lock_release(&printed_lock);
    }
    if (cause == finding)
        text_print_finding(record);
    else
        text_print_consequence(record, cause->record);
}
