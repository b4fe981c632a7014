#include "interpose/allocator/paint.h"

#include "base/arch/arch.h"
#include "base/arch/processor.h"
#include "base/hash_mix.h"
#include "base/options.h"
#include "interpose/allocator/shadow.h"
#include "report/launcher.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    /* A run of zeros this long is taken for the kernel's, though it is resident: a huge page. */
    FRESH_ZEROS_MIN = 32 << 10,
    /* What is painted of one site's large blocks while MPI uses none of them. */
    SITE_BUDGET_BYTES = 64 << 20,
    CREDIT_PER_BYTE_USED = 16,
    SITE_BITS = 10,
    PAGES_PER_QUERY = 1024,
    ABSENT_STEP = 32,
};

uint64_t paint_pair;
static size_t page_bytes;
static _Atomic size_t site_spending[1 << SITE_BITS];

/* Padding that is sent as bytes holds paint, which must not differ between recorded runs. */
static uint64_t paint_key(void)
{
    const char *settings = getenv("MPIGUARD_OPTIONS");
    char path[PATH_MAX];
    if (options_peek(settings, "record", path, sizeof path))
        return launcher_rank() + 1;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)getpid() << 32 | (uint64_t)now.tv_nsec;
}

struct paint paint_choose(void)
{
    uint32_t seed = hash_mix(paint_key()) >> 32;
    /* Far from the default NaN and from INT_MAX, both of which programs use. */
    uint32_t word = (0x7ff90000 + seed % 0x20000) & ~PAINT_FREE_BITS;
    /* Its first byte is no letter and no small number, which the program might store there. */
    word = (word & ~0x40U) | 0x80;
    struct paint paint = {{word, word | PAINT_SECOND}};
    memcpy(&paint_pair, paint.words, sizeof paint_pair);
    page_bytes = getpagesize();
    arch_examine_processor();
    return paint;
}

/* `size` is at least 64. The last stores overlap the ones before. */
#if ARCH_VECTOR_BYTES == 32
static ALWAYS_INLINE void fill_lines(char *start, size_t size)
{
    typedef uint64_t half_line __attribute__((vector_size(32), aligned(8)));
    half_line pairs = {paint_pair, paint_pair, paint_pair, paint_pair};
    char *last = start + size - 64;
    *(half_line *)start = pairs;
    for (char *at = (char *)((uintptr_t)(start + 32) & ~(uintptr_t)31); at < last; at += 64)
        ((half_line *)at)[0] = ((half_line *)at)[1] = pairs;
    ((half_line *)last)[0] = ((half_line *)last)[1] = pairs;
}
#else /* gcc would store a type that is wider than NEON's registers word by word */
static ALWAYS_INLINE void fill_lines(char *start, size_t size)
{
    typedef uint64_t quarter_line __attribute__((vector_size(16), aligned(8)));
    quarter_line pairs = {paint_pair, paint_pair}, *last = (quarter_line *)(start + size - 64);
    for (quarter_line *at = (quarter_line *)start; at < last; at += 4)
        at[0] = at[1] = at[2] = at[3] = pairs;
    last[0] = last[1] = last[2] = last[3] = pairs;
}
#endif

ARCH_WIDE_VECTORS static void fill_lines_wide(char *start, size_t size)
{
    fill_lines(start, size);
}

static void fill_bytes(char *start, const char *end)
{
    for (char *at = start; at < end; at++)
        *at = ((const char *)&paint_pair)[(uintptr_t)at % 8];
}

void paint_range(char *start, size_t size)
{
    if (UNLIKELY(((uintptr_t)start | size) % 8)) {
        size_t head = MIN(-(uintptr_t)start % 8, size);
        size_t body = (size - head) & ~(size_t)7;
        fill_bytes(start, start + head);
        fill_bytes(start + head + body, start + size);
        start += head;
        size = body;
    }
    if (size < 64)
        for (size_t offset = 0; offset < size; offset += 8)
            memcpy(start + offset, &paint_pair, 8);
    else if (arch_has_wide_vectors())
        fill_lines_wide(start, size);
    else
        fill_lines(start, size);
}

static _Atomic size_t *spending_of(heap_site site)
{
    return &site_spending[hash_slot(site, SITE_BITS)];
}

void paint_credit_site(heap_site site, size_t bytes)
{
    size_t spent = PEEK(*spending_of(site));
    if (spent)
        POKE(*spending_of(site),
             bytes < spent / CREDIT_PER_BYTE_USED ? spent - bytes * CREDIT_PER_BYTE_USED : 0);
}

static char *page_of(const char *address)
{
    return (char *)((uintptr_t)address & -page_bytes);
}

/* Not by memcmp, which a sanitizer would take for the program's own read. */
static bool is_zero(const char *start, const char *end)
{
    typedef uint64_t __attribute__((may_alias, aligned(1))) any_pair;
    for (; start + sizeof(any_pair) <= end; start += sizeof(any_pair))
        if (*(const any_pair *)start)
            return false;
    for (; start < end; start++)
        if (*start)
            return false;
    return true;
}

/* Unlike a read, this leaves an untouched page untouched. */
static bool ask_residency(char *page, size_t pages, unsigned char *is_resident)
{
    int saved_errno = errno;
    bool is_known = syscall(SYS_mincore, page, pages * page_bytes, is_resident) == 0;
    errno = saved_errno;
    return is_known;
}

