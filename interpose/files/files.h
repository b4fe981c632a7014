/* The steps for MPI-IO that the flows take. They come for calls that fail too, so that the ranks
 * stay in step. An after step comes once the call's clock has arrived. */
#pragma once

#include "state/objects/request.h"

/* These two need `access->file`. The second comes before the request is launched. */
void files_before_access(struct local_access *access);
void files_after_access(struct local_access *access);
/* When a nonblocking or split access is complete. With a NULL file it is only forgotten. */
void files_end_access(const struct file *file, struct file_access **pending);

/* For a general call on a file, and the second also for MPI_File_open. */
void files_before_general(struct general *general);
void files_after_general(struct general *general);

/* For MPI_File_set_size, before the call's clock leaves. */
void files_note_truncation(struct general *general);

void files_record_destroyed(struct file *file);
void files_finalize(struct call *call);
