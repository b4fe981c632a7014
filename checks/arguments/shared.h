/* What the argument checks of different groups of functions share. The steps that rows in
 * interpose/tables/ name run once the parameters have passed their roles. */
#pragma once

#include "checks/arguments/arguments.h"
#include "checks/arguments/values.h"
#include "checks/handles/handles.h"
#include "generated/steps.h"

/* `call` sends what `transfer` describes. False if that cannot fit the attached buffer. */
bool bsend_check_room(struct call *call, const struct transfer *transfer);
extern atomic_bool bsend_has_persistent_sends;
void bsend_check_starts(struct completion *completion);
/* For a call that failed with MPI_ERR_BUFFER. False if it is no buffered send. */
bool bsend_explain(struct call *call);

/* The model of one of the call's datatype arguments, or NULL. */
const struct datatype *datatypes_model_of(const struct general *general, enum argument id);

/* What a file's access mode allows. */
bool files_check_direction(struct call *call, const struct file *file, bool writes);
bool files_check_not_sequential(struct call *call, const struct file *file);

int groups_size(MPI_Group group);
/* Each member of the call's group must be in the window. */
bool groups_check_within_window(struct call *call, MPI_Group group, MPI_Win window);
/* Before any object is freed, since its handle may come to mean another. */
void groups_note_free(const struct object *object);