/* Asks about as many of the range's last pages as one query takes, and returns their number. */
static size_t ask_last_pages(const char *start, const char *end,
                             unsigned char is_resident[static PAGES_PER_QUERY])
{
    size_t pages = MIN((page_of(end - 1) - page_of(start)) / page_bytes + 1, PAGES_PER_QUERY);
    if (!ask_residency(page_of(end - 1) - (pages - 1) * page_bytes, pages, is_resident))
        memset(is_resident, 0, pages);
    return pages;
}

bool paint_finds_absent_page(const char *start, const char *end)
{
    unsigned char is_resident[PAGES_PER_QUERY];
    while (end > start) {
        size_t pages = ask_last_pages(start, end, is_resident);
        if (memchr(is_resident, 0, pages))
            return true;
        end = page_of(end - 1) - (pages - 1) * page_bytes;
    }
    return false;
}

/* A walk over a block, from its end to its start, since a heap grows at its end. */
struct walk {
    char *end;
    bool has_absent_page, has_used_page;
    size_t bytes_read;
};

/* [low, high) is the part of the block that lies in one page. */
static void walk_page(struct walk *walk, char *low, char *high, bool is_resident)
{
    walk->has_absent_page |= !is_resident;
    if (!is_resident)
        return;
    walk->bytes_read += high - low;
    if (walk->has_used_page) {
        paint_range(low, high - low);
    } else if (!is_zero(low, high)) {
        walk->has_used_page = true;
        /* Else the kernel's zeros start in this page, perhaps after one word of the allocator's. */
        if (!walk->has_absent_page && walk->end - high < FRESH_ZEROS_MIN)
            paint_range(low, walk->end - low);
    }
}

static bool are_absent(const unsigned char is_resident[static ABSENT_STEP])
{
    return is_zero((const char *)is_resident, (const char *)is_resident + ABSENT_STEP);
}

static void walk_pages(struct walk *walk, char *start)
{
    unsigned char is_resident[PAGES_PER_QUERY];
    for (char *high = walk->end; high > start;) {
        for (size_t page = ask_last_pages(start, high, is_resident); page--;) {
            /* Most of a very large block may be absent. */
            for (; page >= ABSENT_STEP && are_absent(is_resident + page + 1 - ABSENT_STEP);
                 page -= ABSENT_STEP) {
                walk->has_absent_page = true;
                high = page_of(high - 1) - (ABSENT_STEP - 1) * page_bytes;
            }
            char *low = page_of(high - 1) > start ? page_of(high - 1) : start;
            walk_page(walk, low, high, is_resident[page] & 1);
            high = low;
        }
    }
    if (!walk->has_used_page && !walk->has_absent_page && walk->end - start < FRESH_ZEROS_MIN)
        paint_range(start, walk->end - start);
}

/* Spares the system call for most recycled blocks. It reads no page that is wholly the block's. */
static bool ends_in_old_data(const char *end)
{
    const char *last_line = end - 64 > page_of(end) ? end - 64 : page_of(end);
    return !is_zero(last_line, end);
}

/* With large pages, a block of many kilobytes may share each of its pages with the allocator's
 * headers. It keeps the zeros that it would keep with small pages. */
static bool ends_in_small_page_of_zeros(const char *start, const char *end)
{
    const char *high = (const char *)((uintptr_t)end & -(uintptr_t)PAGE_BYTES_MIN);
    return high - start >= PAGE_BYTES_MIN && is_zero(high - PAGE_BYTES_MIN, high);
}

void paint_block(struct block *block, size_t from, size_t to)
{
    block->unwritten_from = MIN(from, to);
    if (from >= to)
        return;
    char *start = (char *)block->start + from, *end = (char *)block->start + to;
    char *first_page = page_of(start + page_bytes - 1);
    bool is_large = end - start >= PAINT_BUDGETED_MIN;
    bool has_whole_page = first_page < page_of(end);
    if (!has_whole_page && ends_in_small_page_of_zeros(start, end))
        return;
    if (!has_whole_page || (!is_large && ends_in_old_data(end))) {
        paint_range(start, end - start);
        return;
    }
    size_t spent = is_large ? PEEK(*spending_of(block->allocated_at)) : 0;
    size_t limit = spent < SITE_BUDGET_BYTES ? SITE_BUDGET_BYTES : 2 * page_bytes;
    struct walk walk = {.end = to - from > limit ? first_page + limit - page_bytes : end};
    if (spent < SITE_BUDGET_BYTES || ends_in_old_data(end))
        walk_pages(&walk, start);
    if (is_large && spent < SITE_BUDGET_BYTES)
        POKE(*spending_of(block->allocated_at), spent + walk.bytes_read);
    block->has_fresh_pages = walk.has_absent_page || walk.end < end;
}

NOINLINE void paint_used_stack(size_t bytes)
{
    char *frame = __builtin_frame_address(0);
    char *high = frame - PAINT_STACK_NEAR_BYTES / 2;
    unsigned char is_resident;
    while (high > frame - bytes && ask_residency(page_of(high - 1), 1, &is_resident)) {
        char *low = page_of(high - 1);
        if (is_resident & 1 && !is_zero(low, high))
            paint_range(low, high - low);
        high = low;
    }
}
