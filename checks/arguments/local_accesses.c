/* Packing, and reading and writing files. */
#include "checks/arguments/shared.h"
#include "state/datatype/signature.h"

#include <limits.h>
#include <string.h>

static int64_t data_bytes(const struct local_access *access)
{
    return region_bytes((struct region){NULL, access->data.count, access->data.type});
}

static bool is_external32(struct call *call, const char *representation)
{
    if (strcmp(representation, "external32") == 0)
        return true;
    nonportable_argument(call, "datarep is \"%.64s\", and the standard defines only \"external32\"",
                         representation);
    return false;
}

void packing_check_representation(struct general *general)
{
    is_external32(&general->call, general_pointer(general, ARG_datarep));
}

/* 0 if we cannot tell. */
static int64_t packed_bytes(struct local_access *access)
{
    if (!access->representation)
        return data_bytes(access);
    MPI_Aint bytes = 0;
    if (is_external32(&access->call, access->representation) && access->data.count > 0 &&
        access->data.count <= INT_MAX && !access->call.has_error)
        PMPI_Pack_external_size(access->representation, (int)access->data.count,
                                access->data.type_handle, &bytes);
    return bytes;
}

static bool check_packing(struct local_access *access)
{
    struct call *call = &access->call;
    if ((!call->communicator && !CHECK_POINTER(call, access->representation)) ||
        !CHECK_POINTER(call, access->position.values) ||
        !CHECK_COUNT(call, FIELD_VALUE(access->packed_size)))
        return false;
    int64_t position = integers_at(access->position, 0), bytes = packed_bytes(access);
    if (bytes == 0)
        return true;
    return CHECK_COUNT(call, element_value("position", NO_INDEX, position)) &&
           (bytes <= access->packed_size - position ||
            invalid_value(call, FIELD_VALUE(access->packed_size),
                          "at least %" PRIu64 ", for %" PRId64 " bytes at position %" PRId64,
                          (uint64_t)position + bytes, bytes, position));
}

static bool is_bytes(const struct datatype *type)
{
    return type->basic && type->basic->group == GROUP_BYTE;
}

static void check_types_fit_etype(struct local_access *access, const struct datatype *etype)
{
    const struct buffer *data = &access->data;
    struct signature_difference difference;
    if (is_bytes(etype) || is_bytes(data->type) ||
        signature_fits(signature_of(data->type, data->count), etype) ||
        !signature_first_difference(data->type, data->count, etype,
                                    data_bytes(access) / etype->size, &difference))
        return;
    char data_text[SIGNATURE_TEXT_SIZE], etype_text[SIGNATURE_TEXT_SIZE];
    struct phrase detail = phrase_of("the data is %s; the etype is %s",
                                     signature_text(data->type, data->count, data_text),
                                     signature_text(etype, 1, etype_text));
    /* Programs use characters for bytes, which does no harm in the native representation. */
    bool is_characters = etype->size == 1 || (data->type->basic && data->type->basic->size == 1);
    struct finding_parts parts = {
        .is_warning = is_characters,
        .detail = detail.text,
        .help = is_characters ? "use MPI_BYTE as the etype for data of several types"
                              : "set a view whose etype is the data's type, or MPI_BYTE; offsets "
                                "count etypes"};
    call_report(&access->call, RULE_TYPE_MISMATCH, &parts,
                "%s %s where the view's etype has %s, at element %" PRId64,
                access->kind == LOCAL_FILE_WRITE ? "writes" : "reads", difference.a->name,
                difference.b->name, difference.index);
}

/* These errors do not make the call unsound, since its buffer can still be checked. */
static void check_against_file(struct local_access *access)
{
    struct call *call = &access->call;
    const struct file *file = access->file;
    int64_t bytes = data_bytes(access);
    if (!files_check_direction(call, file, access->kind == LOCAL_FILE_WRITE) ||
        !(access->uses_shared_pointer || files_check_not_sequential(call, file)) || !file->etype)
        return;
    if (bytes % file->etype->size != 0)
        invalid_use(call, "access whole etypes, or set a view with a smaller one",
                    "the data has %" PRId64 " bytes, but must be a whole number of the view's "
                    "etypes, of %" PRId64 " bytes each",
                    bytes, file->etype->size);
    else
        check_types_fit_etype(access, file->etype);
}

void arguments_check_local_access(struct local_access *access)
{
    struct call *call = &access->call;
    bool is_sound = check_plain_buffer(call, &access->data);
    if (!access->file)
        is_sound = is_sound && check_packing(access);
    else
        is_sound = is_sound &&
                   (!access->has_offset || access->data.count == 0 ||
                    CHECK_COUNT(call, FIELD_VALUE(access->offset))) &&
                   check_status_pointer(call, &access->status) && check_request_pointer(call);
    if (!is_sound)
        call->is_unsound = true;
    else if (access->file)
        check_against_file(access);
}
