/* Real data can equal a word of paint by chance. Both words side by side are proof. One alone is
 * accepted only if the rest of the payload holds nothing like it, or holds it again and again, and
 * the call site has not had many tries: for uniformly random integers, that is wrong for about one
 * site in a million. */
#include "checks/memory/evidence.h"

#include "state/memory/mappings.h"
#include "state/memory/receives.h"
#include "state/memory/scan.h"

#include <sys/param.h>
#include <unistd.h>

enum {
    WORD = sizeof(uint32_t),
    INTEGER_TRIES = 512,
    REAL_TRIES = 16384,
    FEW_TRIES = 4,
    DENSE_SHARE = 64
};

struct search {
    struct evidence *evidence;
    struct paint paint;
    struct position lone; /* the first lone word */
    bool is_lone_real;
    bool is_at_word; /* the evidence is a word of paint, and not a fresh page */
    bool has_fresh_page;
    bool is_lone_certain;     /* nothing in the payload looks like paint by chance */
    int64_t words, own_words; /* in the payload, and those that are the allocator's paint */
    bool has_lookalike;
    unwritten_visitor *visit;
    void *context;
};

static bool batch_has_no_paint(const struct batch *runs, void *context)
{
    (void)context;
    struct batch batch = *runs;
    struct paint paint = heap->paint;
    for (int64_t i = 0; i < batch.count; i++) {
        uintptr_t low = batch_address(&batch, i);
        if (UNLIKELY(scan_for_paint(paint, low, low + batch_bytes(&batch, i))))
            return false;
    }
    return true;
}

static bool batch_has_no_fresh_page(const struct batch *batch, void *pages)
{
    uintptr_t touched_page = UINTPTR_MAX;
    for (int64_t i = 0; i < batch->count; i++) {
        uintptr_t low = batch_address(batch, i), high = low + batch_bytes(batch, i);
        if (low / PAGE_BYTES_MIN == touched_page && (high - 1) / PAGE_BYTES_MIN == touched_page)
            continue;
        if (fresh_pages_first(pages, low, high) < high)
            return false;
        touched_page = (high - 1) / PAGE_BYTES_MIN;
    }
    return true;
}

static bool has_no_fresh_page(struct evidence *evidence, struct region region)
{
    /* An index list may have many runs in each page. */
    uintptr_t low, high;
    if (region.type->runs && region_span(region, &low, &high) &&
        (high - low) / PAGE_BYTES_MIN < (uintptr_t)region.type->part_count &&
        fresh_pages_first(&evidence->pages, low, high) == high)
        return true;
    return region_walk_batches(region, 0, WALK_EVERYTHING, batch_has_no_fresh_page,
                               &evidence->pages);
}

static bool is_clean(struct evidence *evidence)
{
    for (int index = 0, count = buffer_region_count(evidence->buffer); index < count; index++) {
        struct region region = buffer_region(evidence->buffer, index);
        if (region.count > 0 &&
            ((evidence->has_fresh_pages && !has_no_fresh_page(evidence, region)) ||
             !region_walk_batches(region, 0, WALK_EVERYTHING, batch_has_no_paint, NULL)))
            return false;
    }
    return true;
}

bool evidence_has_paint(const struct buffer *buffer)
{
    return !is_clean(&(struct evidence){.buffer = buffer});
}

static uintptr_t page_bytes(void)
{
    return getpagesize();
}

/* A page of a file, or a shared one, may be out of memory though it was written. */
static bool is_private_memory(uintptr_t address)
{
    struct mapping mapping;
    return mappings_find(address, &mapping) == MAPPING_FOUND && mapping.is_anonymous;
}

static uintptr_t first_fresh_byte(struct evidence *evidence, uintptr_t low, uintptr_t high)
{
    uintptr_t fresh =
        evidence->has_fresh_pages ? fresh_pages_first(&evidence->pages, low, high) : high;
    struct block block;
    if (fresh < high && heap->find(fresh, &block) && fresh < block.start + block.unwritten_from) {
        uintptr_t page = roundup(block.start + block.unwritten_from, page_bytes());
        fresh = fresh_pages_first(&evidence->pages, page, high);
    }
    if (fresh < high && !is_private_memory(fresh))
        evidence->has_fresh_pages = false;
    return evidence->has_fresh_pages ? fresh : high;
}

