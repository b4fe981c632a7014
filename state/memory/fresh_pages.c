#include "state/memory/fresh_pages.h"

#include "report/rank.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

enum { GROUP_PAGES = 64, REMEMBERED_GROUPS = 16384 };

#define PAGE_IS_PRESENT_OR_SWAPPED ((uint64_t)3 << 62)

/* Pages known to be touched. A race can only make a fresh page look touched. */
static struct group {
    _Atomic uintptr_t number;
    _Atomic uint64_t touched;
} groups[REMEMBERED_GROUPS];

static atomic_bool is_unavailable;

static unsigned page_bits(void)
{
    static _Atomic unsigned bits;
    if (!bits)
        bits = __builtin_ctz(getpagesize());
    return bits;
}

static bool read_entries(int file, uintptr_t page, uint64_t *entries, size_t bytes)
{
    return pread(file, entries, bytes, (off_t)(page * sizeof *entries)) == (ssize_t)bytes;
}

/* mincore would not do: it cannot tell a fresh page from one that was swapped out. The file is not
 * kept open, since the program may close descriptors that it does not own. */
static uint64_t ask_kernel(uintptr_t group)
{
    uint64_t entries[GROUP_PAGES], own = 0, touched = 0;
    int saved_errno = errno;
    int file = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    bool is_transient = file < 0 && (errno == EMFILE || errno == ENFILE);
    bool is_sound = file >= 0 && read_entries(file, group * GROUP_PAGES, entries, sizeof entries) &&
                    read_entries(file, (uintptr_t)&own >> page_bits(), &own, sizeof own) &&
                    own & PAGE_IS_PRESENT_OR_SWAPPED;
    if (file >= 0)
        close(file);
    if (!is_sound && !is_transient && !atomic_exchange(&is_unavailable, true))
        rank_note_limit(RULES(RULE_UNINIT_PAYLOAD), "uninit-payload in the middle of large blocks",
                        "/proc/self/pagemap cannot be read");
    errno = saved_errno;
    for (unsigned page = 0; page < GROUP_PAGES; page++)
        touched |= (uint64_t)(!is_sound || entries[page] & PAGE_IS_PRESENT_OR_SWAPPED) << page;
    return touched;
}

static bool is_touched(struct page_query *query, uintptr_t page)
{
    uintptr_t number = page / GROUP_PAGES;
    uint64_t bit = (uint64_t)1 << page % GROUP_PAGES;
    struct group *group = &groups[number % REMEMBERED_GROUPS];
    if ((group->number == number && group->touched & bit) || is_unavailable)
        return true;
    if (query->group != number) {
        *query = (struct page_query){number, ask_kernel(number)};
        group->touched = query->touched;
        group->number = number;
    }
    return query->touched & bit;
}

static uintptr_t first_page_that(bool touched, struct page_query *query, uintptr_t low,
                                 uintptr_t high)
{
    unsigned bits = page_bits();
    for (; low < high; low = ((low >> bits) + 1) << bits)
        if (is_touched(query, low >> bits) == touched)
            return low;
    return high;
}

uintptr_t fresh_pages_first(struct page_query *query, uintptr_t low, uintptr_t high)
{
    return first_page_that(false, query, low, high);
}

uintptr_t fresh_pages_end(struct page_query *query, uintptr_t low, uintptr_t high)
{
    return first_page_that(true, query, low, high);
}

void fresh_pages_forget(uintptr_t low, uintptr_t high)
{
    uintptr_t last = (high >> page_bits()) / GROUP_PAGES;
    for (uintptr_t number = (low >> page_bits()) / GROUP_PAGES; number <= last; number++)
        if (groups[number % REMEMBERED_GROUPS].number == number)
            groups[number % REMEMBERED_GROUPS].touched = 0;
}
