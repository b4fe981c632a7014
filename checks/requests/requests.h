/* request-misuse, and the bad handles among a call's requests. */
#pragma once

#include "checks/report.h"
#include "state/objects/request_claims.h"

/* Leaves only live records in completion.requests. */
void requests_check(struct completion *completion, struct claims claims);

/* For a call that waits until this partitioned send is complete. */
void partitions_check_wait(struct call *call, const struct request *request);

void split_collective_check_access(struct local_access *access);

/* Where the request was made and, if it is persistent, last started. */
static inline struct finding_parts request_history(const struct request *request)
{
    bool was_started = request->is_persistent && request->is_active;
    return (struct finding_parts){.object = &request->object,
                                  .started_at = was_started ? request->started_at : NULL};
}
