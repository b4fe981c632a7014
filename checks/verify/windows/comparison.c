/* The accesses are cut into runs of bytes, and runs that overlap form a cluster. A cluster is free
 * of races if it only reads, is a single write, or accumulates with one operation on one type. */
#include "checks/verify/windows/comparison.h"

#include "checks/verify/arithmetic/expectation.h"
#include "checks/verify/checksum.h"
#include "checks/verify/library_fault.h"
#include "checks/verify/windows/access_log.h"
#include "report/rank.h"
#include "state/datatype/signature.h"
#include "state/datatype/transport.h"
#include "state/lifecycle.h"
#include "state/memory/mappings.h"
#include "state/pending/pending_buffer.h"
#include "state/transport/stack_dictionary.h"

#include <fenv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { PIECE_LIMIT = 1 << 18, MAX_LISTED_OPERANDS = 16 };

struct target_access {
    const struct log_entry *entry;
    const struct chunk *stack, *operands;
    struct region region; /* in this rank's memory */
    bool is_raced;
};

/* One run of an access; for an accumulate, a whole number of elements. */
struct piece {
    char *low, *high;
    struct target_access *access;
    int64_t packed_offset;
};

struct comparison {
    struct window_sync *sync;
    const struct byte_buffer *before;
    VECTOR(struct target_access) accesses;
    VECTOR(struct piece) pieces;
    struct target_access *current;
};

static bool is_in_window(const struct window *window, uintptr_t low, uintptr_t high)
{
    uintptr_t base = (uintptr_t)window->base;
    if (window->flavor == MPI_WIN_FLAVOR_ALLOCATE || window->flavor == MPI_WIN_FLAVOR_SHARED)
        return base <= low && high <= base + (uintptr_t)window->bytes;
    for (const struct pending_buffer *pending_buffer = window->pending_buffers; pending_buffer;
         pending_buffer = pending_buffer->next)
        if (pending_buffer->low <= low && high <= pending_buffer->high)
            return !pending_buffer->is_gone;
    return false;
}

bool window_is_readable(const struct window *window, struct region region)
{
    uintptr_t low, high;
    if (!region_span(region, &low, &high) || !is_in_window(window, low, high))
        return false;
    /* Asked at each use, since the program may protect its window between epochs. */
    bool is_readable = mappings_are_readable(low, high);
    if (!is_readable)
        verify_note_unreadable();
    return is_readable;
}

static bool add_piece(const struct run *run, void *context)
{
    struct comparison *comparison = context;
    struct piece piece = {run->address, run->address + run->bytes, comparison->current,
                          run->packed_offset};
    return VECTOR_PUSH(&comparison->pieces, piece) && comparison->pieces.count < PIECE_LIMIT;
}

static bool read_entries(struct comparison *comparison, const struct byte_buffer *entries)
{
    const struct window *window = comparison->sync->window;
    bool is_dynamic = window->flavor == MPI_WIN_FLAVOR_DYNAMIC;
    CHUNK_EACH (chunk, entries->bytes, entries->size) {
        const struct log_entry *entry = (const void *)chunk->bytes;
        const struct chunk *type = entry_part(chunk, PART_TYPE);
        uintptr_t offset = (uintptr_t)entry->displacement *
                           (is_dynamic ? 1 : (uintptr_t)window->displacement_unit);
        struct target_access access = {
            .entry = entry,
            .stack = entry_part(chunk, PART_STACK),
            .operands = entry_part(chunk, PART_OPERANDS),
            .region = {(char *)((is_dynamic ? 0 : (uintptr_t)window->base) + offset), entry->count,
                       datatype_import(type->bytes, type->size)}};
        PEERS_INSIST(VECTOR_PUSH(&comparison->accesses, access));
        if (!access.region.type || (entry->bytes > 0 && !window_is_readable(window, access.region)))
            return false;
    }
    VECTOR_EACH (access, &comparison->accesses) {
        comparison->current = access;
        if (!region_walk(access->region, access->entry->bytes, add_piece, comparison)) {
            rank_note_limit(RULES(RULE_WRONG_RESULT),
                            "verification of epochs with very many accesses",
                            "it would take too much memory");
            return false;
        }
    }
    return true;
}

