#include "base/json.h"

#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

json_t *json_text(const char *bytes)
{
    json_t *text = json_string(bytes);
    char *ascii = text ? NULL : strdup(bytes);
    if (!ascii)
        return text;
    for (char *byte = ascii; *byte; byte++)
        if (*byte & 0x80)
            *byte = '?';
    text = json_string(ascii);
    free(ascii);
    return text;
}

json_t *json_text_format(const char *format, va_list arguments)
{
    char *bytes;
    if (vasprintf(&bytes, format, arguments) < 0)
        return NULL;
    json_t *text = json_text(bytes);
    free(bytes);
    return text;
}

void json_set_text(json_t *object, const char *key, const char *bytes)
{
    if (bytes)
        json_object_set_new(object, key, json_text(bytes));
}

const char *json_get_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

json_int_t json_get_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

void json_append_to(json_t *object, const char *key, json_t *value)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    json_array_append_new(json_object_get(object, key), value);
}

char *json_get_bytes(const json_t *object, const char *key)
{
    char *bytes = strdup(json_get_text(object, key));
    if (!bytes)
        return NULL;
    char *end = bytes;
    for (const unsigned char *from = (void *)bytes; *from; from++) {
        bool is_pair = (*from & 0xfe) == 0xc2;
        *end++ = (char)(is_pair ? from[0] << 6 | (from[1] & 0x3f) : *from);
        from += is_pair;
    }
    *end = '\0';
    return bytes;
}

void json_add_integer(json_t *object, const char *key, json_int_t amount)
{
    json_int_t sum;
    if (__builtin_add_overflow(json_get_integer(object, key), amount, &sum))
        sum = LLONG_MAX;
    json_object_set_new(object, key, json_integer(sum));
}

struct json_hash json_hash(uint64_t hash)
{
    struct json_hash digits;
    snprintf(digits.text, sizeof digits.text, "%016" PRIx64, hash);
    return digits;
}
