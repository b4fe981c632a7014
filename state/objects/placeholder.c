#include "state/objects/placeholder.h"

#include "base/macros.h"
#include "base/program_heap.h"
#include "state/abi/abi.h"
#include "state/bindings.h"
#include "state/call.h"
#include "state/lifecycle.h"
#include "state/thread.h"

atomic_int placeholder_pending_duplications;

/* The largest object that we look for on the heap without knowing its size. */
enum { LARGEST_UNMEASURED_BLOCK = 1024, HEAP_SIZE_STEP = 16 };

/* Carries the messages that are placeholders, where no receive of the program's can take them. */
static _Atomic(MPI_Comm) private_self;

union any_handle {
    MPI_Comm comm;
    MPI_Group group;
    MPI_Datatype datatype;
    MPI_Op op;
    MPI_Request request;
    MPI_Message message;
    MPI_Win win;
    MPI_Info info;
    int keyval;
    MPI_Errhandler errhandler;
    MPI_Session session;
};

static struct placeholder placeholder_of(enum object_kind kind, int result,
                                         const union any_handle *handle)
{
    return result == MPI_SUCCESS
               ? (struct placeholder){.kind = kind, .value = kind_load(kind, handle, 0)}
               : (struct placeholder){0};
}

struct placeholder placeholder_refer_to(const struct object *object)
{
    union any_handle made;
    if (object->kind == OBJECT_DATATYPE)
        return placeholder_of(OBJECT_DATATYPE,
                              PMPI_Type_contiguous(0, (MPI_Datatype)object->value, &made.datatype),
                              &made);
    return placeholder_of(
        OBJECT_REQUEST,
        PMPI_Recv_init(NULL, 0, MPI_BYTE, 0, 0, (MPI_Comm)object->value, &made.request), &made);
}

struct placeholder placeholder_take_request(bool is_send)
{
    /* A stale copy may start it, so it has the tag that is least likely to be in use. */
    int tag = lifecycle.tag_upper_bound;
    MPI_Request request;
    int result = is_send ? PMPI_Send_init(NULL, 0, MPI_BYTE, 0, tag, MPI_COMM_SELF, &request)
                         : PMPI_Recv_init(NULL, 0, MPI_BYTE, 0, tag, MPI_COMM_SELF, &request);
    return result == MPI_SUCCESS
               ? (struct placeholder){OBJECT_REQUEST, HANDLE_VALUE(request), false}
               : (struct placeholder){0};
}

struct placeholder placeholder_take_session(MPI_Info info)
{
    union any_handle made;
    return placeholder_of(OBJECT_SESSION, PMPI_Session_init(info, MPI_ERRORS_RETURN, &made.session),
                          &made);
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
           placeholder_pending_duplications == 0;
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

static int make_placeholder(enum object_kind kind, union any_handle *made)
{
    switch (kind) {
    case OBJECT_COMM:
        return make_communicator(&made->comm);
    case OBJECT_MESSAGE:
        return make_message(&made->message);
    case OBJECT_GROUP:
        return make_group(&made->group);
    case OBJECT_DATATYPE:
        return PMPI_Type_contiguous(0, MPI_BYTE, &made->datatype);
    case OBJECT_OP:
        return PMPI_Op_create((MPI_User_function *)do_nothing, 1, &made->op);
    case OBJECT_INFO:
        return PMPI_Info_create(&made->info);
    case OBJECT_KEYVAL:
        return PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN,
                                       &made->keyval, NULL);
    case OBJECT_ERRHANDLER:
        return PMPI_Comm_create_errhandler((MPI_Comm_errhandler_function *)do_nothing,
                                           &made->errhandler);
    case OBJECT_WIN:
        /* The window would duplicate the communicator, and its attributes. */
        if (library_has(QUIRK_POOLS_OBJECTS) && may_use_comm_self() &&
            !object_find(OBJECT_COMM, HANDLE_VALUE(MPI_COMM_SELF))->has_attributes)
            return PMPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_SELF, &made->win);
        return MPI_ERR_OTHER;
    default:
        return MPI_ERR_OTHER;
    }
}

void placeholder_measure(struct object *object)
{
    if (ABI_HANDLES_ARE_HEAP_BLOCKS && (object->kind == OBJECT_WIN || object->kind == OBJECT_FILE))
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

/* The handle may point into its block, and the allocator then cannot be asked for the size. */
static struct placeholder take_unmeasured_block(const struct object *object)
{
    struct placeholder placeholder = {0};
    for (size_t size = HEAP_SIZE_STEP; size <= LARGEST_UNMEASURED_BLOCK && !placeholder.kind;
         size += HEAP_SIZE_STEP)
        placeholder = take_heap_block(object, size);
    return placeholder;
}

struct placeholder placeholder_for(const struct object *object)
{
    if (object->heap_size)
        return take_heap_block(object, object->heap_size);
    if (object->kind == OBJECT_FILE)
        return take_unmeasured_block(object);
    union any_handle made;
    /* In the MPICH family a message is a request. */
    struct placeholder placeholder =
        object->kind == OBJECT_MESSAGE && library_has(QUIRK_POOLS_OBJECTS)
            ? placeholder_take_request(false)
            : placeholder_of(object->kind, make_placeholder(object->kind, &made), &made);
    if (placeholder.value != object->value) {
        placeholder_release(placeholder);
        return (struct placeholder){0};
    }
    placeholder_take_fortran_number(placeholder);
    return placeholder;
}

/* Open MPI numbers requests and messages on demand, with the lowest number that is free. */
void placeholder_take_fortran_number(struct placeholder placeholder)
{
#ifdef OPEN_MPI
    const struct call *call = this_thread->current;
    if (!call || !bindings_contain(call->return_address))
        return;
    if (placeholder.kind == OBJECT_REQUEST)
        PMPI_Request_c2f((MPI_Request)placeholder.value);
    else if (placeholder.kind == OBJECT_MESSAGE)
        PMPI_Message_c2f((MPI_Message)placeholder.value);
#else
    (void)placeholder;
#endif
}

void placeholder_release(struct placeholder placeholder)
{
    if (placeholder.is_heap_block)
        program_free((void *)placeholder.value);
    if (placeholder.is_heap_block || !placeholder.kind)
        return;
    union any_handle handle;
    kind_store(placeholder.kind, &handle, placeholder.value);
    switch (placeholder.kind) {
    case OBJECT_COMM:
        PMPI_Comm_free(&handle.comm);
        break;
    case OBJECT_MESSAGE:
        PMPI_Mrecv(NULL, 0, MPI_BYTE, &handle.message, MPI_STATUS_IGNORE);
        break;
    case OBJECT_SESSION:
        PMPI_Session_finalize(&handle.session);
        break;
    case OBJECT_GROUP:
        PMPI_Group_free(&handle.group);
        break;
    case OBJECT_DATATYPE:
        PMPI_Type_free(&handle.datatype);
        break;
    case OBJECT_OP:
        PMPI_Op_free(&handle.op);
        break;
    case OBJECT_REQUEST:
        PMPI_Request_free(&handle.request);
        break;
    case OBJECT_INFO:
        PMPI_Info_free(&handle.info);
        break;
    case OBJECT_KEYVAL:
        PMPI_Comm_free_keyval(&handle.keyval);
        break;
    case OBJECT_ERRHANDLER:
        PMPI_Errhandler_free(&handle.errhandler);
        break;
    case OBJECT_WIN:
        PMPI_Win_free(&handle.win);
        break;
    default:
        break;
    }
}
