/* The record of an access to a file, and lists of them. Everything here needs order_lock. */
#pragma once

#include "state/files/view.h"
#include "state/rma/records/record.h"

struct file_access {
    /* As for a window, so that the same sweep finds overlaps. It has no bytes until it is located.
     * A blocking call is issued when it is done. */
    struct access_record record;
    struct view view; /* its filetype is retained, and is NULL once the access is located */
    struct view_range range;

    uint64_t handle;              /* the same on all ranks of one MPI_File_open */
    uint64_t synced_before;       /* the time of the handle's last sync, or of its open */
    struct clock *clock_at_sync;  /* what that followed */
    uint64_t synced_after;        /* the time of its next sync or its close, or TIME_NEVER */
    uint64_t collective;          /* the number of a collective call on the handle, or 0 */
    uint64_t shared_turn;         /* of the shared pointer, if it was used independently; or 0 */
    uint64_t checksum;            /* of the data of a write */
    int64_t old_size;             /* of the file, before a truncation */
    uint64_t identity, opened_by; /* of the file, and of the communicator */
    uint64_t phase;               /* see contacts_phase */

    bool is_blocking, is_atomic;
    bool is_truncation;      /* MPI_File_set_size, which writes all bytes from the new size on */
    bool is_of_other_handle; /* than the one whose history it is in */
    /* Whether its rank has given order since it was done, and since the sync after it. */
    bool has_given_order, has_given_order_since_sync;
};

/* It starts as zeros. */
struct file_history {
    VECTOR(struct file_access) accesses;
    int64_t parts; /* of the datatypes that it keeps alive */
};

enum { FILE_HISTORY_MAX_ACCESSES = 1 << 15, FILE_HISTORY_MAX_PARTS = 1 << 21 };

void file_access_retain(const struct file_access *access);
void file_access_release(const struct file_access *access);

/* Gives the record its bytes. False if they cannot be told. */
bool file_access_locate(struct file_access *access);

/* Makes a blocking, independent access part of a recent one of the same loop that was done after
 * `since`, when the rank last did something that could order the two differently. */
bool file_history_join(struct file_history *history, const struct file_access *access,
                       uint64_t since);
/* Adds a copy with references of its own. False if the history is full. */
bool file_history_add(struct file_history *history, const struct file_access *access);
void file_history_note_sync(struct file_history *history, uint64_t handle, uint64_t time);
void file_history_free(struct file_history *history);