static bool is_zero_or_paint(struct paint paint, uintptr_t low, uintptr_t high)
{
    for (; low < high; low++)
        if (*(const char *)low && !scan_is_all_paint(paint, low, low + 1))
            return false;
    return true;
}

/* The page before an untouched one was mapped for the allocator's header, or for the last elements
 * that were written. So the unwritten part most likely starts where the zeros do. */
static uintptr_t start_of_unwritten(const struct run *run, uintptr_t fresh)
{
    struct block block;
    uintptr_t low = (uintptr_t)run->address, start = fresh;
    if (heap->find(fresh, &block) && block.start + block.unwritten_from > low)
        low = block.start + block.unwritten_from;
    size_t size = run->basic->size;
    start -= (start - (uintptr_t)run->address) % size;
    while (start >= low + size && is_zero_or_paint(heap->paint, start - size, start)) {
        start -= size;
        if (fresh - start > page_bytes())
            return fresh; /* the program writes zeros itself */
    }
    return start;
}

static bool is_pair(struct paint paint, uintptr_t address)
{
    uint32_t first = scan_word(address), second = scan_word(address + WORD);
    return (first ^ second) == PAINT_SECOND && paint_matches(paint, first);
}

enum weight { WEIGHT_NONE, WEIGHT_LONE, WEIGHT_PROOF };

/* The low half of a double is as good as random, and the top of a long double is padding. */
static enum weight weight_of(const struct search *search, const struct run *run, uintptr_t word)
{
    uintptr_t low = (uintptr_t)run->address, high = low + run->bytes;
    size_t size = scalar_size(run->basic), offset = (word - low) % size;
    if (!receives_allow_word(scan_word(word)))
        return WEIGHT_NONE;
    if (scalar_is_real(run->basic) && size > WORD) {
        if (offset == 0 && is_pair(search->paint, word))
            return WEIGHT_PROOF;
        return size == sizeof(double) && offset == WORD ? WEIGHT_LONE : WEIGHT_NONE;
    }
    if (size >= WORD && offset % WORD)
        return WEIGHT_NONE;
    return word + 2 * (size_t)WORD <= high && is_pair(search->paint, word) ? WEIGHT_PROOF
                                                                           : WEIGHT_LONE;
}

static bool seek_proof(const struct run *run, void *context)
{
    struct search *search = context;
    uintptr_t low = (uintptr_t)run->address, high = low + run->bytes;
    uintptr_t fresh = first_fresh_byte(search->evidence, low, high);
    for (uintptr_t word; (word = scan_for_paint(search->paint, low, fresh)); low = word + WORD) {
        enum weight weight = weight_of(search, run, word);
        if (weight == WEIGHT_NONE || (weight == WEIGHT_LONE && search->lone.is_found))
            continue;
        search->is_at_word = true;
        if (weight == WEIGHT_PROOF) {
            search->evidence->first = position_of(search->evidence, run, word);
            return false;
        }
        search->lone = position_of(search->evidence, run, word);
        search->is_lone_real = scalar_is_real(run->basic);
    }
    if (fresh < high) {
        search->evidence->first =
            position_of(search->evidence, run, start_of_unwritten(run, fresh));
        search->evidence->is_in_fresh_page = !search->lone.is_found;
    }
    return fresh == high;
}

/* A lookalike is a word in the range that paint is chosen from. A quarter of all random integers
 * are, but hardly any number that a program computes with. */
static bool count_lookalikes(const struct run *run, void *context)
{
    struct search *search = context;
    bool is_real = scalar_is_real(run->basic);
    size_t step = is_real && scalar_size(run->basic) > WORD ? scalar_size(run->basic) : WORD;
    uintptr_t low = (uintptr_t)run->address;
    uintptr_t high = first_fresh_byte(search->evidence, low, low + run->bytes);
    for (uintptr_t word = (low + step - 1) & ~(uintptr_t)(WORD - 1); word + WORD <= high;
         word += step) {
        uint32_t value = scan_word(word);
        search->words++;
        search->own_words += (value & ~PAINT_SECOND) == search->paint.words[0];
        search->has_lookalike |= (is_real ? value >> 24 == 0x7f : value >> 30 == 1) &&
                                 !paint_matches(search->paint, value);
    }
    return true;
}

