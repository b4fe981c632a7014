/* Puts our error handlers in the place of the fatal ones, and hides them from the program. */
#include "generated/steps.h"
#include "interpose/errors/errors.h"
#include "report/rank.h"
#include "state/thread.h"
#include "state/transport/wait.h"

/* The handler that one of ours replaces. With QUIRK_FALLS_BACK_ON_WORLD, there may have been none.
 */
enum original { ORIGINAL_NONE, ORIGINAL_FATAL, ORIGINAL_ABORT, ORIGINAL_COUNT };

static _Atomic(MPI_Errhandler) replacements[OBJECT_KIND_COUNT][ORIGINAL_COUNT];
static atomic_bool world_has_handler, self_has_handler;
/* Predefined handlers that we have handed out, and for which the library holds no reference. */
static atomic_long uncounted_references[ORIGINAL_COUNT];

static void on_comm_error(MPI_Comm *comm, int *code, ...)
{
    fatal_raise(OBJECT_COMM, HANDLE_VALUE(*comm), *code);
}

/* Passes on the error of an object without a handler. False if nothing is there to take it. */
static bool fall_back(int code)
{
    const struct call *call = this_thread ? this_thread->current : NULL;
    bool self_takes_it = self_has_handler && library_has(QUIRK_FALLS_BACK_ON_SELF);
    if ((call && call->function->flags & FUNCTION_RAISES_ERROR) ||
        !(world_has_handler || self_takes_it))
        return false;
    PMPI_Comm_call_errhandler(world_has_handler ? MPI_COMM_WORLD : MPI_COMM_SELF, code);
    if (peers_is_peeking || (call && fatal_call_is_sure_to_fail(call)))
        handled_error = code;
    return true;
}

static void on_error_of_comm_without_handler(MPI_Comm *comm, int *code, ...)
{
    if (!fall_back(*code))
        fatal_raise(OBJECT_COMM, HANDLE_VALUE(*comm), *code);
}

static void on_error_of_win_without_handler(MPI_Win *win, int *code, ...)
{
    if (!fall_back(*code))
        fatal_raise(OBJECT_WIN, HANDLE_VALUE(*win), *code);
}

static void on_win_error(MPI_Win *win, int *code, ...)
{
    fatal_raise(OBJECT_WIN, HANDLE_VALUE(*win), *code);
}

static void on_file_error(MPI_File *file, int *code, ...)
{
    fatal_raise(OBJECT_FILE, HANDLE_VALUE(*file), *code);
}

static void on_session_error(MPI_Session *session, int *code, ...)
{
    fatal_raise(OBJECT_SESSION, HANDLE_VALUE(*session), *code);
}

static int create_handler(enum object_kind kind, enum original original, MPI_Errhandler *handler)
{
    return kind == OBJECT_COMM
               ? PMPI_Comm_create_errhandler(
                     original ? on_comm_error : on_error_of_comm_without_handler, handler)
           : kind == OBJECT_WIN
               ? PMPI_Win_create_errhandler(
                     original ? on_win_error : on_error_of_win_without_handler, handler)
           : kind == OBJECT_FILE ? PMPI_File_create_errhandler(on_file_error, handler)
                                 : PMPI_Session_create_errhandler(on_session_error, handler);
}

static int get_handler(enum object_kind kind, handle_value object, MPI_Errhandler *handler)
{
    return kind == OBJECT_COMM   ? PMPI_Comm_get_errhandler((MPI_Comm)object, handler)
           : kind == OBJECT_WIN  ? PMPI_Win_get_errhandler((MPI_Win)object, handler)
           : kind == OBJECT_FILE ? PMPI_File_get_errhandler((MPI_File)object, handler)
                                 : PMPI_Session_get_errhandler((MPI_Session)object, handler);
}

static int set_handler(enum object_kind kind, handle_value object, MPI_Errhandler handler)
{
    return kind == OBJECT_COMM   ? PMPI_Comm_set_errhandler((MPI_Comm)object, handler)
           : kind == OBJECT_WIN  ? PMPI_Win_set_errhandler((MPI_Win)object, handler)
           : kind == OBJECT_FILE ? PMPI_File_set_errhandler((MPI_File)object, handler)
                                 : PMPI_Session_set_errhandler((MPI_Session)object, handler);
}

