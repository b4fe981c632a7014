#include "checks/matching/deadlock/statement.h"

struct packed_statement {
    uint64_t epoch;
    uint64_t sizes[SECTION_COUNT];
    char bytes[];
};

void statement_pack(const struct statement *statement, struct byte_buffer *into)
{
    struct packed_statement header = {.epoch = statement->epoch};
    for (int i = 0; i < SECTION_COUNT; i++)
        header.sizes[i] = statement->sections[i].size;
    byte_buffer_append(into, &header, sizeof header);
    for (int i = 0; i < SECTION_COUNT; i++)
        byte_buffer_append(into, statement->sections[i].bytes, statement->sections[i].size);
}

void statement_unpack(struct statement *statement, const void *bytes)
{
    const struct packed_statement *header = bytes;
    const char *rest = header->bytes;
    *statement = (struct statement){.epoch = header->epoch};
    for (int i = 0; i < SECTION_COUNT; i++) {
        byte_buffer_append(&statement->sections[i], rest, header->sizes[i]);
        rest += header->sizes[i];
    }
}

void statement_free(struct statement *statement)
{
    for (int i = 0; i < SECTION_COUNT; i++)
        byte_buffer_free(&statement->sections[i]);
}
