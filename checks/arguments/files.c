/* The modes, positions and views of files. */
#include "checks/arguments/shared.h"
#include "state/datatype/region.h"

enum {
    DIRECTIONS = MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR,
    KNOWN_MODES = DIRECTIONS | MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE |
                  MPI_MODE_UNIQUE_OPEN | MPI_MODE_SEQUENTIAL | MPI_MODE_APPEND,
    MOST_RUNS_WALKED = 1 << 20,
};

bool files_check_direction(struct call *call, const struct file *file, bool writes)
{
    return !(file->access_mode & (writes ? MPI_MODE_RDONLY : MPI_MODE_WRONLY)) ||
           invalid_use(call, "open the file with MPI_MODE_RDWR", "fh was opened with %s",
                       writes ? "MPI_MODE_RDONLY, and cannot be written"
                              : "MPI_MODE_WRONLY, and cannot be read");
}

bool files_check_not_sequential(struct call *call, const struct file *file)
{
    return !(file->access_mode & MPI_MODE_SEQUENTIAL) ||
           invalid_use(call,
                       "use the shared file pointer, or open the file without MPI_MODE_SEQUENTIAL",
                       "fh was opened with MPI_MODE_SEQUENTIAL, which rules out this call");
}

static const char *mode_requirement(unsigned mode)
{
    if (__builtin_popcount(mode & DIRECTIONS) != 1)
        return "made with exactly one of MPI_MODE_RDONLY, MPI_MODE_WRONLY and MPI_MODE_RDWR";
    if (mode & MPI_MODE_RDONLY && mode & (MPI_MODE_CREATE | MPI_MODE_EXCL))
        return "without MPI_MODE_CREATE and MPI_MODE_EXCL if it has MPI_MODE_RDONLY";
    if (mode & MPI_MODE_RDWR && mode & MPI_MODE_SEQUENTIAL)
        return "without MPI_MODE_SEQUENTIAL if it has MPI_MODE_RDWR";
    return mode & ~KNOWN_MODES ? "made of the access modes of files only" : NULL;
}

void files_check_open(struct general *general)
{
    struct value mode = general_value(general, ARG_amode);
    const char *requirement = mode_requirement(mode.number);
    if (requirement)
        invalid_value(&general->call, mode, "%s", requirement);
}

void files_check_resize(struct general *general)
{
    if (files_check_direction(&general->call, general->file, true) &&
        files_check_not_sequential(&general->call, general->file) &&
        call_is(&general->call, FN_File_set_size))
        requests_check_file_is_idle(general);
}

void files_check_position(struct general *general)
{
    files_check_not_sequential(&general->call, general->file);
}

void files_check_seek(struct general *general)
{
    struct call *call = &general->call;
    struct value whence = general_value(general, ARG_whence);
    struct value offset = general_value(general, ARG_offset);
    if (!files_check_not_sequential(call, general->file))
        return;
    if (whence.number == MPI_SEEK_SET && offset.number < 0)
        invalid_value(call, offset, "at least 0 with MPI_SEEK_SET");
    else if (whence.number != MPI_SEEK_SET && whence.number != MPI_SEEK_CUR &&
             whence.number != MPI_SEEK_END)
        invalid_value(call, whence, "MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END");
}

struct order_walk {
    bool may_overlap;
    int64_t runs;
    int64_t last_start, last_end; /* of the element before */
    int64_t misplaced;
};

static bool follows_in_order(const struct run *run, void *context)
{
    struct order_walk *walk = context;
    int64_t start = (intptr_t)run->address;
    if (start < (walk->may_overlap ? walk->last_start : walk->last_end)) {
        walk->misplaced = start;
        return false;
    }
    walk->last_end = start + run->bytes;
    walk->last_start = walk->last_end - run->basic->size;
    return ++walk->runs < MOST_RUNS_WALKED;
}

static bool check_layout(struct general *general, enum argument id, const struct datatype *type)
{
    struct call *call = &general->call;
    if (type->size > 0 && type->true_lower_bound < 0)
        return invalid_use(
            call, "shift the datatype so that it starts at 0, and put the offset into disp",
            "%s has data at displacement %" PRId64 ", but none may be below 0", argument_names[id],
            type->true_lower_bound);
    struct order_walk walk = {.may_overlap = general->file->access_mode & MPI_MODE_RDONLY,
                              .misplaced = -1};
    if (type->size > 0 && !type->is_ordered)
        region_walk_basics((struct region){NULL, 1, type}, WALK_EVERYTHING, follows_in_order,
                           &walk);
    return walk.misplaced < 0 ||
           invalid_use(
               call, "sort the blocks of the datatype by their displacements, and keep them apart",
               "%s has displacement %" PRId64 " after %" PRId64 ", but %s", argument_names[id],
               walk.misplaced, walk.last_start,
               walk.misplaced < walk.last_start
                   ? "displacements must not decrease"
                   : "elements must not overlap in a file that may be written");
}

static bool check_displacement(struct general *general)
{
    struct value displacement = general_value(general, ARG_disp);
    if (general->file->access_mode & MPI_MODE_SEQUENTIAL)
        return displacement.number == MPI_DISPLACEMENT_CURRENT ||
               invalid_value(&general->call, displacement,
                             "MPI_DISPLACEMENT_CURRENT with MPI_MODE_SEQUENTIAL");
    if (displacement.number == MPI_DISPLACEMENT_CURRENT)
        return invalid_argument(
            &general->call, "disp is MPI_DISPLACEMENT_CURRENT, which needs MPI_MODE_SEQUENTIAL");
    return CHECK_COUNT(&general->call, displacement);
}

void files_check_view(struct general *general)
{
    const struct datatype *etype = datatypes_model_of(general, ARG_etype);
    const struct datatype *filetype = datatypes_model_of(general, ARG_filetype);
    if (check_displacement(general) && etype && filetype &&
        check_layout(general, ARG_etype, etype) && check_layout(general, ARG_filetype, filetype) &&
        etype->size > 0 && filetype->size % etype->size != 0)
        invalid_use(&general->call, "build the filetype from the etype",
                    "filetype has %" PRId64 " bytes, but must be made of whole etypes, of %" PRId64
                    " bytes each",
                    filetype->size, etype->size);
    if (!general->call.has_error)
        requests_check_file_is_idle(general);
}

void files_record_view(struct general *general)
{
    const struct datatype *etype = datatypes_model_of(general, ARG_etype);
    if (!general->file)
        return;
    datatype_release(general->file->etype);
    general->file->etype = etype && etype->size > 0 && !general->call.has_error ? etype : NULL;
    datatype_retain(general->file->etype);
}
