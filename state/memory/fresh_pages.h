/* Pages of a heap block or a stack that nothing has touched since the kernel handed them over.
 * Reading one ends that, so ask before scanning. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The kernel's last answer, so that one walk does not ask twice. It starts as zeros. */
struct page_query {
    uintptr_t group;
    uint64_t touched;
};

/* The first byte of [low, high) in a fresh page, or `high`. */
uintptr_t fresh_pages_first(struct page_query *query, uintptr_t low, uintptr_t high);
/* The first byte in a page that is not fresh, or `high`. */
uintptr_t fresh_pages_end(struct page_query *query, uintptr_t low, uintptr_t high);

/* A new block lies here, so what was known of its pages no longer holds. */
void fresh_pages_forget(uintptr_t low, uintptr_t high);
