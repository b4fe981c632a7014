#include "report/flight/overview.h"

#include "base/hashing.h"
#include "base/names.h"
#include "base/options.h"
#include "report/text.h"

#include <stdlib.h>

/* By line and not by address, since a rank that computes moves about within its line. */
static uint64_t hash_stack(uint64_t hash, const json_t *stack)
{
    JSON_EACH (frame, stack) {
        hash = hash_text(hash, json_get_text(frame, "function"));
        hash = hash_text(hash,
                         json_get_text(frame, *json_get_text(frame, "file") ? "file" : "object"));
        hash = hash_number(hash, json_get_integer(frame, "line"));
    }
    return hash;
}

static json_t *group_of(const json_t *rank)
{
    const json_t *thread = json_array_get(json_object_get(rank, "threads"), 0);
    json_t *group =
        json_pack("{s[] ss ss sO* sO* sO* sO*}", "ranks", "state",
                  thread ? json_get_text(thread, "state") : "outside", "call",
                  json_get_text(thread, "call"), "stack", json_object_get(thread, "stack"),
                  "last_calls", json_object_get(thread, "last_calls"), "signal",
                  json_object_get(rank, "signal"), "condition", json_object_get(rank, "condition"));
    if (strcmp(json_get_text(group, "state"), "outside") == 0)
        json_set_text(group, "call", "");
    if (json_is_false(json_object_get(rank, "answered")) && !json_object_get(rank, "condition"))
        json_set_text(group, "condition", "silent");
    return group;
}

static struct json_hash key_of(const json_t *group, const json_t *rank)
{
    static const char *const members[] = {"state", "call", "signal", "condition"};
    uint64_t hash = hash_stack(0, json_object_get(group, "stack"));
    for (size_t i = 0; i < LENGTH_OF(members); i++)
        hash = hash_text(hash, json_get_text(group, members[i]));
    if (!json_array_size(json_object_get(group, "stack"))) /* then its last call places it */
        hash = hash_text(
            hash, json_get_text(json_array_get(json_object_get(rank, "threads"), 0), "call"));
    return json_hash(hash);
}

/* The lower, the more likely that the others wait for it. */
static uint64_t rarity_of(const json_t *group)
{
    const json_t *ranks = json_object_get(group, "ranks");
    return (uint64_t)!json_object_get(group, "condition") << 63 |
           (uint64_t)json_array_size(ranks) << 34 |
           (uint64_t)(json_object_get(group, "signal") != NULL) << 33 |
           (uint64_t)(*json_get_text(group, "call") != '\0') << 32 |
           (uint32_t)json_integer_value(json_array_get(ranks, 0));
}

static int compare_groups(const void *a, const void *b)
{
    uint64_t left = rarity_of(*(json_t *const *)a), right = rarity_of(*(json_t *const *)b);
    return (left > right) - (left < right);
}

json_t *overview_groups(const json_t *ranks)
{
    json_t *known = json_object(), *groups = json_array();
    json_t **order = exit_if_null(calloc(json_array_size(ranks) + 1, sizeof(json_t *)));
    size_t count = 0;
    JSON_EACH (rank, ranks) {
        json_t *fresh = group_of(rank);
        struct json_hash key = key_of(fresh, rank);
        if (!json_object_get(known, key.text))
            json_object_set(known, key.text, order[count++] = fresh);
        json_decref(fresh);
        json_t *group = json_object_get(known, key.text);
        json_append_to(group, "ranks", json_incref(json_object_get(rank, "rank")));
        json_append_to(group, "members", json_incref(rank));
    }
    qsort(order, count, sizeof(json_t *), compare_groups);
    for (size_t index = 0; index < count; index++)
        json_array_append(groups, order[index]);
    free(order);
    json_decref(known);
    return groups;
}

static void write_behind(FILE *out, const json_t *tally)
{
    bool is_one = json_array_size(json_object_get(tally, "behind")) == 1;
    text_fill_plain(out, tally, is_one ? "{behind} is" : "{behind} are");
    text_fill_plain(out, tally, " behind on {name}, with {least} collective call");
    fputs(plural(json_get_integer(tally, "least")), out);
    text_fill_plain(out, tally, " begun against {most} on {ahead}");
}

/* Keeps the ranks with the least, or with the most, of what they are offered. */
static void keep_extreme(json_t *tally, const char *value_key, const char *ranks_key,
                         json_int_t sign, const json_t *rank, json_int_t value)
{
    if (!json_object_get(tally, value_key) ||
        sign * value > sign * json_get_integer(tally, value_key)) {
        json_object_set_new(tally, value_key, json_integer(value));
        json_object_del(tally, ranks_key);
    }
    if (value == json_get_integer(tally, value_key))
        json_append_to(tally, ranks_key, json_incref(json_object_get(rank, "rank")));
}

json_t *overview_behind(const json_t *ranks)
{
    json_t *tallies = json_object(), *sentences = json_array(), *tally;
    JSON_EACH (rank, ranks) {
        JSON_EACH (row, json_object_get(rank, "communicators")) {
            const char *id = json_get_text(row, "id");
            if (!json_object_get(tallies, id))
                json_object_set_new(tallies, id,
                                    json_pack("{ss}", "name", json_get_text(row, "name")));
            json_int_t count = json_get_integer(row, "collectives");
            keep_extreme(json_object_get(tallies, id), "least", "behind", -1, rank, count);
            keep_extreme(json_object_get(tallies, id), "most", "ahead", 1, rank, count);
        }
    }
    const char *id;
    json_object_foreach (tallies, id, tally) {
        if (json_get_integer(tally, "least") == json_get_integer(tally, "most"))
            continue;
        char *sentence = exit_if_null(text_render(write_behind, tally));
        json_array_append_new(sentences, json_text(sentence));
        free(sentence);
    }
    json_decref(tallies);
    return sentences;
}