/* A member that is missing from each struct recurs too often for chance. */
static bool lone_words_are_certain(struct search *search)
{
    evidence_walk(search->evidence, count_lookalikes, search);
    return !search->has_lookalike ||
           (search->own_words * DENSE_SHARE >= search->words &&
            (search->own_words > 1 || search->evidence->earlier_scans < FEW_TRIES));
}

static bool is_all_unwritten(const struct run *run, void *context)
{
    struct search *search = context;
    struct evidence *evidence = search->evidence;
    uintptr_t low = (uintptr_t)run->address, high = low + run->bytes;
    while (low < high) {
        uintptr_t fresh = first_fresh_byte(evidence, low, high);
        /* The pages at both ends of untouched ones are shared with other data. */
        bool is_edge = fresh - low <= page_bytes() &&
                       (fresh < high ? low == (uintptr_t)run->address : search->has_fresh_page);
        if (!(is_edge ? is_zero_or_paint : scan_is_all_paint)(search->paint, low, fresh))
            return false;
        search->has_fresh_page |= fresh < high;
        low = fresh < high ? fresh_pages_end(&evidence->pages, fresh, high) : high;
    }
    return true;
}

void evidence_from_paint(struct evidence *evidence)
{
    if (is_clean(evidence))
        return;
    struct search search = {.evidence = evidence, .paint = heap->paint};
    evidence_walk(evidence, seek_proof, &search);
    if (!evidence->first.is_found &&
        (!search.lone.is_found ||
         evidence->earlier_scans > (search.is_lone_real ? REAL_TRIES : INTEGER_TRIES) ||
         !lone_words_are_certain(&search)))
        return;
    if (search.lone.is_found)
        evidence->first = search.lone;
    if (search.is_at_word)
        evidence->word = scan_word(evidence->first.address);
    evidence->is_whole = evidence_walk(evidence, is_all_unwritten, &search);
}

/* Visits the paint in [low, high) of the run. It reads the whole of a word that the range only ends
 * in, and visits the range's part of it. */
static void visit_paint(struct search *search, const struct run *run, uintptr_t low, uintptr_t high)
{
    uintptr_t end = roundup(high, WORD);
    for (uintptr_t at = low & -(uintptr_t)WORD, word;
         (word = scan_for_paint(search->paint, at, end));) {
        for (at = word; at + WORD < end && is_pair(search->paint, at);)
            at += WORD;
        bool is_paint = at > word || (search->is_lone_certain && word >= low &&
                                      weight_of(search, run, word) != WEIGHT_NONE);
        at += WORD;
        if (is_paint)
            search->visit(run, MAX(word, low), MIN(at, high), search->context);
    }
}

/* The page after untouched ones was mapped for the allocator, or for other data. */
static uintptr_t end_of_unwritten(const struct run *run, uintptr_t touched)
{
    uintptr_t high = (uintptr_t)run->address + run->bytes;
    return high - touched <= page_bytes() && is_zero_or_paint(heap->paint, touched, high) ? high
                                                                                          : touched;
}

static bool visit_unwritten(const struct run *run, void *context)
{
    struct search *search = context;
    uintptr_t low = (uintptr_t)run->address, high = low + run->bytes;
    while (low < high) {
        uintptr_t fresh = first_fresh_byte(search->evidence, low, high);
        uintptr_t start = fresh < high ? MAX(start_of_unwritten(run, fresh), low) : high;
        if (low < start)
            visit_paint(search, run, low, start);
        if (fresh == high)
            break;
        low = end_of_unwritten(run, fresh_pages_end(&search->evidence->pages, fresh, high));
        search->visit(run, start, low, search->context);
    }
    return true;
}

void evidence_visit_unwritten(struct evidence *evidence, unwritten_visitor *visit, void *context)
{
    struct search search = {evidence, heap->paint, .visit = visit, .context = context};
    search.is_lone_certain = lone_words_are_certain(&search);
    evidence_walk(evidence, visit_unwritten, &search);
}

void evidence_visit_paint(const struct buffer *buffer, unwritten_visitor *visit, void *context)
{
    evidence_visit_unwritten(&(struct evidence){.buffer = buffer}, visit, context);
}
