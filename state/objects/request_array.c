#include "state/objects/request_array.h"

#include "state/thread.h"

#include <string.h>
#include <sys/param.h>

enum { ARRAYS_PER_THREAD = 4, HANDLES_COMPARED_AT_ONCE = 256 };

/* Like the thread's record, these are never freed. */
struct request_arrays {
    struct request_array each[ARRAYS_PER_THREAD];
    unsigned next_victim;
};

void request_array_list(struct request_array *array, int index, struct request *request)
{
    array->handles.items[index] = (MPI_Request)request->object.value;
    array->requests.items[index] = request;
    atomic_store_explicit(&request->array, array, memory_order_release);
    request->array_index = index;
}

void request_array_unlist(struct request_array *array, int index)
{
    struct request *request = array->requests.items[index];
    if (request && PEEK(request->array) == array)
        POKE(request->array, NULL);
    array->handles.items[index] = MPI_REQUEST_NULL;
    array->requests.items[index] = NULL;
}

void request_array_shorten(struct request_array *array, int count)
{
    while (array->count > count)
        request_array_unlist(array, --array->count);
}

static bool resize(struct request_array *array, int count)
{
    size_t room = count;
    if (!VECTOR_RESERVE(&array->handles, room) || !VECTOR_RESERVE(&array->requests, room) ||
        !VECTOR_RESERVE(&array->changed, room))
        return false;
    request_array_shorten(array, count);
    for (; array->count < count; array->count++) {
        array->handles.items[array->count] = MPI_REQUEST_NULL;
        array->requests.items[array->count] = NULL;
    }
    return true;
}

static struct request_array *choose(struct request_arrays *arrays, const MPI_Request *place)
{
    for (int index = 0; index < ARRAYS_PER_THREAD; index++)
        if (arrays->each[index].place == place && !arrays->each[index].is_in_use)
            return &arrays->each[index];
    struct request_array *victim = &arrays->each[arrays->next_victim++ % ARRAYS_PER_THREAD];
    if (victim->is_in_use)
        return NULL;
    request_array_shorten(victim, 0);
    victim->place = place;
    return victim;
}

struct request_array *request_array_take(const struct completion *completion)
{
    struct thread *thread = completion->call.thread;
    if (!thread->request_arrays)
        thread->request_arrays = calloc(1, sizeof *thread->request_arrays);
    struct request_array *array =
        thread->request_arrays ? choose(thread->request_arrays, completion->handles) : NULL;
    if (!array || !resize(array, completion->count))
        return NULL;
    array->is_in_use = true;
    return array;
}

void request_array_compare(struct request_array *array, const MPI_Request *handles)
{
    const MPI_Request *listed = array->handles.items;
    size_t found = 0;
    for (int first = 0, end; first < array->count; first = end) {
        end = first + MIN(HANDLES_COMPARED_AT_ONCE, array->count - first);
        if (memcmp(handles + first, listed + first, (end - first) * sizeof(MPI_Request)) == 0)
            continue;
        for (int index = first; index < end; index++)
            if (UNLIKELY(handles[index] != listed[index]))
                array->changed.items[found++] = index;
    }
    array->changed.count = found;
}
