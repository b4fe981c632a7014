/* Short forms for jansson. A finding is a JSON value from the moment that it is made. */
#pragma once

#include <jansson.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

/* A string from any bytes: if they are not UTF-8, those outside ASCII become '?'. */
json_t *json_text(const char *bytes);
json_t *json_text_format(const char *format, va_list arguments);
/* Does nothing if `bytes` is NULL. */
void json_set_text(json_t *object, const char *key, const char *bytes);

/* "" or 0 if the member is missing or of another type. */
const char *json_get_text(const json_t *object, const char *key);
json_int_t json_get_integer(const json_t *object, const char *key);

/* Adds to the integer under `key`, which is made if need be, and stops at its largest value. */
void json_add_integer(json_t *object, const char *key, json_int_t amount);

/* A new string with a byte for each character of the member, which are all below U+0100. */
char *json_get_bytes(const json_t *object, const char *key);

/* Appends to the array under `key`, which is made if need be. Takes the reference to `value`. */
void json_append_to(json_t *object, const char *key, json_t *value);

/* A hash as 16 hexadecimal digits, for use as an id or as the key of a member. */
struct json_hash {
    char text[17];
} json_hash(uint64_t hash);

/* Visits the elements of an array, which may be NULL. */
#define JSON_EACH(element, array)                                                                  \
    for (json_t *element##_array = (json_t *)(array), *(element) = NULL; element##_array;          \
         element##_array = NULL)                                                                   \
        for (size_t element##_index = 0;                                                           \
             ((element) = json_array_get(element##_array, element##_index)); element##_index++)
