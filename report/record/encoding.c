#include "report/record/encoding.h"

#include "base/hashing.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "heads are stored as they are in memory");
_Static_assert(2 + 10 * RECORD_FIELDS + RECORD_TEXT_MAX <= RECORD_BODY_MAX, "any entry fits");
_Static_assert(RECORD_KIND_COUNT <= 16, "a kind has four bits");

uint32_t record_head(enum record_kind kind, const uint8_t *body, size_t size, uint64_t offset)
{
    return kind | size << 4 | (uint32_t)XXH3_64bits_withSeed(body, size, offset << 4 | kind) << 16;
}

static uint8_t *put_number(uint8_t *next, uint64_t number)
{
    for (; number > 0x7f; number >>= 7)
        *next++ = number | 0x80;
    *next++ = number;
    return next;
}

size_t record_encode(const struct record_entry *entry, uint8_t *body)
{
    unsigned present = 0;
    for (unsigned index = 0; index < RECORD_FIELDS; index++)
        present |= (entry->fields[index] != 0) << index;
    uint8_t *next = put_number(body, present);
    for (; present; present &= present - 1) {
        int64_t value = entry->fields[__builtin_ctz(present)];
        next = put_number(next, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
    }
    if (entry->text)
        next = mempcpy(next, entry->text, strnlen(entry->text, RECORD_TEXT_MAX));
    return next - body;
}

uint32_t record_encode_count(uint32_t count)
{
    uint32_t number = count << 1;
    return 1 | ((number & 0x7f) | 0x80) << 8 | ((number >> 7 & 0x7f) | 0x80) << 16 |
           number >> 14 << 24;
}

static bool take_number(const uint8_t **next, const uint8_t *end, uint64_t *number)
{
    *number = 0;
    for (unsigned shift = 0; *next < end && shift < 64; shift += 7) {
        uint8_t byte = *(*next)++;
        *number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

bool record_decode(const uint8_t *body, size_t size, struct record_entry *entry, char *text)
{
    const uint8_t *end = body + size;
    uint64_t present, number;
    memset(entry->fields, 0, sizeof entry->fields);
    if (!take_number(&body, end, &present))
        return false;
    for (; present; present &= present - 1) {
        if (!take_number(&body, end, &number))
            return false;
        if (__builtin_ctzll(present) < RECORD_FIELDS)
            entry->fields[__builtin_ctzll(present)] = (int64_t)(number >> 1 ^ -(number & 1));
    }
    *(char *)mempcpy(text, body, end - body) = '\0';
    entry->text = text;
    return true;
}
