/* The handles that exist without being made. */
#include "state/abi/abi.h"
#include "state/objects/describe.h"
#include "state/objects/table.h"

#define CONSTANT(handle) ((struct constant){HANDLE_VALUE(handle), #handle})

struct constant {
    handle_value value;
    const char *name;
};

static const struct constant operations[] = {
    CONSTANT(MPI_MAX),     CONSTANT(MPI_MIN),   CONSTANT(MPI_SUM),    CONSTANT(MPI_PROD),
    CONSTANT(MPI_LAND),    CONSTANT(MPI_BAND),  CONSTANT(MPI_LOR),    CONSTANT(MPI_BOR),
    CONSTANT(MPI_LXOR),    CONSTANT(MPI_BXOR),  CONSTANT(MPI_MINLOC), CONSTANT(MPI_MAXLOC),
    CONSTANT(MPI_REPLACE), CONSTANT(MPI_NO_OP),
};
static const struct constant communicator_keyvals[] = {
    CONSTANT(MPI_TAG_UB),          CONSTANT(MPI_HOST),          CONSTANT(MPI_IO),
    CONSTANT(MPI_WTIME_IS_GLOBAL), CONSTANT(MPI_UNIVERSE_SIZE), CONSTANT(MPI_LASTUSEDCODE),
    CONSTANT(MPI_APPNUM),
};
static const struct constant window_keyvals[] = {
    CONSTANT(MPI_WIN_BASE),          CONSTANT(MPI_WIN_SIZE),  CONSTANT(MPI_WIN_DISP_UNIT),
    CONSTANT(MPI_WIN_CREATE_FLAVOR), CONSTANT(MPI_WIN_MODEL),
};

static struct object *add(enum object_kind kind, struct constant constant)
{
    /* In Open MPI, a constant that this version lacks is a null pointer. */
    if (!constant.value && kind != OBJECT_KEYVAL)
        return NULL;
    struct object *object = object_adopt(kind, constant.value, ORIGIN_PREDEFINED, NULL);
    if (object && !object->name)
        object->name = constant.name;
    return object;
}

static void add_keyval(enum object_kind subject, struct constant constant)
{
    int forms = abi_has(QUIRK_FORTRAN_KEYVALS_ARE_ONE_HIGHER) ? 2 : 1;
    for (; forms > 0; forms--, constant.value++) {
        struct object *keyval = add(OBJECT_KEYVAL, constant);
        if (keyval)
            keyval->subject = subject;
    }
}

void predefined_add_constants(void)
{
    add(OBJECT_GROUP, CONSTANT(MPI_GROUP_EMPTY));
    add(OBJECT_INFO, CONSTANT(MPI_INFO_ENV));
    add(OBJECT_MESSAGE, CONSTANT(MPI_MESSAGE_NO_PROC));
    add(OBJECT_ERRHANDLER, CONSTANT(MPI_ERRORS_ARE_FATAL));
    add(OBJECT_ERRHANDLER, CONSTANT(MPI_ERRORS_RETURN));
    add(OBJECT_ERRHANDLER, CONSTANT(MPI_ERRORS_ABORT));
    for (size_t index = 0; index < LENGTH_OF(operations); index++)
        add(OBJECT_OP, operations[index]);
    for (size_t index = 0; index < LENGTH_OF(communicator_keyvals); index++)
        add_keyval(OBJECT_COMM, communicator_keyvals[index]);
    for (size_t index = 0; index < LENGTH_OF(window_keyvals); index++)
        add_keyval(OBJECT_WIN, window_keyvals[index]);
    if (ABI_FAMILY == FAMILY_OPEN_MPI && library_has(QUIRK_HAS_FT_KEYVAL))
        add_keyval(OBJECT_COMM, (struct constant){MPI_WIN_MODEL + 1, "MPI_FT"});
    MPI_Datatype handle;
    const char *name;
    for (unsigned index = 0; datatype_predefined(index, &handle, &name); index++)
        if (handle != MPI_DATATYPE_NULL)
            add(OBJECT_DATATYPE, (struct constant){HANDLE_VALUE(handle), name});
}

void predefined_add_world(void)
{
    add(OBJECT_COMM, CONSTANT(MPI_COMM_WORLD));
    add(OBJECT_COMM, CONSTANT(MPI_COMM_SELF));
}

void predefined_remove_world(void)
{
    lock_acquire(&table_lock);
    table_remove(table_lookup(OBJECT_COMM, HANDLE_VALUE(MPI_COMM_WORLD)));
    table_remove(table_lookup(OBJECT_COMM, HANDLE_VALUE(MPI_COMM_SELF)));
    lock_release(&table_lock);
}
