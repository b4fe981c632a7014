/* A program that drains many requests passes nearly the same array to call after call. So a thread
 * remembers the records behind its last few arrays, and looks up only the handles that differ.
 *
 * A listed record is live, and listed once. A call that claims it in any other way takes it off the
 * list, which then differs from the program's array in that place. All functions here need the
 * table's lock held. */
#pragma once

#include "base/vector.h"
#include "state/objects/request.h"

/* Shorter arrays are looked up each time. */
enum { REQUEST_ARRAY_MIN_COUNT = 17 };

struct request_array {
    const MPI_Request *place;
    int count;
    VECTOR(MPI_Request) handles; /* the null handle where no record is listed */
    VECTOR(struct request *) requests;
    VECTOR(int) changed;

    bool is_in_use; /* by a call, which has thereby claimed all that are listed */
    bool is_stale;  /* that call shares a request with another, so the list ends with the call */

    /* From where the frames that hold its requests' buffers were last seen to be there. */
    const struct stack *frames_seen_from;
    const void *frames_seen_at;
};

/* Marks as in use the thread's list for this call's array, or another that it empties. NULL if
 * there is none to be had. */
struct request_array *request_array_take(const struct completion *completion);

/* Fills array.changed with the places at which `handles` differs. */
void request_array_compare(struct request_array *array, const MPI_Request *handles);

void request_array_list(struct request_array *array, int index, struct request *request);
void request_array_unlist(struct request_array *array, int index);
/* Unlists all from `count` on. */
void request_array_shorten(struct request_array *array, int count);

static inline bool request_is_claimed(const struct request *request)
{
    const struct request_array *array = PEEK(request->array);
    return request->claim || (array && array->is_in_use);
}