static COLD struct finding *begin_finding(const struct comparison *comparison,
                                          const struct target_access *access)
{
    struct call *call = &comparison->sync->call;
    struct finding *finding =
        finding_begin(RULE_WRONG_RESULT, call->function->name, call_stack(call));
    if (finding)
        finding_related(finding, "accessed here", access->entry->origin,
                        stack_dictionary_read(access->stack));
    return finding;
}

static int64_t window_offset(const struct comparison *comparison, const char *address)
{
    return (int64_t)((uintptr_t)address - (uintptr_t)comparison->sync->window->base);
}

static COLD void report_transfer(const struct comparison *comparison,
                                 const struct target_access *access)
{
    const struct log_entry *entry = access->entry;
    struct finding *finding = begin_finding(comparison, access);
    if (!finding)
        return;
    const char *name = functions[entry->function].name;
    if (entry->effect == EFFECT_PUT)
        finding_message(finding, "the window does not hold what %s wrote to it", name);
    else
        finding_message(finding, "%s fetched other data than the window holds", name);
    char text[SIGNATURE_TEXT_SIZE];
    finding_detail(finding, "%s at byte %" PRId64 " of rank %d's window, accessed by rank %d",
                   signature_text(access->region.type, entry->count, text),
                   window_offset(comparison, access->region.address), lifecycle.world_rank,
                   entry->origin);
    library_fault_emit(finding, "it stored to that memory, or to the origin's, during the epoch");
}

struct cluster {
    struct piece *first, *end;
};

static const char *operand_at(const struct piece *piece, const char *address)
{
    return piece->access->operands->bytes + piece->packed_offset + (address - piece->low);
}

static COLD void report_accumulate(const struct comparison *comparison, struct cluster covering,
                                   const struct expectation *expectation, const char *address)
{
    const struct log_entry *entry = covering.first->access->entry;
    struct finding *finding = begin_finding(comparison, covering.first->access);
    if (!finding)
        return;
    const struct datatype *type = expectation->type;
    finding_message(finding, "%s gave a wrong %s of %s", functions[entry->function].name,
                    operation_rows[entry->operation].name, type->name);
    char line[1024] = "";
    FILE *out = fmemopen(line, sizeof line - 1, "w");
    if (out) {
        expectation_print_miss(out, expectation, address);
        fputs("; inputs: ", out);
        struct value value =
            value_read(type, comparison->before->bytes + window_offset(comparison, address));
        value_print(out, type, &value);
        fputs(" in the window", out);
        for (const struct piece *piece = covering.first;
             piece < covering.end && piece < covering.first + MAX_LISTED_OPERANDS; piece++) {
            value = value_read(type, operand_at(piece, address));
            fputs(", ", out);
            value_print(out, type, &value);
            fprintf(out, " from rank %d", piece->access->entry->origin);
        }
        fputs(covering.end - covering.first > MAX_LISTED_OPERANDS ? ", ..." : "", out);
        fclose(out);
    }
    finding_detail(finding, "byte %" PRId64 " of rank %d's window: %s",
                   window_offset(comparison, address), lifecycle.world_rank, line);
    library_fault_emit(finding, "it stored to that memory during the epoch");
}

/* Moves the pieces that end at or below `address` out of the front of the range. */
static void drop_passed(struct cluster *covering, const char *address)
{
    for (struct piece *piece = covering->first; piece < covering->end; piece++)
        if (piece->high <= address) {
            struct piece passed = *piece;
            *piece = *covering->first;
            *covering->first++ = passed;
        }
}

