#include "report/repeats.h"

#include "base/hashing.h"
#include "base/lock.h"
#include "report/log.h"

/* A baseline must know each path of calls to a fault, and the fault may be the user's on one path
 * and a library's on another. So the log has a record for each, up to this many for one cause. */
enum { PATHS_MAX = 64 };

/* One table holds three kinds. A record's counts its occurrences, a cause's counts its records in
 * `paths`, and a key's only points to that of its record. */
struct repeat_counter {
    uint64_t key;
    struct repeat_counter *of_record;
    uint64_t id, count, paths;
    uint64_t logged; /* 0 until the finding itself is in the log */
    UT_hash_handle hh;
};

static struct lock counters_lock;
static struct repeat_counter *counters;

/* With the lock held, which it gives up while it writes. */
static void log_growth(struct repeat_counter *counter)
{
    if (!counter->logged || counter->logged == counter->count)
        return;
    unsigned long long more = counter->count - counter->logged;
    counter->logged = counter->count;
    lock_release(&counters_lock);
    log_write_plain("{\"type\":\"repeat\",\"id\":\"%s\",\"count\":%llu}",
                    json_hash(counter->id).text, more);
    lock_acquire(&counters_lock);
}

/* The log stays within an eighth of the true count: about 150 records for a billion repeats. */
struct repeat_counter *repeats_count(uint64_t key, bool is_exact)
{
    struct repeat_counter *counter;
    lock_acquire(&counters_lock);
    HASH_FIND(hh, counters, &key, sizeof key, counter);
    counter = counter ? counter->of_record : NULL;
    if (counter && ++counter->count > counter->logged + (is_exact ? 0 : counter->logged / 8))
        log_growth(counter);
    lock_release(&counters_lock);
    return counter;
}

static struct repeat_counter *find_or_add(uint64_t key)
{
    struct repeat_counter *counter;
    HASH_FIND_OR_ADD(counters, key, key, counter);
    return counter;
}

void repeats_add_key(uint64_t key, struct repeat_counter *counter)
{
    lock_acquire(&counters_lock);
    struct repeat_counter *of_key = find_or_add(key);
    if (of_key)
        of_key->of_record = counter;
    lock_release(&counters_lock);
}

struct repeat_counter *repeats_add(uint64_t key, uint64_t cause, uint64_t path, bool *is_first)
{
    lock_acquire(&counters_lock);
    struct repeat_counter *of_key = find_or_add(key), *counter = of_key ? find_or_add(cause) : NULL;
    if (counter && counter->paths < PATHS_MAX)
        counter = find_or_add(path);
    *is_first = counter && !counter->count++;
    if (counter) {
        of_key->of_record = counter;
        log_growth(counter);
    }
    lock_release(&counters_lock);
    return counter;
}

bool repeats_add_path(uint64_t cause)
{
    lock_acquire(&counters_lock);
    struct repeat_counter *counter = find_or_add(cause);
    bool is_first = !counter || !counter->paths++;
    lock_release(&counters_lock);
    return is_first;
}

void repeats_start_logging(struct repeat_counter *counter, uint64_t id)
{
    lock_acquire(&counters_lock);
    counter->id = id;
    counter->logged = 1;
    lock_release(&counters_lock);
}

void repeats_log_refusal(struct repeat_counter *counter)
{
    lock_acquire(&counters_lock);
    log_growth(counter);
    uint64_t id = counter->id;
    lock_release(&counters_lock);
    if (id) /* or else another thread is still describing the first occurrence */
        log_write_plain("{\"type\":\"refused\",\"id\":\"%s\"}", json_hash(id).text);
}

void repeats_flush(void)
{
    lock_acquire(&counters_lock);
    for (struct repeat_counter *counter = counters; counter; counter = counter->hh.next)
        log_growth(counter);
    lock_release(&counters_lock);
}

void repeats_forget(void)
{
    counters = NULL;
}
