#include "checks/verify/windows/journal.h"

#include "checks/verify/arithmetic/expectation.h"
#include "checks/verify/checksum.h"
#include "checks/verify/windows/note.h"
#include "report/rank.h"
#include "state/datatype/payload.h"
#include "state/datatype/transport.h"
#include "state/lifecycle.h"
#include "state/rma/routing.h"

#include <string.h>

enum { JOURNAL_BYTES_LIMIT = 8 << 20, OPERAND_BYTES_LIMIT = JOURNAL_BYTES_LIMIT / 2 };

struct fetch {
    size_t note_offset;
    struct region region; /* its type is retained */
};

void journal_clear(struct journal *journal)
{
    BYTE_BUFFER_EACH(struct fetch, fetch, &journal->fetches)
    datatype_release(fetch->region.type);
    byte_buffer_free(&journal->fetches);
    byte_buffer_free(&journal->bundles);
}

void journal_begin(struct journal *journal, const struct call *call)
{
    journal_clear(journal);
    journal->alibi = alibi_begin(call);
}

static enum effect effect_of(const struct rma_access *access, enum operation operation)
{
    /* A request may complete, and its buffer be reused, before the epoch ends. */
    if (!call_is_blocking(&access->call) || access->kind == RMA_COMPARE_AND_SWAP)
        return EFFECT_UNKNOWN;
    if (access->kind == RMA_PUT || operation == OPERATION_REPLACE)
        return EFFECT_PUT;
    if (access->kind == RMA_GET || operation == OPERATION_NO_OP)
        return EFFECT_GET;
    const struct datatype *element = access->target.type->predefined;
    return element && expectation_is_possible(operation, element) ? EFFECT_ACCUMULATE
                                                                  : EFFECT_UNKNOWN;
}

/* The data on this side of the access. */
static struct region local_region(const struct rma_access *access, enum operation operation)
{
    const struct buffer *buffer = operation == OPERATION_NO_OP ? &access->result : &access->origin;
    return buffer->access != ACCESS_NONE && buffer->type ? buffer_block(buffer, 0)
                                                         : (struct region){.type = datatype_byte()};
}

static struct note note_of(const struct journal *journal, const struct rma_access *access,
                           enum operation operation, struct region local)
{
    const struct buffer *target = &access->target;
    struct note note = {
        .displacement = access->target_displacement,
        .count = target->count,
        .origin = lifecycle.world_rank,
        .type_size = (uint32_t)datatype_export(target->type, NULL, 0),
        .function = (uint16_t)(access->call.function - functions),
        .effect = effect_of(access, operation),
        .operation = operation,
        .traits = (uint8_t)(checksum_traits(local.type) | checksum_traits(target->type)),
    };
    int64_t there = region_bytes((struct region){NULL, target->count, target->type});
    note.bytes = region_bytes(local) < there ? region_bytes(local) : there;
    if (!checksums_are_comparable(note.traits) || note.bytes == 0 ||
        (note.effect == EFFECT_ACCUMULATE &&
         note.bytes > OPERAND_BYTES_LIMIT - (int64_t)journal->bundles.size)) {
        note.effect = EFFECT_UNKNOWN;
        note.bytes = there;
    }
    if (note.effect == EFFECT_PUT)
        note.checksum = checksum_of(local, note.bytes, note.traits);
    return note;
}

static void write_note(struct journal *journal, struct rma_access *access, struct note note,
                       struct region local)
{
    if (call_stack(&access->call) != journal->last_stack) {
        journal->last_stack = call_stack(&access->call);
        journal->last_stack_size = stack_export(journal->last_stack, journal->last_stack_bytes,
                                                sizeof journal->last_stack_bytes);
    }
    note.stack_size = (uint16_t)journal->last_stack_size;
    struct byte_buffer *bundles = &journal->bundles;
    size_t begin = bundle_begin(bundles, access->target_rank);
    if (note.effect == EFFECT_GET) {
        datatype_retain(local.type);
        byte_buffer_append(&journal->fetches, &(struct fetch){bundles->size, local},
                           sizeof(struct fetch));
    }
    byte_buffer_append(bundles, &note, sizeof note);
    byte_buffer_append(bundles, journal->last_stack_bytes, note.stack_size);
    datatype_export(access->target.type, byte_buffer_extend(bundles, note.type_size),
                    note.type_size);
    if (note.effect == EFFECT_ACCUMULATE)
        region_pack(local, 0, note.bytes, byte_buffer_extend(bundles, (size_t)note.bytes));
    byte_buffer_append(bundles, &(uint64_t){0}, -bundles->size % sizeof(uint64_t));
    bundle_end(bundles, begin);
}

void journal_add(struct journal *journal, struct rma_access *access)
{
    if (access->target_rank == MPI_PROC_NULL || access->target.count == 0)
        return;
    if (access->call.is_opaque && !access->call.is_faulted)
        blame_note_unreadable();
    journal->alibi.is_broken |= call_is_suspect(&access->call) || !access->target.type ||
                                access->call.result != MPI_SUCCESS;
    if (journal->alibi.is_broken)
        return;
    if (journal->bundles.size > JOURNAL_BYTES_LIMIT) {
        rank_note_limit(RULES(RULE_WRONG_RESULT), "verification of epochs with very many accesses",
                        "it would take too much memory");
        journal->alibi.is_broken = true;
        return;
    }
    enum operation operation = access->has_op ? operation_of_handle(access->op) : OPERATION_USER;
    struct region local = local_region(access, operation);
    write_note(journal, access, note_of(journal, access, operation, local), local);
}

bool journal_seal(struct journal *journal)
{
    if (!alibi_holds(&journal->alibi))
        return false;
    BYTE_BUFFER_EACH(struct fetch, fetch, &journal->fetches)
    {
        struct note *note = (void *)(journal->bundles.bytes + fetch->note_offset);
        note->checksum = checksum_of(fetch->region, note->bytes, note->traits);
    }
    return true;
}
