/* Puts accesses and syncs into the histories that they concern. Needs order_lock. */
#pragma once

#include "state/files/open_file.h"

/* What this rank did through the partial opens, for MPI_Finalize to compare with other ranks'. */
extern struct file_history partial_history;

/* Whether the accesses through the open go into any history. */
bool open_file_is_followed(const struct open_file *file);

/* One that starts now, and has no range yet. It holds no references. */
struct file_access open_file_begin_access(const struct open_file *file);
/* For an access that is done. It goes to the histories of all handles that this rank has of the
 * same file. */
void open_file_record(struct open_file *file, const struct file_access *access);
/* At MPI_File_sync, and at the open and the close. */
void open_file_sync(struct open_file *file);

void file_history_note_dropped(void);
