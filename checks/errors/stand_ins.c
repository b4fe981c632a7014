/* Wherever errors are fatal, a handler of ours stands in for the library's, unseen by the program.
 * All other handlers stay where the program put them. */
#include "checks/errors/errors.h"
#include "checks/errors/failure.h"
#include "checks/errors/fatal.h"
#include "checks/errors/program_handlers.h"
#include "checks/errors/taken.h"
#include "report/rank.h"
#include "state/lifecycle.h"
#include "state/thread.h"
#include "state/transport/wait.h"

enum original { ORIGINAL_NONE, ORIGINAL_FATAL, ORIGINAL_ABORT, ORIGINAL_COUNT };

static _Atomic(MPI_Errhandler) stand_ins[OBJECT_KIND_COUNT][ORIGINAL_COUNT];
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
    if ((call && failure_is_raised_on_request(call)) || !(world_has_handler || self_takes_it))
        return false;
    PMPI_Comm_call_errhandler(world_has_handler ? MPI_COMM_WORLD : MPI_COMM_SELF, code);
    if (peers_is_peeking || (call && fatal_call_is_sure_to_fail(call)))
        taken_error = code;
    return true;
}

static void on_bare_comm_error(MPI_Comm *comm, int *code, ...)
{
    if (!fall_back(*code))
        fatal_raise(OBJECT_COMM, HANDLE_VALUE(*comm), *code);
}

static void on_bare_win_error(MPI_Win *win, int *code, ...)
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
               ? PMPI_Comm_create_errhandler(original ? on_comm_error : on_bare_comm_error, handler)
           : kind == OBJECT_WIN
               ? PMPI_Win_create_errhandler(original ? on_win_error : on_bare_win_error, handler)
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

static void put_stand_in(enum object_kind kind, handle_value object, enum original original)
{
    if (!library_has(QUIRK_COUNTS_PREDEFINED_HANDLERS | QUIRK_FALLS_BACK_ON_WORLD)) {
        rank_note_limit(RULES(RULE_MPI_ERROR), "fatal errors that only the library finds",
                        "we do not know how this library treats error handlers");
        return;
    }
    MPI_Errhandler stand_in = stand_ins[kind][original], made;
    if (!stand_in) {
        if (create_handler(kind, original, &made) != MPI_SUCCESS)
            return;
        if (atomic_compare_exchange_strong(&stand_ins[kind][original], &stand_in, made))
            stand_in = made;
        else
            PMPI_Errhandler_free(&made);
    }
    set_handler(kind, object, stand_in);
}

/* ORIGINAL_COUNT if the handler is not ours. */
static enum original original_behind(enum object_kind kind, MPI_Errhandler handler)
{
    enum original original = ORIGINAL_NONE;
    while (original < ORIGINAL_COUNT && stand_ins[kind][original] != handler)
        original++;
    return original;
}

static void cover(enum object_kind kind, handle_value object, bool was_given_handler)
{
    MPI_Errhandler handler;
    if (get_handler(kind, object, &handler) != MPI_SUCCESS)
        return;
    enum original original = original_of(handler);
    /* In MPICH a file inherits a handler without taking a reference, yet gives one back. */
    if (kind != OBJECT_FILE || original_behind(kind, handler) == ORIGINAL_COUNT)
        PMPI_Errhandler_free(&handler);
    if (original)
        put_stand_in(kind, object,
                     library_has(QUIRK_FALLS_BACK_ON_WORLD) && !was_given_handler ? ORIGINAL_NONE
                                                                                  : original);
}

void errors_start(void)
{
    cover(OBJECT_COMM, HANDLE_VALUE(MPI_COMM_WORLD), false);
    cover(OBJECT_COMM, HANDLE_VALUE(MPI_COMM_SELF), false);
}

static void answer_free_if_uncounted(struct general *general)
{
    MPI_Errhandler *handler = general->arguments[0].pointer;
    atomic_long *count = &uncounted_references[original_of(*handler)];
    for (long seen = *count; seen > 0;) {
        if (atomic_compare_exchange_weak(count, &seen, seen - 1)) {
            *handler = MPI_ERRHANDLER_NULL;
            general->call.is_answered = true;
            return;
        }
    }
}

void errors_before_general(struct general *general)
{
    if (general->freed && general->freed->kind == OBJECT_ERRHANDLER)
        answer_free_if_uncounted(general);
}

static void hide_stand_in(enum object_kind kind, MPI_Errhandler *handler)
{
    enum original original = original_behind(kind, *handler);
    if (original == ORIGINAL_COUNT)
        return;
    PMPI_Errhandler_free(handler);
    *handler = handler_of(original);
    if (library_has(QUIRK_COUNTS_PREDEFINED_HANDLERS))
        uncounted_references[original_of(*handler)]++;
}

static void note_handler_set(enum object_kind kind, handle_value object, MPI_Errhandler handler)
{
    if (kind == OBJECT_COMM && object == HANDLE_VALUE(MPI_COMM_WORLD))
        world_has_handler = true;
    else if (kind == OBJECT_COMM && object == HANDLE_VALUE(MPI_COMM_SELF))
        self_has_handler = true;
    if (original_of(handler))
        put_stand_in(kind, object, original_of(handler));
}

/* The calls that make, set and get a handler all have it as their second parameter of two. */
static void record_handler_call(struct general *general)
{
    const struct parameter *parameters = general->call.function->parameters;
    const union word *arguments = general->arguments;
    if (parameters[0].is_callback)
        program_handlers_add(arguments[0].pointer);
    else if (parameters[1].is_pointer)
        hide_stand_in(parameters[0].kind, arguments[1].pointer);
    else
        note_handler_set(parameters[0].kind, arguments[0].handle,
                         (MPI_Errhandler)arguments[1].handle);
}

/* The library may be started anew, and will then have forgotten our handlers. */
static void forget_stand_ins(void)
{
    for (enum object_kind kind = 0; kind < OBJECT_KIND_COUNT; kind++) {
        for (enum original original = 0; original < ORIGINAL_COUNT; original++)
            stand_ins[kind][original] = 0;
    }
}

void errors_after_general(struct general *general)
{
    const struct function *function = general->call.function;
    const struct object *created = general->created;
    if (function->parameter_count == 2 && function->parameters[1].kind == OBJECT_ERRHANDLER &&
        !(function->flags & FUNCTION_UNTABLED))
        record_handler_call(general);
    else if (created && !general->call.request_handle &&
             (kind_uses_context(created->kind) || created->kind == OBJECT_SESSION))
        cover(created->kind, created->value, general_has(general, ARG_errhandler));
    else if ((function->id == FN_Finalize || function->id == FN_Session_finalize) &&
             !lifecycle_mpi_is_usable())
        forget_stand_ins();
}
