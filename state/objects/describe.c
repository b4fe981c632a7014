#include "state/objects/describe.h"

#include "state/objects/registry.h"
#include "state/objects/type.h"

#include <stdlib.h>
#include <string.h>

atomic_int communicator_pending_duplications;

/* One block holds both lists, and room for the weights that MPI may insist on writing. */
static bool allocate_neighbours(struct communicator *communicator, int sources, int destinations)
{
    communicator->sources = calloc(2 * ((size_t)sources + destinations) + 1, sizeof(int));
    if (!communicator->sources) {
        registry_note_out_of_memory();
        return false;
    }
    communicator->destinations = communicator->sources + sources;
    communicator->source_count = sources;
    communicator->destination_count = destinations;
    return true;
}

static void describe_symmetric_neighbours(struct communicator *communicator)
{
    MPI_Comm handle = communicator->handle;
    int count = 0;
    if (communicator->topology == MPI_CART) {
        PMPI_Cartdim_get(handle, &count);
        count *= 2;
    } else {
        PMPI_Graph_neighbors_count(handle, communicator->rank, &count);
    }
    if (!allocate_neighbours(communicator, count, count) || count == 0)
        return;
    int *neighbours = communicator->sources;
    if (communicator->topology == MPI_CART) {
        for (int index = 0; index < count; index += 2)
            PMPI_Cart_shift(handle, index / 2, 1, &neighbours[index], &neighbours[index + 1]);
    } else {
        PMPI_Graph_neighbors(handle, communicator->rank, count, neighbours);
    }
    memcpy(communicator->destinations, neighbours, count * sizeof *neighbours);
}

static void describe_distributed_neighbours(struct communicator *communicator)
{
    int sources = 0, destinations = 0, is_weighted;
    PMPI_Dist_graph_neighbors_count(communicator->handle, &sources, &destinations, &is_weighted);
    if (!allocate_neighbours(communicator, sources, destinations))
        return;
    int *weights = communicator->destinations + destinations;
    PMPI_Dist_graph_neighbors(communicator->handle, sources, communicator->sources, weights,
                              destinations, communicator->destinations, weights + sources);
}

static void describe_communicator(struct communicator *communicator)
{
    MPI_Comm handle = communicator->handle = (MPI_Comm)communicator->object.value;
    int is_inter = 0;
    PMPI_Comm_rank(handle, &communicator->rank);
    PMPI_Comm_size(handle, &communicator->size);
    PMPI_Comm_test_inter(handle, &is_inter);
    communicator->is_inter = is_inter;
    communicator->peer_count = communicator->size;
    communicator->topology = MPI_UNDEFINED;
    if (is_inter)
        PMPI_Comm_remote_size(handle, &communicator->peer_count);
    else
        PMPI_Topo_test(handle, &communicator->topology);

    if (communicator->topology == MPI_DIST_GRAPH)
        describe_distributed_neighbours(communicator);
    else if (communicator->topology != MPI_UNDEFINED)
        describe_symmetric_neighbours(communicator);
}

void communicator_describe_like(struct communicator *communicator, const struct communicator *model)
{
    communicator->handle = (MPI_Comm)communicator->object.value;
    communicator->rank = model->rank;
    communicator->size = model->size;
    communicator->peer_count = model->peer_count;
    communicator->is_inter = model->is_inter;
    communicator->topology = model->topology;
    if (model->sources &&
        allocate_neighbours(communicator, model->source_count, model->destination_count))
        memcpy(communicator->sources, model->sources,
               ((size_t)model->source_count + model->destination_count) * sizeof(int));
}

static void *attribute(MPI_Win window, int keyval)
{
    void *value = NULL;
    int is_set = 0;
    PMPI_Win_get_attr(window, keyval, &value, &is_set);
    return is_set ? value : NULL;
}

static void describe_window(struct window *window)
{
    MPI_Win handle = window->handle = (MPI_Win)window->object.value;
    MPI_Group group;
    if (PMPI_Win_get_group(handle, &group) == MPI_SUCCESS) {
        PMPI_Group_rank(group, &window->rank);
        PMPI_Group_size(group, &window->size);
        PMPI_Group_free(&group);
    }
    const int *flavor = attribute(handle, MPI_WIN_CREATE_FLAVOR);
    const int *unit = attribute(handle, MPI_WIN_DISP_UNIT);
    const MPI_Aint *bytes = attribute(handle, MPI_WIN_SIZE);
    window->flavor = flavor ? *flavor : MPI_WIN_FLAVOR_CREATE;
    bool is_dynamic = window->flavor == MPI_WIN_FLAVOR_DYNAMIC;
    window->base = is_dynamic ? NULL : attribute(handle, MPI_WIN_BASE);
    window->bytes = bytes && !is_dynamic ? *bytes : 0;
    window->displacement_unit = unit && !is_dynamic ? *unit : 1;
}

void object_describe(struct object *object)
{
    struct file *file = (struct file *)object;
    if (object->kind == OBJECT_COMM) {
        describe_communicator((struct communicator *)object);
    } else if (object->kind == OBJECT_WIN) {
        describe_window((struct window *)object);
    } else if (object->kind == OBJECT_FILE) {
        file->handle = (MPI_File)object->value;
        PMPI_File_get_amode(file->handle, &file->access_mode);
    }
}

struct object *object_adopt(enum object_kind kind, handle_value value, enum object_origin origin,
                            struct call *finder)
{
    bool is_new;
    struct object *object = registry_add(kind, value, origin, finder, &is_new);
    if (object && is_new)
        object_describe(object);
    if (object && kind == OBJECT_DATATYPE)
        ((struct type_object *)object)->is_committed = true;
    return object;
}

const struct datatype *type_object_describe(struct type_object *type)
{
    const struct datatype *model = datatype_describe((MPI_Datatype)type->object.value);
    const struct datatype *other_thread_model = NULL;
    if (atomic_compare_exchange_strong(&type->model, &other_thread_model, model))
        return model;
    datatype_release(model);
    return other_thread_model;
}
