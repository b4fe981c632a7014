/* The form is a list of variable-length numbers:
 *
 *     for each derived type, subtypes first:  part count + 1, lower bound, extent, its parts
 *     0, and the number of the whole type
 *
 * A part is its type's number, displacement, count and stride. Predefined types have the numbers
 * below PREDEFINED_LIMIT, and derived ones follow in order. */
#include "state/datatype/transport.h"

#include "state/datatype/builder.h"
#include "state/datatype/predefined.h"
#include "state/datatype/signature.h"
#include "state/datatype/type_table.h"

enum { DIGIT_BITS = 7, MORE_DIGITS = 1 << DIGIT_BITS };

struct writer {
    uint8_t *bytes;
    size_t size, capacity;
    struct type_table numbers;
    int64_t next_number;
};

static void write_unsigned(struct writer *writer, uint64_t value)
{
    do {
        uint8_t digit = value % MORE_DIGITS;
        value /= MORE_DIGITS;
        if (writer->size < writer->capacity)
            writer->bytes[writer->size] = digit | (value ? MORE_DIGITS : 0);
        writer->size++;
    } while (value);
}

static void write_signed(struct writer *writer, int64_t value)
{
    write_unsigned(writer, value < 0 ? ~((uint64_t)value << 1) : (uint64_t)value << 1);
}

/* Writes the type unless that was done before, and returns its number; -1 if memory ran out. */
static int64_t write_type(struct writer *writer, const struct datatype *type)
{
    if (type->name)
        return (int64_t)type->serial;
    const struct type_entry *entry = type_table_find(&writer->numbers, (uintptr_t)type);
    if (entry)
        return entry->number;
    for (int64_t i = 0; i < type->part_count; i++)
        if (write_type(writer, type->parts[i].type) < 0)
            return -1;
    write_unsigned(writer, (uint64_t)type->part_count + 1);
    write_signed(writer, type->lower_bound);
    write_signed(writer, type->extent);
    for (int64_t i = 0; i < type->part_count; i++) {
        const struct datatype_part *part = &type->parts[i];
        write_unsigned(writer, (uint64_t)write_type(writer, part->type));
        write_signed(writer, part->displacement);
        write_signed(writer, part->count);
        write_signed(writer, part->stride);
    }
    entry = type_table_add(&writer->numbers, (uintptr_t)type, NULL, writer->next_number++);
    return entry ? entry->number : -1;
}

size_t datatype_export(const struct datatype *type, void *bytes, size_t capacity)
{
    struct writer writer = {.bytes = bytes, .capacity = capacity, .next_number = PREDEFINED_LIMIT};
    int64_t number = write_type(&writer, type);
    write_unsigned(&writer, 0);
    write_unsigned(&writer, (uint64_t)number);
    type_table_clear(&writer.numbers);
    return number < 0 ? 0 : writer.size;
}

size_t datatype_export_signature(const struct datatype *type, void *bytes, size_t capacity)
{
    const struct datatype *sequence = datatype_sequence(type);
    size_t size = sequence ? datatype_export(sequence, bytes, capacity) : 0;
    datatype_release(sequence);
    return size;
}

struct reader {
    const uint8_t *next, *end;
    bool has_failed;
    struct type_table types;
};

static uint64_t read_unsigned(struct reader *reader)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && reader->next < reader->end; shift += DIGIT_BITS) {
        uint8_t digit = *reader->next++;
        value |= (uint64_t)(digit % MORE_DIGITS) << shift;
        if (digit < MORE_DIGITS)
            return value;
    }
    reader->has_failed = true;
    return 0;
}

static int64_t read_signed(struct reader *reader)
{
    uint64_t value = read_unsigned(reader);
    return (int64_t)(value & 1 ? ~(value >> 1) : value >> 1);
}

static const struct datatype *read_reference(struct reader *reader)
{
    uint64_t number = read_unsigned(reader);
    if (reader->has_failed)
        return NULL;
    if (number < PREDEFINED_LIMIT)
        return predefined_of_number((unsigned)number);
    const struct type_entry *entry = type_table_find(&reader->types, number);
    return entry ? entry->type : NULL;
}

static const struct datatype *read_type(struct reader *reader, uint64_t part_count)
{
    int64_t lower_bound = read_signed(reader);
    int64_t extent = read_signed(reader);
    struct builder builder = {0};
    for (uint64_t i = 0; i < part_count && !builder.has_failed; i++) {
        const struct datatype *item = read_reference(reader);
        int64_t displacement = read_signed(reader);
        int64_t count = read_signed(reader);
        builder_add(&builder, displacement, count, read_signed(reader), item);
    }
    return builder_finish(&builder, lower_bound, extent);
}

const struct datatype *datatype_import(const void *bytes, size_t size)
{
    struct reader reader = {.next = bytes, .end = (const uint8_t *)bytes + size};
    uintptr_t number = PREDEFINED_LIMIT;
    for (uint64_t head; !reader.has_failed && (head = read_unsigned(&reader)) != 0; number++) {
        const struct datatype *type = read_type(&reader, head - 1);
        reader.has_failed |= !type || !type_table_add(&reader.types, number, type, 0);
    }
    const struct datatype *type = read_reference(&reader);
    datatype_retain(type);
    type_table_clear(&reader.types);
    return type;
}
