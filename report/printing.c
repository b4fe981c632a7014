#include "report/printing.h"

#include "base/hashing.h"
#include "base/lock.h"
#include "report/causes.h"
#include "report/identity.h"
#include "report/repeats.h"
#include "report/suppress.h"
#include "report/text.h"

struct printed_finding {
    struct cause_node node;
    json_t *record;
};

static struct lock printed_lock;
static struct cause_index printed;

void printing_show(json_t *record, enum severity severity)
{
    /* A cause is printed once, by whatever paths it is reached, and so is a known issue. */
    const char *issue = json_get_text(record, "known_issue");
    if (!repeats_add_path(
            hash_text(*issue ? 0 : finding_cause(record), *issue ? issue : "printed")))
        return;
    if (finding_is_third_party(record)) {
        suppress_print_third_party(record);
        return;
    }
    struct printed_finding *finding = malloc(sizeof *finding);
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
