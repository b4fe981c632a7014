#include "checks/evidence/evidence.h"

const char *evidence_of_no_order(const struct trail_event *one, const struct trail_event *other)
{
    bool overlap = one->trail && other->trail && one->begin < other->end && other->begin < one->end;
    return overlap ? "the two were under way at the same time" : NULL;
}
