#include "state/races/rounds.h"

#include "base/hash_mix.h"

unsigned senders_count(const struct senders *senders)
{
    unsigned count = 0;
    for (size_t word = 0; word < LENGTH_OF(senders->bits); word++)
        count += (unsigned)__builtin_popcountll(senders->bits[word]);
    return count;
}

bool senders_overlap(const struct senders *a, const struct senders *b)
{
    uint64_t common = 0;
    for (size_t word = 0; word < LENGTH_OF(a->bits); word++)
        common |= a->bits[word] & b->bits[word];
    return common;
}

static void begin_round(struct rounds *rounds)
{
    if (rounds->count++ == 1)
        rounds->first_length = rounds->length;
    if (rounds->count > 1)
        rounds->are_uneven |= rounds->length < 2 || rounds->length != rounds->first_length;
    rounds->length = 0;
    rounds->has_overlap = false;
}

void rounds_note_posting(struct rounds *rounds, bool starts_array)
{
    if (rounds_are_between(rounds) || (starts_array && !rounds->is_pool && !rounds->pending_count))
        begin_round(rounds);
    rounds->has_overlap |= rounds->pending_count++ > 0;
    rounds->length++;
}

void rounds_note_tag(struct rounds *rounds, int tag)
{
    rounds->mix_tags |= rounds->tagged_round == rounds->count && rounds->tag != tag;
    rounds->tagged_round = rounds->count;
    rounds->tag = tag;
}

void rounds_note_sender(struct rounds *rounds, int rank)
{
    senders_add(&rounds->senders, rank);
    rounds->sender_sum += hash_pair(0, (unsigned)rank % SENDER_BITS);
}

static bool have_length(const struct rounds *rounds, unsigned length, bool is_final)
{
    return !rounds->are_uneven && (rounds->count < 2 || rounds->first_length == length) &&
           (rounds->length == length || (!is_final && rounds->count > 1));
}

/* Two rounds may look regular by chance, so the senders must also have had equal shares. */
bool rounds_are_regular(const struct rounds *a, const struct rounds *b, bool is_final)
{
    unsigned senders = 0;
    uint64_t sum_of_round = 0;
    for (unsigned bit = 0; bit < SENDER_BITS; bit++) {
        if ((a->senders.bits[bit / 64] | b->senders.bits[bit / 64]) >> bit % 64 & 1) {
            senders++;
            sum_of_round += hash_pair(0, bit);
        }
    }
    return senders > 1 && have_length(a, senders, is_final) && have_length(b, senders, is_final) &&
           (is_final ? a->sender_sum + b->sender_sum == (a->count + b->count) * sum_of_round
                     : a->count > 2);
}
