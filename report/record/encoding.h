/* The bytes of a record, for its writer and its reader alone. */
#pragma once

#include "report/record/entry.h"

/* A file starts with this, its version in one digit, and a newline. */
#define RECORD_MAGIC "mpiguard record "
enum { RECORD_PREAMBLE_BYTES = sizeof RECORD_MAGIC + 1 };

/* An entry is a head and a body. The head is stored last, and is 0 until then. */
enum { RECORD_HEAD_BYTES = 4, RECORD_BODY_MAX = 4095 };
enum { RECORD_ENTRY_MAX = RECORD_HEAD_BYTES + RECORD_BODY_MAX };

/* The head's checksum covers the entry's offset in the file too. */
uint32_t record_head(enum record_kind kind, const uint8_t *body, size_t size, uint64_t offset);

static inline enum record_kind record_head_kind(uint32_t head)
{
    return head & 15;
}

static inline size_t record_head_size(uint32_t head)
{
    return head >> 4 & RECORD_BODY_MAX;
}

/* Returns the size of the body. */
size_t record_encode(const struct record_entry *entry, uint8_t *body);

/* A body of 4 bytes whose first field is `count`, so that one store can change the whole entry. */
enum { RECORD_COUNT_MAX = (1 << 20) - 1 };
uint32_t record_encode_count(uint32_t count);

/* Fills the fields, and `text`, which has room for any body. False if the body is malformed. */
bool record_decode(const uint8_t *body, size_t size, struct record_entry *entry, char *text);
