/* A gap is a missing order between an access and an MPI call of another thread of its rank. A
 * record names its gap by a number, for the finding. Everything here needs order_lock. */
#pragma once

#include "state/rma/records/record.h"
#include "state/transport/framing.h"

enum { NO_GAP = 0 };

struct thread_gap {
    struct {
        int32_t origin;
        uint16_t function; /* of the call; an index in `functions` */
        uint8_t number;
        bool is_late;     /* the access may come after the call; else it may come before */
        uint8_t kinds[2]; /* enum task_kind, of the access and of the call */
    } facts;
    const struct stack *call, *origins[2];
};

/* Gives one of this rank's its number. */
uint8_t thread_gaps_add(struct thread_gap gap);
/* NULL if the record has none, or there were too many. */
const struct thread_gap *thread_gap_of(const struct access_record *record);

/* False if this rank has none of that number. */
bool thread_gap_write(struct byte_buffer *into, uint32_t tag, unsigned number);
void thread_gap_read(const struct chunk *chunk);