static bool compare_accumulates(const struct comparison *comparison, struct cluster cluster,
                                const char *high)
{
    const struct target_access *any = cluster.first->access;
    const struct datatype *type = any->region.type->predefined;
    struct cluster covering = {cluster.first, cluster.first};
    for (const char *address = cluster.first->low; address < high; address += type->size) {
        int64_t offset = window_offset(comparison, address);
        if (offset < 0 || offset + type->size > (int64_t)comparison->before->size)
            break;
        while (covering.end < cluster.end && covering.end->low <= address)
            covering.end++;
        drop_passed(&covering, address);
        struct expectation expectation = expectation_begin(any->entry->operation, type);
        expectation_add(&expectation, comparison->before->bytes + offset);
        bool is_remote = false;
        for (const struct piece *piece = covering.first; piece < covering.end; piece++) {
            expectation_add(&expectation, operand_at(piece, address));
            is_remote |= piece->access->entry->origin != lifecycle.world_rank;
        }
        /* A rank may have stored a first value itself, before its own accumulates. */
        if (is_remote && !expectation_admits(&expectation, address)) {
            report_accumulate(comparison, covering, &expectation, address);
            return false;
        }
    }
    return true;
}

static bool is_uniform(struct cluster cluster, enum effect effect)
{
    const struct target_access *first = cluster.first->access;
    const struct datatype *type = first->region.type->predefined;
    for (const struct piece *piece = cluster.first; piece < cluster.end; piece++) {
        const struct target_access *access = piece->access;
        if (access->entry->effect != effect)
            return false;
        /* A pair with a hole between its halves comes in pieces that are no whole elements. */
        if (effect == EFFECT_ACCUMULATE &&
            (access->entry->operation != first->entry->operation ||
             access->region.type->predefined != type || !type->is_run ||
             (piece->low - cluster.first->low) % type->size != 0 ||
             (piece->high - piece->low) % type->size != 0))
            return false;
    }
    return true;
}

static int compare_pieces(const void *a, const void *b)
{
    const struct piece *left = a, *right = b;
    return (left->low > right->low) - (left->low < right->low);
}

/* Judges the accumulates, and marks the other accesses that cannot be judged. False if one was
 * wrong. */
static bool compare_clusters(struct comparison *comparison)
{
    struct piece *pieces = comparison->pieces.items;
    struct piece *end = pieces + comparison->pieces.count;
    qsort(pieces, (size_t)(end - pieces), sizeof *pieces, compare_pieces);
    for (struct cluster cluster = {pieces, pieces}; cluster.first < end;
         cluster.first = cluster.end) {
        const char *high = cluster.first->high;
        for (cluster.end++; cluster.end < end && cluster.end->low < high; cluster.end++)
            high = MAX(cluster.end->high, high);
        if (is_uniform(cluster, EFFECT_ACCUMULATE)) {
            if (!compare_accumulates(comparison, cluster, high))
                return false;
        } else if (cluster.end - cluster.first > 1 && !is_uniform(cluster, EFFECT_GET)) {
            for (struct piece *piece = cluster.first; piece < cluster.end; piece++)
                piece->access->is_raced = true;
        }
    }
    return true;
}

static void compare_transfers(const struct comparison *comparison)
{
    VECTOR_EACH (access, &comparison->accesses) {
        const struct log_entry *entry = access->entry;
        if ((entry->effect == EFFECT_PUT || entry->effect == EFFECT_GET) && !access->is_raced &&
            checksum_of(access->region, entry->bytes, entry->traits) != entry->checksum) {
            report_transfer(comparison, access);
            return;
        }
    }
}

void window_compare(struct window_sync *sync, const struct byte_buffer *entries,
                    const struct byte_buffer *before)
{
    struct comparison comparison = {.sync = sync, .before = before};
    fenv_t environment;
    feholdexcept(&environment);
    if (read_entries(&comparison, entries) && comparison.pieces.count > 0 &&
        compare_clusters(&comparison))
        compare_transfers(&comparison);
    fesetenv(&environment);
    VECTOR_EACH (access, &comparison.accesses)
        datatype_release(access->region.type);
    VECTOR_FREE(&comparison.accesses);
    VECTOR_FREE(&comparison.pieces);
}
