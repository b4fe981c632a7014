/* The accesses are cut into runs of bytes, and runs that overlap form a cluster. A cluster is free
 * of races if it only reads, is a single write, or accumulates with one operation on one type. */
#include "checks/verify/windows/audit.h"

#include "checks/verify/arithmetic/expectation.h"
#include "checks/verify/blame.h"
#include "checks/verify/checksum.h"
#include "checks/verify/windows/note.h"
#include "report/rank.h"
#include "state/datatype/signature.h"
#include "state/datatype/transport.h"
#include "state/lifecycle.h"
#include "state/memory/mappings.h"
#include "state/pending/pending_buffer.h"
#include "state/rma/routing.h"
#include "symbols/stack_transport.h"

#include <fenv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PIECE_LIMIT = 1 << 18, MAX_LISTED_OPERANDS = 16 };

struct arrival {
    const struct note *note;
    struct region region; /* in this rank's memory */
    bool is_raced;
};

/* One run of an arrival; for an accumulate, a whole number of elements. */
struct piece {
    char *low, *high;
    struct arrival *arrival;
    int64_t packed_offset;
};

struct audit {
    struct window_sync *sync;
    const struct byte_buffer *before;
    struct byte_buffer arrivals, pieces;
    struct arrival *current;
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

/* Asked at each use, since the program may protect its window between epochs. */
static bool is_host_readable(uintptr_t low, uintptr_t high)
{
    struct mapping mapping;
    for (; low < high; low = mapping.high)
        if (mappings_find(low, &mapping) != MAPPING_FOUND || mapping.is_device ||
            !(mapping.protection & PROT_READ))
            return false;
    return true;
}

bool audit_can_read(const struct window *window, struct region region)
{
    uintptr_t low, high;
    if (!region_span(region, &low, &high) || !is_in_window(window, low, high))
        return false;
    bool is_readable = is_host_readable(low, high);
    if (!is_readable)
        blame_note_unreadable();
    return is_readable;
}

static bool add_piece(const struct run *run, void *context)
{
    struct audit *audit = context;
    struct piece piece = {run->address, run->address + run->bytes, audit->current,
                          run->packed_offset};
    byte_buffer_append(&audit->pieces, &piece, sizeof piece);
    return audit->pieces.size < PIECE_LIMIT * sizeof piece;
}

static bool read_notes(struct audit *audit, const struct byte_buffer *bundles)
{
    const struct window *window = audit->sync->window;
    bool is_dynamic = window->flavor == MPI_WIN_FLAVOR_DYNAMIC;
    for (const struct bundle *bundle = NULL; (bundle = bundle_next(bundles, bundle));) {
        const struct note *note = (const void *)(bundle + 1);
        uintptr_t offset =
            (uintptr_t)note->displacement * (is_dynamic ? 1 : (uintptr_t)window->displacement_unit);
        struct arrival arrival = {note,
                                  {(char *)((is_dynamic ? 0 : (uintptr_t)window->base) + offset),
                                   note->count, datatype_import(note_type(note), note->type_size)},
                                  false};
        byte_buffer_append(&audit->arrivals, &arrival, sizeof arrival);
        if (!arrival.region.type || (note->bytes > 0 && !audit_can_read(window, arrival.region)))
            return false;
    }
    BYTE_BUFFER_EACH(struct arrival, arrival, &audit->arrivals)
    {
        audit->current = arrival;
        if (!region_walk(arrival->region, arrival->note->bytes, add_piece, audit)) {
            rank_note_limit(RULES(RULE_WRONG_RESULT),
                            "verification of epochs with very many accesses",
                            "it would take too much memory");
            return false;
        }
    }
    return true;
}

static COLD struct finding *begin_finding(const struct audit *audit, const struct note *note)
{
    struct call *call = &audit->sync->call;
    struct finding *finding =
        finding_begin(RULE_WRONG_RESULT, call->function->name, call_stack(call));
    if (finding)
        finding_related(finding, "accessed here", note->origin,
                        stack_import(note_stack(note), note->stack_size));
    return finding;
}

static int64_t window_offset(const struct audit *audit, const char *address)
{
    return (int64_t)((uintptr_t)address - (uintptr_t)audit->sync->window->base);
}

static COLD void report_transfer(const struct audit *audit, const struct arrival *arrival)
{
    const struct note *note = arrival->note;
    struct finding *finding = begin_finding(audit, note);
    if (!finding)
        return;
    const char *name = functions[note->function].name;
    if (note->effect == EFFECT_PUT)
        finding_message(finding, "the window does not hold what %s wrote to it", name);
    else
        finding_message(finding, "%s fetched other data than the window holds", name);
    char text[SIGNATURE_TEXT_SIZE];
    finding_detail(finding, "%s at byte %" PRId64 " of rank %d's window, accessed by rank %d",
                   signature_text(arrival->region.type, note->count, text),
                   window_offset(audit, arrival->region.address), lifecycle.world_rank,
                   note->origin);
    blame_library(finding, "it stored to that memory, or to the origin's, during the epoch");
}

struct cluster {
    struct piece *first, *end;
};

static const char *operand_at(const struct piece *piece, const char *address)
{
    return note_operands(piece->arrival->note) + piece->packed_offset + (address - piece->low);
}

static COLD void report_accumulate(const struct audit *audit, struct cluster covering,
                                   const struct expectation *expectation, const char *address)
{
    const struct note *note = covering.first->arrival->note;
    struct finding *finding = begin_finding(audit, note);
    if (!finding)
        return;
    const struct datatype *type = expectation->type;
    finding_message(finding, "%s gave a wrong %s of %s", functions[note->function].name,
                    operation_rows[note->operation].name, type->name);
    char line[1024] = "";
    FILE *out = fmemopen(line, sizeof line - 1, "w");
    if (out) {
        expectation_print_miss(out, expectation, address);
        fputs("; inputs: ", out);
        struct value value = value_read(type, audit->before->bytes + window_offset(audit, address));
        value_print(out, type, &value);
        fputs(" in the window", out);
        for (const struct piece *piece = covering.first;
             piece < covering.end && piece < covering.first + MAX_LISTED_OPERANDS; piece++) {
            value = value_read(type, operand_at(piece, address));
            fputs(", ", out);
            value_print(out, type, &value);
            fprintf(out, " from rank %d", piece->arrival->note->origin);
        }
        fputs(covering.end - covering.first > MAX_LISTED_OPERANDS ? ", ..." : "", out);
        fclose(out);
    }
    finding_detail(finding, "byte %" PRId64 " of rank %d's window: %s",
                   window_offset(audit, address), lifecycle.world_rank, line);
    blame_library(finding, "it stored to that memory during the epoch");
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

static bool audit_accumulates(const struct audit *audit, struct cluster cluster, const char *high)
{
    const struct arrival *any = cluster.first->arrival;
    const struct datatype *type = any->region.type->predefined;
    struct cluster covering = {cluster.first, cluster.first};
    for (const char *address = cluster.first->low; address < high; address += type->size) {
        int64_t offset = window_offset(audit, address);
        if (offset < 0 || offset + type->size > (int64_t)audit->before->size)
            break;
        while (covering.end < cluster.end && covering.end->low <= address)
            covering.end++;
        drop_passed(&covering, address);
        struct expectation expectation = expectation_begin(any->note->operation, type);
        expectation_add(&expectation, audit->before->bytes + offset);
        bool is_remote = false;
        for (const struct piece *piece = covering.first; piece < covering.end; piece++) {
            expectation_add(&expectation, operand_at(piece, address));
            is_remote |= piece->arrival->note->origin != lifecycle.world_rank;
        }
        /* A rank may have stored a first value itself, before its own accumulates. */
        if (is_remote && !expectation_admits(&expectation, address)) {
            report_accumulate(audit, covering, &expectation, address);
            return false;
        }
    }
    return true;
}

static bool is_uniform(struct cluster cluster, enum effect effect)
{
    const struct arrival *first = cluster.first->arrival;
    const struct datatype *type = first->region.type->predefined;
    for (const struct piece *piece = cluster.first; piece < cluster.end; piece++) {
        const struct arrival *arrival = piece->arrival;
        if (arrival->note->effect != effect)
            return false;
        /* A pair with a hole between its halves comes in pieces that are no whole elements. */
        if (effect == EFFECT_ACCUMULATE &&
            (arrival->note->operation != first->note->operation ||
             arrival->region.type->predefined != type || !type->is_run ||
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
static bool audit_clusters(struct audit *audit)
{
    struct piece *pieces = (void *)audit->pieces.bytes;
    struct piece *end = pieces + audit->pieces.size / sizeof *pieces;
    qsort(pieces, (size_t)(end - pieces), sizeof *pieces, compare_pieces);
    for (struct cluster cluster = {pieces, pieces}; cluster.first < end;
         cluster.first = cluster.end) {
        const char *high = cluster.first->high;
        for (cluster.end++; cluster.end < end && cluster.end->low < high; cluster.end++)
            high = cluster.end->high > high ? cluster.end->high : high;
        if (is_uniform(cluster, EFFECT_ACCUMULATE)) {
            if (!audit_accumulates(audit, cluster, high))
                return false;
        } else if (cluster.end - cluster.first > 1 && !is_uniform(cluster, EFFECT_GET)) {
            for (struct piece *piece = cluster.first; piece < cluster.end; piece++)
                piece->arrival->is_raced = true;
        }
    }
    return true;
}

static void audit_transfers(const struct audit *audit)
{
    BYTE_BUFFER_EACH(struct arrival, arrival, &audit->arrivals)
    {
        const struct note *note = arrival->note;
        if ((note->effect == EFFECT_PUT || note->effect == EFFECT_GET) && !arrival->is_raced &&
            checksum_of(arrival->region, note->bytes, note->traits) != note->checksum) {
            report_transfer(audit, arrival);
            return;
        }
    }
}

void audit_window(struct window_sync *sync, const struct byte_buffer *bundles,
                  const struct byte_buffer *before)
{
    struct audit audit = {.sync = sync, .before = before};
    fenv_t environment;
    feholdexcept(&environment);
    if (read_notes(&audit, bundles) && audit.pieces.size > 0 && audit_clusters(&audit))
        audit_transfers(&audit);
    fesetenv(&environment);
    BYTE_BUFFER_EACH(struct arrival, arrival, &audit.arrivals)
    datatype_release(arrival->region.type);
    byte_buffer_free(&audit.arrivals);
    byte_buffer_free(&audit.pieces);
}
