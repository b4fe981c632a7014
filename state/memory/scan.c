#include "state/memory/scan.h"

#include "base/arch/processor.h"

enum { CHUNK_BYTES = 512, CHUNK_WORDS = CHUNK_BYTES / sizeof(int32_t), LINE_BYTES = 64 };

typedef int32_t __attribute__((may_alias)) any_word;

/* Paint is close to the largest signed word, so a chunk whose maximum is smaller has none.
 * The compiler makes one vector instruction of that for each load. */
static ALWAYS_INLINE uintptr_t skip_chunks(uintptr_t low, uintptr_t high)
{
    for (; low + CHUNK_BYTES <= high; low += CHUNK_BYTES) {
        const any_word *words = __builtin_assume_aligned((const void *)low, LINE_BYTES);
        int32_t largest = INT32_MIN;
#pragma GCC unroll 16
        for (size_t i = 0; i < CHUNK_WORDS; i++)
            largest = words[i] > largest ? words[i] : largest;
        if (largest >= PAINT_SPARE)
            break;
    }
    return low;
}

static ALWAYS_INLINE bool line_has_paint(struct paint paint, uintptr_t low, size_t bytes)
{
    const any_word *words = (const any_word *)low;
    int32_t found = 0;
    for (size_t i = 0; i < bytes / sizeof *words; i++) {
        uint32_t word = words[i] & ~PAINT_FREE_BITS;
        found |= -(word == paint.words[0]) | -(word == PAINT_SPARE);
    }
    return found;
}

static uintptr_t first_painted_word(struct paint paint, uintptr_t low)
{
    while (!paint_matches(paint, scan_word(low)))
        low += sizeof(uint32_t);
    return low;
}

/* The range is whole words, and longer than half a line. */
static ALWAYS_INLINE uintptr_t scan(struct paint paint, uintptr_t low, uintptr_t high)
{
    if (high - low <= LINE_BYTES)
        return line_has_paint(paint, low, LINE_BYTES / 2) ||
                       line_has_paint(paint, high - LINE_BYTES / 2, LINE_BYTES / 2)
                   ? first_painted_word(paint, low)
                   : 0;
    if (line_has_paint(paint, low, LINE_BYTES))
        return first_painted_word(paint, low);
    uintptr_t at = (low + LINE_BYTES) & -(uintptr_t)LINE_BYTES;
    while ((at = skip_chunks(at, high)) + CHUNK_BYTES <= high) {
        if (line_has_paint(paint, at, CHUNK_BYTES))
            return first_painted_word(paint, at);
        at += CHUNK_BYTES;
    }
    for (; at + LINE_BYTES < high; at += LINE_BYTES)
        if (line_has_paint(paint, at, LINE_BYTES))
            return first_painted_word(paint, at);
    at = high - LINE_BYTES;
    return line_has_paint(paint, at, LINE_BYTES) ? first_painted_word(paint, at) : 0;
}

ARCH_WIDE_VECTORS static uintptr_t scan_wide(struct paint paint, uintptr_t low, uintptr_t high)
{
    return scan(paint, low, high);
}

NOINLINE uintptr_t scan_long_range(struct paint paint, uintptr_t low, uintptr_t high)
{
    high &= ~(uintptr_t)3;
    return arch_has_wide_vectors() ? scan_wide(paint, low, high) : scan(paint, low, high);
}

/* The program has most likely written the end of a buffer last, and the library will read its start
 * first. So in this order both find more of it in the processor's cache. */
NOINLINE bool scan_finds_paint_from_end(struct paint paint, uintptr_t low, uintptr_t high)
{
    enum { PIECE_BYTES = 1 << 16 };
    for (uintptr_t cut; (cut = (high - 1) & -(uintptr_t)PIECE_BYTES) > low; high = cut)
        if (scan_for_paint(paint, cut, high))
            return true;
    return scan_for_paint(paint, low, high);
}

static bool byte_is_paint(struct paint paint, uintptr_t address)
{
    const unsigned char *bytes = (const unsigned char *)paint.words;
    unsigned char byte = *(const unsigned char *)address;
    return byte == bytes[address % 4] || byte == bytes[address % 4 + 4];
}

bool scan_is_all_paint(struct paint paint, uintptr_t low, uintptr_t high)
{
    while (low < high) {
        bool is_word = low % 4 == 0 && low + 4 <= high;
        if (is_word ? !paint_matches(paint, scan_word(low)) : !byte_is_paint(paint, low))
            return false;
        low += is_word ? 4 : 1;
    }
    return true;
}
