/* What the OMPT callbacks for explicit tasks share with the others. */
#pragma once

#include <stddef.h>

/* The word that a runtime keeps for its tool, for each region and task. */
typedef void *tool_data;

enum { OMPT_IS_INITIAL = 1 }; /* a flag of a task */

struct ompt_dependence;

void ompt_on_task_create(tool_data *creator, const void *frames, tool_data *task, int flags,
                         int has_dependences, const void *site);
void ompt_on_dependences(tool_data *task, const struct ompt_dependence *list, int count);
void ompt_on_task_schedule(tool_data *prior, int status, tool_data *next);

/* If memory runs out, the order among threads is given up. */
void *ompt_allocate(size_t size);
