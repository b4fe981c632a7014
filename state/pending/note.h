/* Most small buffers become pending and stop being so with no search coming near them. So at first
 * a buffer is only noted: it widens the bounds of the index, and gets its record from the first
 * search within those. */
#pragma once

#include "state/pending/pending_buffer.h"

/* Of the one buffer of a send or a receive, whose type is predefined and dense, and which is not on
 * the stack. The caller owns it, starts it as zeros, and may use it again and again. */
struct pending_note {
    struct region region;
    const struct function *function;
    const struct stack *stack;
    uint64_t checksum;
    uint8_t access; /* enum access */
    bool has_checksum;

    struct pending_buffer *record; /* once it has one, which is then the caller's */
    struct pending_buffer *spare;  /* for that, since a search may run inside free() */
    struct pending_note *next;
};

/* For a note whose first group of fields is set, with that access. False unless this thread has had
 * the index to itself. */
bool pending_note_add(struct pending_note *note, enum access access, struct thread *thread);

/* Gives each note its record. */
void pending_notes_record(void);

/* Ends the buffers of all notes that have no record, if `may_end` agrees for each. Else they get
 * their records. `may_end` runs with the index locked. */
void pending_notes_end(bool (*may_end)(const struct pending_note *note));

static inline uintptr_t pending_note_high(const struct pending_note *note)
{
    return (uintptr_t)note->region.address + note->region.count * note->region.type->size;
}
