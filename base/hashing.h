/* xxHash and uthash, set up the one way in which we use them. */
#pragma once

#ifndef __clang_analyzer__ /* which misreads xxHash's checks for NULL */
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

/* After an add that ran out of memory, the item's hh.tbl is NULL. */
#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): they name a field and declare a variable */
/* Sets `item` to the one whose `field` equals `wanted`. If the table has none, it gets a zeroed one
 * with that key, and the result is true. `item` is NULL if memory has run out. */
#define HASH_FIND_OR_ADD(table, field, wanted, item)                                               \
    ({                                                                                             \
        __typeof__((item)->field) wanted_ = (wanted);                                              \
        bool is_added_ = false;                                                                    \
        HASH_FIND(hh, table, &wanted_, sizeof(__typeof__(wanted_)), item);                         \
        if (!(item) && ((item) = calloc(1, sizeof *(item)))) {                                     \
            (item)->field = wanted_;                                                               \
            HASH_ADD(hh, table, field, sizeof(__typeof__(wanted_)), item);                         \
            is_added_ = (item)->hh.tbl;                                                            \
            if (!is_added_)                                                                        \
                (item) = (free(item), NULL);                                                       \
        }                                                                                          \
        is_added_;                                                                                 \
    })

/* Empties the table. The body of the loop sees each item just before it is freed. */
#define HASH_FREE_EACH(item, table)                                                                \
    for (__typeof__(table) item = (table), next_ = ({                                              \
                                               HASH_CLEAR(hh, table);                              \
                                               NULL;                                               \
                                           });                                                     \
         item && (next_ = item->hh.next, true); free(item), item = next_)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Folds a string into a running hash. */
static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    return XXH64(text, strlen(text), hash);
}

static inline uint64_t hash_number(uint64_t hash, uint64_t number)
{
    return XXH64(&number, sizeof number, hash);
}
