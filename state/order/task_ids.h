/* The actor ids that tasks borrow. There are few, so that clocks stay small. */
#pragma once

#include "state/order/past.h"

/* Sets the stamp to an id and its time so far. False if all are taken. */
bool task_id_borrow(struct stamp *stamp, const struct past *past);
void task_id_advance(struct stamp *stamp);
void task_id_return(actor_id id);

/* A new reference to a past that has all tasks' events so far. */
struct past *task_ids_whole_past(void);
