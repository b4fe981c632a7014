/* The handles that exist without being made. */
#include "base/macros.h"
#include "state/abi/library.h"
#include "state/objects/registry.h"
#include "state/objects/table.h"
#include "state/objects/type.h"

#define CONSTANT(kind, handle)                                                                     \
    {                                                                                              \
        OBJECT_##kind, HANDLE_VALUE(handle), #handle                                               \
    }

static const struct constant {
    enum object_kind kind;
    handle_value value;
    const char *name;
} constants[] = {
    CONSTANT(OP, MPI_MAX),
    CONSTANT(OP, MPI_MIN),
    CONSTANT(OP, MPI_SUM),
    CONSTANT(OP, MPI_PROD),
    CONSTANT(OP, MPI_LAND),
    CONSTANT(OP, MPI_BAND),
    CONSTANT(OP, MPI_LOR),
    CONSTANT(OP, MPI_BOR),
    CONSTANT(OP, MPI_LXOR),
    CONSTANT(OP, MPI_BXOR),
    CONSTANT(OP, MPI_MINLOC),
    CONSTANT(OP, MPI_MAXLOC),
    CONSTANT(OP, MPI_REPLACE),
    CONSTANT(OP, MPI_NO_OP),
    CONSTANT(GROUP, MPI_GROUP_EMPTY),
    CONSTANT(INFO, MPI_INFO_ENV),
    CONSTANT(MESSAGE, MPI_MESSAGE_NO_PROC),
    CONSTANT(ERRHANDLER, MPI_ERRORS_ARE_FATAL),
    CONSTANT(ERRHANDLER, MPI_ERRORS_RETURN),
    CONSTANT(ERRHANDLER, MPI_ERRORS_ABORT),
    CONSTANT(KEYVAL, MPI_TAG_UB),
    CONSTANT(KEYVAL, MPI_HOST),
    CONSTANT(KEYVAL, MPI_IO),
    CONSTANT(KEYVAL, MPI_WTIME_IS_GLOBAL),
    CONSTANT(KEYVAL, MPI_UNIVERSE_SIZE),
    CONSTANT(KEYVAL, MPI_LASTUSEDCODE),
    CONSTANT(KEYVAL, MPI_APPNUM),
    CONSTANT(KEYVAL, MPI_WIN_BASE),
    CONSTANT(KEYVAL, MPI_WIN_SIZE),
    CONSTANT(KEYVAL, MPI_WIN_DISP_UNIT),
    CONSTANT(KEYVAL, MPI_WIN_CREATE_FLAVOR),
    CONSTANT(KEYVAL, MPI_WIN_MODEL),
};

static void add(struct constant constant)
{
    /* The address of an object that this version of Open MPI lacks. */
    if (!constant.value && constant.kind != OBJECT_KEYVAL)
        return;
    bool is_new;
    struct object *object =
        registry_add(constant.kind, constant.value, ORIGIN_PREDEFINED, NULL, &is_new);
    if (!object || !is_new)
        return;
    object->name = constant.name;
    if (constant.kind == OBJECT_DATATYPE)
        ((struct type_object *)object)->is_committed = true;
    registry_describe(object);
}

void registry_add_predefined(void)
{
    for (size_t index = 0; index < LENGTH_OF(constants); index++)
        add(constants[index]);
#ifdef OPEN_MPI
    if (library_has(QUIRK_HAS_FT_KEYVAL))
        add((struct constant){OBJECT_KEYVAL, MPI_WIN_MODEL + 1, "MPI_FT"});
#elif defined(MPICH_VERSION)
    /* In Fortran each keyval is one higher, which tells the library how to return the attribute. */
    for (size_t index = 0; index < LENGTH_OF(constants); index++) {
        struct constant constant = constants[index];
        constant.value++;
        if (constant.kind == OBJECT_KEYVAL)
            add(constant);
    }
#endif
    MPI_Datatype handle;
    const char *name;
    for (unsigned index = 0; datatype_predefined(index, &handle, &name); index++) {
        if (handle != MPI_DATATYPE_NULL)
            add((struct constant){OBJECT_DATATYPE, HANDLE_VALUE(handle), name});
    }
}

void registry_add_world(void)
{
    add((struct constant)CONSTANT(COMM, MPI_COMM_WORLD));
    add((struct constant)CONSTANT(COMM, MPI_COMM_SELF));
}

void registry_remove_world(void)
{
    lock_acquire(&table_lock);
    table_remove(table_lookup(OBJECT_COMM, HANDLE_VALUE(MPI_COMM_WORLD)));
    table_remove(table_lookup(OBJECT_COMM, HANDLE_VALUE(MPI_COMM_SELF)));
    lock_release(&table_lock);
}
