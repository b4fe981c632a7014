#include "base/macros.h"
#include "state/datatype/signature.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char ellipsis[] = "...";

struct text {
    char *characters;
    size_t length;
    bool is_cut;
};

static void append(struct text *text, const char *word)
{
    if (text->is_cut)
        return;
    text->is_cut = text->length + strlen(word) + sizeof ellipsis > SIGNATURE_TEXT_SIZE;
    char *end = stpcpy(text->characters + text->length, text->is_cut ? ellipsis : word);
    text->length = (size_t)(end - text->characters);
}

static void append_items(struct text *text, const struct datatype *type, int64_t count)
{
    int64_t total;
    if (!type->name && type->part_count == 1 &&
        !__builtin_mul_overflow(count, type->parts->count, &total)) {
        append_items(text, type->parts->type, total);
        return;
    }
    if (count != 1) {
        char factor[32];
        snprintf(factor, sizeof factor, "%" PRId64 " x %s", count, type->name ? "" : "(");
        append(text, factor);
    }
    if (type->name) {
        append(text, type->name);
        return;
    }
    for (int64_t i = 0; i < type->part_count && !text->is_cut; i++) {
        append(text, i ? ", " : "");
        append_items(text, type->parts[i].type, type->parts[i].count);
    }
    append(text, count != 1 ? ")" : "");
}

COLD const char *signature_text(const struct datatype *type, int64_t count,
                                char text[static SIGNATURE_TEXT_SIZE])
{
    struct text written = {.characters = text};
    const struct datatype *sequence = datatype_sequence(type);
    if (type->size == 0 || (count == 0 && !type->name))
        append(&written, "no data");
    else
        append_items(&written, sequence ? sequence : type, count);
    datatype_release(sequence);
    return text;
}
