#include "interpose/objects/placeholder.h"

#include "base/program_heap.h"
#include "state/abi/abi.h"
#include "state/bindings.h"
#include "state/lifecycle.h"
#include "state/thread.h"

/* The largest object that we look for on the heap without knowing its size. */
enum { LARGEST_UNMEASURED_BLOCK = 1024, HEAP_SIZE_STEP = 16 };

/* Carries the messages that are placeholders, where no receive of the program's can take them. */
static _Atomic(MPI_Comm) private_self;

union any_handle {
    int number;
    void *pointer;
};

static struct placeholder placeholder_of(enum object_kind kind, int result, handle_value value)
{
    return (struct placeholder){result == MPI_SUCCESS ? kind : OBJECT_NONE, value, false};
}

struct placeholder placeholder_refer_to(const struct object *object)
{
    MPI_Datatype type = 0;
    MPI_Request request = 0;
    bool is_type = object->kind == OBJECT_DATATYPE;
    int result = is_type
                     ? PMPI_Type_contiguous(0, (MPI_Datatype)object->value, &type)
                     : PMPI_Recv_init(NULL, 0, MPI_BYTE, 0, 0, (MPI_Comm)object->value, &request);
    return placeholder_of(is_type ? OBJECT_DATATYPE : OBJECT_REQUEST, result,
                          is_type ? HANDLE_VALUE(type) : HANDLE_VALUE(request));
}

struct placeholder placeholder_take_request(bool is_send)
{
    /* A stale copy may start it, so it has the tag that is least likely to be in use. */
    int tag = lifecycle.tag_upper_bound;
    MPI_Request request = 0;
    int result = is_send ? PMPI_Send_init(NULL, 0, MPI_BYTE, 0, tag, MPI_COMM_SELF, &request)
                         : PMPI_Recv_init(NULL, 0, MPI_BYTE, 0, tag, MPI_COMM_SELF, &request);
    return placeholder_of(OBJECT_REQUEST, result, HANDLE_VALUE(request));
}

struct placeholder placeholder_take_session(MPI_Info info)
{
    MPI_Session session = 0;
    int result = PMPI_Session_init(info, MPI_ERRORS_RETURN, &session);
    return placeholder_of(OBJECT_SESSION, result, HANDLE_VALUE(session));
}

static void do_nothing(void)
{
}

static int make_group(MPI_Group *group)
{
    MPI_Group self;
    PMPI_Comm_group(MPI_COMM_SELF, &self);
    int result = PMPI_Group_incl(self, 1, &(int){0}, group);
    PMPI_Group_free(&self);
    return result;
}

/* Windows and communicators are made collectively, here on MPI_COMM_SELF, which another thread of
 * the program may be using too. */
static bool may_use_comm_self(void)
{
    return (lifecycle.thread_level_provided != MPI_THREAD_MULTIPLE || thread_count == 1) &&
           communicator_pending_duplications == 0;
}

/* Unlike a duplicate, this runs none of the program's copy callbacks. */
static int make_communicator(MPI_Comm *comm)
{
    return may_use_comm_self() ? PMPI_Comm_split(MPI_COMM_SELF, 0, 0, comm) : MPI_ERR_OTHER;
}

static int make_message(MPI_Message *message)
{
    MPI_Comm comm = private_self;
    MPI_Request send;
    if (!may_use_comm_self() || (!comm && make_communicator(&comm) != MPI_SUCCESS))
        return MPI_ERR_OTHER;
    private_self = comm;
    if (PMPI_Isend(NULL, 0, MPI_BYTE, 0, 0, comm, &send) != MPI_SUCCESS)
        return MPI_ERR_OTHER;
    PMPI_Request_free(&send);
    return PMPI_Mprobe(0, 0, comm, message, MPI_STATUS_IGNORE);
}

void placeholder_stop(void)
{
    MPI_Comm comm = atomic_exchange(&private_self, 0);
    if (comm)
        PMPI_Comm_free(&comm);
}

void placeholder_abandon(void)
{
    private_self = 0;
}

static int make_placeholder(enum object_kind kind, void *made)
{
    switch (kind) {
    case OBJECT_COMM:
        return make_communicator(made);
    case OBJECT_MESSAGE:
        return make_message(made);
    case OBJECT_GROUP:
        return make_group(made);
    case OBJECT_DATATYPE:
        return PMPI_Type_contiguous(0, MPI_BYTE, made);
    case OBJECT_OP:
        return PMPI_Op_create((MPI_User_function *)do_nothing, 1, made);
    case OBJECT_INFO:
        return PMPI_Info_create(made);
    case OBJECT_KEYVAL:
        return PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, made, NULL);
    case OBJECT_ERRHANDLER:
        return PMPI_Comm_create_errhandler((MPI_Comm_errhandler_function *)do_nothing, made);
    case OBJECT_WIN:
        /* The window would duplicate the communicator, and its attributes. */
        if (library_has(QUIRK_POOLS_OBJECTS) && may_use_comm_self() &&
            !object_find(OBJECT_COMM, HANDLE_VALUE(MPI_COMM_SELF))->has_attributes)
            return PMPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_SELF, made);
        return MPI_ERR_OTHER;
    default:
        return MPI_ERR_OTHER;
    }
}

