#include "checks/valgrind/windows.h"

#include "state/descriptors.h"
#include "state/valgrind/exposure.h"

static struct general *as_window_call(struct call *call)
{
    return call->function->descriptor == DESCRIPTOR_GENERAL && !call->is_unsound &&
                   call->function->subject == OBJECT_WIN
               ? (struct general *)call
               : NULL;
}

static void expose(const void *name, char *base, int64_t size, bool may_fill)
{
    if (base && size > 0)
        exposure_begin(name, base, size, may_fill);
}

/* Another rank may leave the constructor and write before this one has left it. Until the window
 * has a record, the call stands for it. */
void windows_before_call(struct call *call)
{
    struct general *general = as_window_call(call);
    if (general &&
        (call_is(&general->call, FN_Win_create) || call_is(&general->call, FN_Win_attach)))
        expose(call, general_pointer(general, ARG_base), general_integer(general, ARG_size),
               !call->is_faulted);
}

static void follow_window(struct general *general)
{
    struct call *call = &general->call;
    if (call->result != MPI_SUCCESS) {
        exposure_end(call, NULL);
    } else if (call_is(&general->call, FN_Win_create)) {
        exposure_rename(call, general->created);
    } else if (call_is(&general->call, FN_Win_attach)) {
        exposure_rename(call, general->window);
    } else if (call_is(&general->call, FN_Win_allocate) ||
               call_is(&general->call, FN_Win_allocate_shared)) {
        expose(general->created, *(char **)general_pointer(general, ARG_baseptr),
               general_integer(general, ARG_size), false);
    } else if (call_is(&general->call, FN_Win_detach) && general_pointer(general, ARG_base)) {
        exposure_end(general->window, general_pointer(general, ARG_base));
    } else if (call_is(&general->call, FN_Win_free)) {
        exposure_end(general->freed, NULL);
    }
}

/* Could the program learn from this call that another rank has completed a write? */
static bool may_synchronise(const struct call *call)
{
    switch (call->function->descriptor) {
    case DESCRIPTOR_GENERAL:
        return call->function->flags & FUNCTION_COLLECTIVE;
    case DESCRIPTOR_RMA_ACCESS:
        return false;
    default:
        return call_is_blocking(call);
    }
}

void windows_after_call(struct call *call)
{
    struct general *general = as_window_call(call);
    if (general)
        follow_window(general);
    if (may_synchronise(call))
        exposures_refresh();
}