static MPI_Errhandler handler_of(enum original original)
{
    return original == ORIGINAL_ABORT ? MPI_ERRORS_ABORT : MPI_ERRORS_ARE_FATAL;
}

static enum original original_of(MPI_Errhandler handler)
{
    return handler == MPI_ERRORS_ARE_FATAL         ? ORIGINAL_FATAL
           : handler == handler_of(ORIGINAL_ABORT) ? ORIGINAL_ABORT
                                                   : ORIGINAL_NONE;
}

static void put_replacement(enum object_kind kind, handle_value object, enum original original)
{
    if (!library_has(QUIRK_COUNTS_PREDEFINED_HANDLERS | QUIRK_FALLS_BACK_ON_WORLD)) {
        rank_note_limit(RULES(RULE_MPI_ERROR), "fatal errors that only the library finds",
                        "we do not know how this library treats error handlers");
        return;
    }
    MPI_Errhandler replacement = replacements[kind][original], made;
    if (!replacement) {
        if (create_handler(kind, original, &made) != MPI_SUCCESS)
            return;
        if (atomic_compare_exchange_strong(&replacements[kind][original], &replacement, made))
            replacement = made;
        else
            PMPI_Errhandler_free(&made);
    }
    set_handler(kind, object, replacement);
}

/* ORIGINAL_COUNT if the handler is not ours. */
static enum original original_behind(enum object_kind kind, MPI_Errhandler handler)
{
    enum original original = ORIGINAL_NONE;
    while (original < ORIGINAL_COUNT && replacements[kind][original] != handler)
        original++;
    return original;
}

void errors_replace_handler(enum object_kind kind, handle_value object, bool was_given_handler)
{
    MPI_Errhandler handler;
    if (get_handler(kind, object, &handler) != MPI_SUCCESS)
        return;
    enum original original = original_of(handler);
    /* In MPICH a file inherits a handler without taking a reference, yet gives one back. */
    if (kind != OBJECT_FILE || original_behind(kind, handler) == ORIGINAL_COUNT)
        PMPI_Errhandler_free(&handler);
    if (original)
        put_replacement(kind, object,
                        library_has(QUIRK_FALLS_BACK_ON_WORLD) && !was_given_handler ? ORIGINAL_NONE
                                                                                     : original);
}

/* The library must not see the free of a reference that it never counted. */
void errors_prepare_free_handler(struct general *general)
{
    if (!general->freed || general->call.is_unsound)
        return;
    MPI_Errhandler *handler = general_pointer(general, ARG_errhandler);
    atomic_long *count = &uncounted_references[original_of(*handler)];
    for (long seen = *count; seen > 0 && !general->call.is_answered;)
        general->call.is_answered = atomic_compare_exchange_weak(count, &seen, seen - 1);
    if (general->call.is_answered)
        *handler = MPI_ERRHANDLER_NULL;
}

void errors_record_get_handler(struct general *general)
{
    MPI_Errhandler *handler = general_pointer(general, ARG_errhandler);
    enum original original = original_behind(general->call.function->subject, *handler);
    if (original == ORIGINAL_COUNT)
        return;
    PMPI_Errhandler_free(handler);
    *handler = handler_of(original);
    if (library_has(QUIRK_COUNTS_PREDEFINED_HANDLERS))
        uncounted_references[original_of(*handler)]++;
}

void errors_record_set_handler(struct general *general)
{
    enum object_kind kind = general->call.function->subject;
    handle_value object = general->arguments[0].handle;
    MPI_Errhandler handler = (MPI_Errhandler)general_handle(general, ARG_errhandler);
    if (kind == OBJECT_COMM && object == HANDLE_VALUE(MPI_COMM_WORLD))
        world_has_handler = true;
    else if (kind == OBJECT_COMM && object == HANDLE_VALUE(MPI_COMM_SELF))
        self_has_handler = true;
    if (original_of(handler))
        put_replacement(kind, object, original_of(handler));
}

void errors_forget_handlers(void)
{
    for (enum object_kind kind = 0; kind < OBJECT_KIND_COUNT; kind++)
        for (enum original original = 0; original < ORIGINAL_COUNT; original++)
            replacements[kind][original] = 0;
}