void placeholder_measure(struct object *object)
{
    if (abi_has(QUIRK_HANDLES_ARE_HEAP_BLOCKS) &&
        (object->kind == OBJECT_WIN || object->kind == OBJECT_FILE))
        object->heap_size = program_usable_size((void *)object->value);
}

/* Windows and files cost too much to make. The allocator hands out the last blocks freed first. */
static struct placeholder take_heap_block(const struct object *object, size_t size)
{
    void *blocks[8] = {0};
    struct placeholder placeholder = {0};
    for (size_t index = 0; index < LENGTH_OF(blocks) && !placeholder.kind; index++) {
        blocks[index] = program_malloc(size);
        if (HANDLE_VALUE(blocks[index]) == object->value) {
            placeholder = (struct placeholder){object->kind, object->value, true};
            blocks[index] = NULL;
        }
    }
    for (size_t index = 0; index < LENGTH_OF(blocks); index++)
        program_free(blocks[index]);
    return placeholder;
}

struct placeholder placeholder_for(const struct object *object)
{
    struct placeholder placeholder = {0};
    enum object_kind kind = object->kind;
    if (object->heap_size)
        return take_heap_block(object, object->heap_size);
    if (kind == OBJECT_FILE) {
        /* The handle may point into its block, so the allocator cannot be asked for the size. */
        for (size_t size = HEAP_SIZE_STEP; size <= LARGEST_UNMEASURED_BLOCK && !placeholder.kind;
             size += HEAP_SIZE_STEP)
            placeholder = take_heap_block(object, size);
        return placeholder;
    }
    union any_handle made;
    if (kind == OBJECT_MESSAGE && library_has(QUIRK_POOLS_OBJECTS))
        placeholder = placeholder_take_request(false); /* there, a message is a request */
    else if (make_placeholder(kind, &made) == MPI_SUCCESS)
        placeholder = (struct placeholder){kind, kind_load(kind, &made, 0), false};
    if (placeholder.value != object->value) {
        placeholder_release(placeholder);
        return (struct placeholder){0};
    }
    placeholder_take_fortran_number(placeholder);
    return placeholder;
}

void placeholder_take_fortran_number(struct placeholder placeholder)
{
#ifdef OPEN_MPI /* which numbers them on demand, with the lowest number that is free */
    const struct call *call = this_thread->current;
    if (!call || !bindings_contain(call->return_address))
        return;
    if (placeholder.kind == OBJECT_REQUEST)
        PMPI_Request_c2f((MPI_Request)placeholder.value);
    else if (placeholder.kind == OBJECT_MESSAGE)
        PMPI_Message_c2f((MPI_Message)placeholder.value);
#endif
    (void)placeholder;
}

static int receive_message(MPI_Message *message)
{
    return PMPI_Mrecv(NULL, 0, MPI_BYTE, message, MPI_STATUS_IGNORE);
}

/* Each takes only a pointer to the handle. */
static void *const destructors[OBJECT_KIND_COUNT] = {
    [OBJECT_COMM] = PMPI_Comm_free,
    [OBJECT_GROUP] = PMPI_Group_free,
    [OBJECT_DATATYPE] = PMPI_Type_free,
    [OBJECT_OP] = PMPI_Op_free,
    [OBJECT_MESSAGE] = receive_message,
    [OBJECT_WIN] = PMPI_Win_free,
    [OBJECT_INFO] = PMPI_Info_free,
    [OBJECT_KEYVAL] = PMPI_Comm_free_keyval,
    [OBJECT_ERRHANDLER] = PMPI_Errhandler_free,
    [OBJECT_SESSION] = PMPI_Session_finalize,
};

void placeholder_release(struct placeholder placeholder)
{
    union any_handle handle;
    if (placeholder.kind == OBJECT_REQUEST) {
        PMPI_Request_free(&(MPI_Request){(MPI_Request)placeholder.value});
    } else if (placeholder.is_heap_block) {
        program_free((void *)placeholder.value);
    } else if (placeholder.kind) {
        kind_store(placeholder.kind, &handle, placeholder.value);
        ((int (*)(void *))destructors[placeholder.kind])(&handle);
    }
}
