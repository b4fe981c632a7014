#include "state/transport/part_series.h"

#include "base/hash_mix.h"
#include "state/lifecycle.h"
#include "state/transport/peer.h"

/* The first words of a value name its series. */
enum { WORD = sizeof(uint64_t), NAME_WORDS = 6, VALUE_WORDS_MAX = 22, SERIES_COUNT = 8 };

typedef uint64_t word_pair __attribute__((vector_size(2 * WORD), aligned(WORD), may_alias));

struct words {
    uint64_t counter, mark, value[VALUE_WORDS_MAX];
};

struct series {
    size_t size;         /* of each value, in bytes; 0 if it is not in use */
    struct series *next; /* the one that followed it last time */
    struct words latest, strides;
};

/* What has gone one way between two ranks. */
struct traffic {
    struct series *latest;
    unsigned next_victim;
    uint32_t names[SERIES_COUNT]; /* hashes; two series that share one are only predicted worse */
    struct series series[SERIES_COUNT];
};

static struct partner {
    struct traffic *sent, *received; /* NULL at first */
} * partners;

/* The key of a collective is hash_pair(its group, its number). Undoing the last steps of that hash
 * leaves a counter. These two are each other's inverse for any key. */
static inline uint64_t counter_of(uint64_t key)
{
    key = (key ^ key >> 32) * UINT64_C(0xcfee444d8b59a89b);
    return key ^ key >> 32;
}

static inline uint64_t key_of(uint64_t counter)
{
    counter = (counter ^ counter >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return counter ^ counter >> 32;
}

static inline uint64_t word_at(const void *bytes, size_t index)
{
    uint64_t word;
    memcpy(&word, (const char *)bytes + index * WORD, WORD);
    return word;
}

static struct series *series_of(struct traffic *traffic, const void *value, size_t size)
{
    uint64_t hash = size;
    for (size_t i = 0; i < NAME_WORDS; i++)
        hash = hash_mix((hash ^ hash >> 32) + word_at(value, i));
    uint32_t name = hash >> 32;
    for (unsigned index = 0; index < SERIES_COUNT; index++)
        if (traffic->names[index] == name)
            return &traffic->series[index];
    unsigned victim = traffic->next_victim++ % SERIES_COUNT;
    traffic->names[victim] = name;
    return &traffic->series[victim];
}

static inline void note_word(uint64_t *latest, uint64_t *stride, uint64_t word)
{
    *stride = word - *latest;
    *latest = word;
}

static void note(struct traffic **known, struct part_head head, const void *value, size_t size)
{
    if (size % WORD || size / WORD < NAME_WORDS || size / WORD > VALUE_WORDS_MAX)
        return;
    if (UNLIKELY(!*known))
        *known = peers_allocate(sizeof **known);
    struct traffic *traffic = *known;
    struct series *series = series_of(traffic, value, size);
    series->size = size;
    note_word(&series->latest.counter, &series->strides.counter, counter_of(head.key));
    note_word(&series->latest.mark, &series->strides.mark, word_at(&head.mark, 0));
    for (size_t i = 0; i < size / WORD; i++)
        note_word(&series->latest.value[i], &series->strides.value[i], word_at(value, i));
    if (traffic->latest)
        traffic->latest->next = series;
    traffic->latest = series;
}

static inline struct partner *partner_of(int rank)
{
    if (UNLIKELY(!partners))
        partners = peers_allocate((size_t)lifecycle.world_size * sizeof *partners);
    return &partners[rank];
}

void part_series_note_sent(int receiver, struct part_head head, const void *value, size_t size)
{
    note(&partner_of(receiver)->sent, head, value, size);
}

void part_series_note_received(int sender, struct part_head head, const void *value, size_t size)
{
    note(&partner_of(sender)->received, head, value, size);
}

static inline word_pair *pair_at(const void *bytes, size_t offset)
{
    return (word_pair *)((char *)bytes + offset);
}

/* It may take one more word along, which nobody reads. */
static inline const struct series *advance(struct traffic *traffic)
{
    struct series *series = traffic->latest = traffic->latest->next;
    size_t end = offsetof(struct words, value) + series->size;
    for (size_t at = 0; at < end; at += sizeof(word_pair))
        *pair_at(&series->latest, at) += *pair_at(&series->strides, at);
    return series;
}

static inline word_pair error_at(const struct series *series, const void *value, size_t at)
{
    return (*pair_at(series->latest.value, at) + *pair_at(series->strides.value, at)) ^
           *pair_at(value, at);
}

bool part_series_send(int receiver, struct part_head head, const void *value, size_t size)
{
    struct traffic *traffic = partner_of(receiver)->sent;
    const struct series *series = traffic ? traffic->latest->next : NULL;
    if (!series || series->size != size ||
        series->latest.counter + series->strides.counter != counter_of(head.key) ||
        series->latest.mark + series->strides.mark != word_at(&head.mark, 0))
        return false;
    size_t last = size - sizeof(word_pair);
    word_pair errors = error_at(series, value, last);
    for (size_t at = 0; at < last; at += sizeof(word_pair))
        errors |= error_at(series, value, at);
    if (errors[0] | errors[1])
        return false;
    advance(traffic);
    return true;
}

const void *part_series_receive(int sender, struct part_head *head, size_t *size)
{
    const struct series *series = advance(partners[sender].received);
    head->key = key_of(series->latest.counter);
    memcpy(&head->mark, &series->latest.mark, sizeof head->mark);
    *size = series->size;
    return series->latest.value;
}

void part_series_forget(void)
{
    for (const struct peer *peer = peer_list; partners && peer; peer = peer->next) {
        free(partners[peer->rank].sent);
        free(partners[peer->rank].received);
    }
    free(partners);
    partners = NULL;
}
