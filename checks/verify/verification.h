/* What is kept from the start of an operation to its completion, in its call's `verification`. */
#pragma once

#include "checks/verify/collectives/movement.h"
#include "checks/verify/collectives/plan.h"
#include "checks/verify/library_fault.h"
#include "checks/verify/messages.h"

struct verification {
    struct precondition precondition;
    const struct stack *stack; /* where it started; for a blocking call, NULL */
    union {
        struct {
            struct open_send send;
            struct sent_checksum arrived;
        };
        struct {
            struct verify_plan plan; /* this rank's part, and then that of all */
            bool is_agreed;
            struct balance balance;
            char *saved_input; /* of a reduction that overwrites it */
            int64_t saved_bytes;
        };
    };
};
