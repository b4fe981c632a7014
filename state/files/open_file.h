/* What is known of a file from its MPI_File_open to its close. Everything here needs order_lock. */
#pragma once

#include "state/files/access.h"
#include "state/files/identity.h"
#include "state/transport/group.h"

enum { POSITION_UNKNOWN = -1 };

enum file_use {
    FILE_READ = 1,
    FILE_RESIZED = 2,
    FILE_WRITTEN_SOMEWHERE = 4, /* at a place that is unknown */
};

/* What one rank, or all, have done with a file. */
struct file_usage {
    int64_t low, high, bytes; /* of the writes */
    uint32_t writer_count;
    uint32_t uses; /* a set of enum file_use */
};

/* Each member works out the same position, without asking the library. */
struct shared_pointer {
    int64_t position; /* at the start of the turn, in bytes of the view's data */
    uint64_t turn;    /* ends with each collective call that moves the pointer */
    int64_t moved;    /* by this rank's independent calls in this turn */
    bool is_lost;     /* one of those moved it by an unknown amount */
    bool may_be_late; /* this rank has taken order in this turn, so others may have gone first */
};

/* All members of the open have one, or none has. */
struct open_file {
    struct peer_group *peers; /* the file's */
    uint64_t opened_by;       /* the id of the communicator that opened it */
    struct file_facts facts;  /* as it was opened */
    char *name, *path;        /* the path is known to member 0 only, and may be NULL there */
    const struct stack *opened_at;
    int access_mode;
    bool is_judged;      /* clocks travel for it, and it has a history */
    bool is_partial;     /* it is judged, and some ranks of the job are not members */
    bool may_lack_order; /* this rank may have taken order that no clock showed */
    bool is_atomic;

    struct view view; /* its filetype is retained */
    int64_t etype_size;
    int64_t position; /* of the individual pointer, in bytes of the view's data */
    struct shared_pointer shared;

    uint64_t synced_at;
    struct clock *clock_at_sync;
    uint64_t joins_after;      /* see file_history_join */
    uint64_t gave_order_at;    /* contacts_gave_order_at, as of the start of its close */
    uint64_t collective_count; /* of blocking collective reads and writes */
    struct file_history history;
    struct file_usage usage;
    struct open_file *next;
};

/* In the order of their groups' ids, which is the same on all ranks. */
extern struct open_file *open_files;

void open_file_add(struct open_file *file);
void open_file_free(struct open_file *file);

/* Widens its usage to these bytes of the view's data. */
void open_file_note_write(struct open_file *file, int64_t from, int64_t bytes);
