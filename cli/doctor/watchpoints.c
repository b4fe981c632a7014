#include "base/watchpoints.h"

#include "cli/doctor/diagnosis.h"
#include "cli/doctor/resources.h"

#include <stddef.h>

/* A virtual machine may accept a watchpoint and never raise it. */
static const char *try_one(struct watchpoints *points)
{
    static struct watch_hit hit;
    static volatile char byte;
    watchpoints_run(points, (struct watch[WATCHPOINTS_MAX]){{.address = (uintptr_t)&byte}}, false);
    byte = 1;
    bool was_seen = watchpoints_take_hit(points, &hit);
    return was_seen ? NULL : "a hardware watchpoint did not see a store";
}

void watchpoints_examine(void)
{
    struct watchpoints points = {0};
    const char *refusal = watchpoints_open(&points, WATCHPOINTS_MAX) ?: try_one(&points);
    if (refusal) {
        diagnosis_state(HEALTH_NOTE, "%s", refusal);
        diagnosis_explain(
            "loads of a pending buffer, and plain accesses to a window, are then seen "
            "only with `mpiguard cc`");
    } else {
        diagnosis_state(HEALTH_OK, "hardware watchpoints: %u", points.count);
    }
    if (points.ring)
        watchpoints_close(&points);
}
