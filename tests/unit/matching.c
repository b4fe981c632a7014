/* The reduction of wait-for graphs, the classes of ranks in a collective-mismatch, framing,
 * the dictionary of stacks, and the tables of envelopes and postings. */
#include "checks/collectives/rank_classes.h"
#include "checks/deadlock/graph.h"
#include "state/messages/envelope.h"
#include "state/messages/postings.h"
#include "state/transport/stack_dictionary.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include <cmocka.h>

enum { RANKS = 7, MAX_ALTERNATIVES = 3, MAX_EDGES = 3 };

/* Each edge is a set of ranks, as bits. A rank with no alternative is running. */
struct model {
    unsigned wait_edges[RANKS][MAX_ALTERNATIVES][MAX_EDGES];
};

static struct node *add_blocked(struct graph *graph, int rank, const struct wait_edges *wait_edges)
{
    struct node *node = graph_add(graph, rank);
    node->is_stuck = wait_edges_are_binding(wait_edges);
    node->state = wait_edges->chunks;
    return node;
}

static void add_set(struct wait_edges *wait_edges, unsigned set)
{
    int ranks[2 * RANKS];
    struct peer_group group = {.world_ranks = ranks};
    for (int rank = 0; rank < RANKS; rank++)
        if (set & (1U << rank))
            ranks[group.size++] = rank;
    for (int member = 0; member < group.size; member++)
        ranks[group.size + member] = member;
    group.remote_size = group.size;
    if (group.remote_size == 1)
        wait_edges_add_rank(wait_edges, ranks[0], "");
    else
        wait_edges_add_any_sender(wait_edges, &group, "");
}

static void draw_rank(struct model *model, struct graph *graph, int rank, unsigned short seed[3])
{
    struct wait_edges wait_edges = {0};
    long alternatives = nrand48(seed) % 6 ? 1 + nrand48(seed) % MAX_ALTERNATIVES : 0;
    for (int i = 0; i < alternatives; i++) {
        if (i > 0)
            wait_edges_add_alternative(&wait_edges);
        for (long j = nrand48(seed) % MAX_EDGES; j >= 0; j--) {
            unsigned others = nrand48(seed) % 3 ? 0 : (unsigned)nrand48(seed) % (1U << RANKS);
            model->wait_edges[rank][i][j] = others | 1U << nrand48(seed) % RANKS;
            add_set(&wait_edges, model->wait_edges[rank][i][j]);
        }
    }
    add_blocked(graph, rank, &wait_edges);
}

/* Whether every way out, for every rank of the set, needs a rank of the set. */
static bool is_deadlocked(const struct model *model, unsigned set)
{
    for (int rank = 0; rank < RANKS; rank++) {
        for (int i = 0; i < MAX_ALTERNATIVES && (set & (1U << rank)); i++) {
            const unsigned *wait_edges = model->wait_edges[rank][i];
            bool is_closed = i > 0 && !wait_edges[0];
            for (int j = 0; j < MAX_EDGES; j++)
                is_closed |= wait_edges[j] && !(wait_edges[j] & ~set);
            if (!is_closed)
                return false;
        }
    }
    return true;
}

static unsigned knot_ranks(struct graph *graph)
{
    node_list knot = {0};
    unsigned ranks = 0;
    assert_true(graph_find_knot(graph, &knot) > 0);
    VECTOR_EACH (node, &knot)
        ranks |= 1U << (*node)->rank;
    VECTOR_FREE(&knot);
    return ranks;
}

static void reduction_agrees_with_trying_every_set(void **state)
{
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    int deadlock_count = 0;
    for (int round = 0; round < 3000; round++) {
        struct model model = {0};
        struct graph graph = {0};
        unsigned expected = 0, found = 0;
        for (int rank = 0; rank < RANKS; rank++)
            draw_rank(&model, &graph, rank, seed);
        for (unsigned set = 1; set < 1U << RANKS; set++)
            expected |= is_deadlocked(&model, set) ? set : 0;
        assert_int_equal(graph_reduce(&graph), __builtin_popcount(expected));
        for (int rank = 0; rank < RANKS; rank++)
            found |= (unsigned)graph_find(&graph, rank)->is_stuck << rank;
        assert_int_equal(found, expected);
        if (expected)
            assert_true(is_deadlocked(&model, knot_ranks(&graph)));
        deadlock_count += expected != 0;
        graph_free(&graph);
    }
    assert_in_range(deadlock_count, 300, 2900);
}

/* Rank 0 sends its message number 5 to rank 1, which waits for rank 0. */
static unsigned reduce_pair(enum wait_state_tag tag, const void *item, size_t size)
{
    struct graph graph = {0};
    struct wait_edges sender = {0}, receiver = {0};
    wait_edges_add(&sender, WAIT_FOR_RECEIVE, 1, 5, "");
    wait_edges_add_rank(&receiver, 0, "");
    add_blocked(&graph, 0, &sender);
    struct byte_buffer *state = &add_blocked(&graph, 1, &receiver)->state;
    chunk_append(state, STATE_UNRECEIVED,
                 &(struct message_run){0, 1, tag == STATE_UNCONFIRMED ? 5 : 4},
                 sizeof(struct message_run));
    chunk_append(state, tag, item, size);
    unsigned count = graph_reduce(&graph);
    graph_free(&graph);
    return count;
}

static void a_message_under_way_is_no_deadlock(void **state)
{
    (void)state;
    struct message_run unreceived = {0, 5, 5}, from_another = {2, 5, 5};
    assert_int_equal(reduce_pair(STATE_UNRECEIVED, &unreceived, sizeof unreceived), 2);
    assert_int_equal(reduce_pair(STATE_UNRECEIVED, &from_another, sizeof from_another), 0);
    assert_int_equal(reduce_pair(STATE_UNCONFIRMED, &(int){2}, sizeof(int)), 2);
    assert_int_equal(reduce_pair(STATE_UNCONFIRMED, &(int){0}, sizeof(int)), 0);
}

/* Time that grew with the square of the ranks would not let this end. */
static void a_huge_job_waiting_for_any_sender_is_reduced(void **state)
{
    (void)state;
    struct peer_group world = {.remote_size = 100000, .stride = 1};
    struct graph graph = {0};
    for (int rank = 0; rank < world.remote_size; rank++) {
        struct wait_edges wait_edges = {0};
        wait_edges_add_any_sender(&wait_edges, &world, "");
        add_blocked(&graph, rank, &wait_edges);
    }
    assert_int_equal(graph_reduce(&graph), world.remote_size);
    graph_find(&graph, world.remote_size - 1)->is_stuck = false;
    assert_int_equal(graph_reduce(&graph), 0);
    graph_free(&graph);
}

enum function_index { BARRIER, ALLREDUCE };

static void add_member(struct byte_buffer *whole, int rank, enum function_index function)
{
    struct byte_buffer one = {0};
    rank_classes_begin(whole->size ? &one : whole, rank, &(struct chunk){.tag = function});
    if (one.size)
        rank_classes_merge(whole, one.bytes, one.size);
    byte_buffer_free(&one);
}

static void assert_class(const struct byte_buffer *whole, int index, const char *expected)
{
    struct phrase phrase = {""};
    CLASS_EACH (class, whole)
        if (index-- == 0)
            phrase = rank_class_describe(class);
    assert_string_equal(phrase.text, expected);
}

static void ranks_are_grouped_in_bounded_room(void **state)
{
    (void)state;
    struct byte_buffer spans = {0}, scattered = {0}, shuffled = {0};
    for (int rank = 0; rank < 512; rank++) {
        add_member(&spans, rank, rank == 511 ? BARRIER : ALLREDUCE);
        add_member(&scattered, rank, rank % 2 ? BARRIER : ALLREDUCE);
    }
    for (int member = 0; member < 128; member++)
        add_member(&shuffled, member * 37 % 128, ALLREDUCE);
    assert_class(&shuffled, 0, "ranks 0-127");
    assert_class(&spans, 0, "ranks 0-510");
    assert_class(&spans, 1, "rank 511");
    assert_class(&scattered, 1, "ranks 1, 3, 5, 7, 9, 11 and 250 more");
    byte_buffer_free(&spans);
    byte_buffer_free(&scattered);
    byte_buffer_free(&shuffled);
}

/* Random chunks are read back as written, and a buffer cut anywhere yields only the whole ones. */
static void chunks_are_read_within_bounds(void **state)
{
    (void)state;
    enum { COUNT = 40 };
    unsigned short seed[3] = {4, 5, 6};
    struct byte_buffer buffer = {0};
    size_t sizes[COUNT], ends[COUNT];
    for (int i = 0; i < COUNT; i++) {
        sizes[i] = 1 + nrand48(seed) % 30;
        size_t begin = i % 2 ? chunk_begin(&buffer, i) : 0;
        memset(i % 2 ? byte_buffer_extend(&buffer, sizes[i]) : chunk_add(&buffer, i, sizes[i]), i,
               sizes[i]);
        if (i % 2)
            chunk_end(&buffer, begin);
        chunk_end(&buffer, chunk_begin(&buffer, COUNT));
        ends[i] = buffer.size;
    }
    for (size_t cut = 0; cut <= buffer.size; cut++) {
        int count = 0;
        CHUNK_EACH (chunk, buffer.bytes, cut) {
            assert_true(ends[count] <= cut && chunk->size == sizes[count]);
            assert_int_equal(chunk->tag, count);
            assert_int_equal(chunk->bytes[chunk->size - 1], count);
            count++;
        }
        assert_true(count == COUNT || ends[count] > cut);
    }
    byte_buffer_free(&buffer);
}

static void a_stack_goes_to_each_rank_in_full_only_once(void **state)
{
    (void)state;
    enum { FIRST, REPEAT, OTHER_RANK, IN_FULL, NO_STACK };
    const struct stack *stack =
        stack_capture(__builtin_return_address(0), __builtin_frame_address(0));
    struct byte_buffer buffer = {0};
    stack_dictionary_write(&buffer, FIRST, stack, 1);
    stack_dictionary_write(&buffer, REPEAT, stack, 1);
    stack_dictionary_write(&buffer, OTHER_RANK, stack, 2);
    stack_dictionary_write(&buffer, IN_FULL, stack, STACK_IN_FULL);
    stack_dictionary_write(&buffer, NO_STACK, NULL, 1);
    assert_null(stack_dictionary_read(chunk_find(buffer.bytes, buffer.size, REPEAT)));
    CHUNK_EACH (chunk, buffer.bytes, buffer.size) {
        const struct stack *read = stack_dictionary_read(chunk);
        assert_int_equal(read == NULL, chunk->tag == NO_STACK);
        assert_int_equal(chunk->size == sizeof(uint64_t), chunk->tag == REPEAT);
        assert_true(!read || stack_dictionary_id(read) == stack_dictionary_id(stack));
    }
    byte_buffer_free(&buffer);
}

/* Envelopes are filled and emptied at random. One that holds something is never lost or moved. */
static void envelopes_agree_with_an_array(void **state)
{
    (void)state;
    enum { CONTEXTS = 3, SOURCES = 5, TAGS = 700, COUNT = CONTEXTS * SOURCES * TAGS };
    static struct envelope *filled[COUNT];
    unsigned short seed[3] = {7, 8, 9};
    for (int round = 0; round < 200000; round++) {
        int index = (int)(nrand48(seed) % COUNT), tag = index / (CONTEXTS * SOURCES) - 1;
        int context = index % CONTEXTS, source = index / CONTEXTS % SOURCES - 1;
        envelopes_trim();
        struct envelope *envelope = envelope_of(context, source, tag);
        assert_true(filled[index] ? envelope == filled[index] : !envelope->pending);
        assert_true(envelope->source == source && envelope->tag == tag);
        filled[index] = nrand48(seed) % 16 ? NULL : envelope;
        envelope->pending = (void *)filled[index];
    }
    assert_in_range(envelopes.count, COUNT / 32, COUNT / 3);
}

/* A message's posting is either in the table, or passed, or unpaired, or covered as late. */
static void postings_agree_with_an_array(void **state)
{
    (void)state;
    enum { COUNT = 40000 };
    static uint64_t expected[COUNT + 1];
    unsigned short seed[3] = {10, 11, 12};
    struct postings postings = {0};
    uint64_t simulated = 0, late_count = 0;
    for (uint64_t now = 1; now <= COUNT; now++) {
        postings_add(&postings, (const void *)&expected[now], simulated);
        expected[now] = POSTINGS_UNPAIRED + (uintptr_t)&expected[now];
        uint64_t message = nrand48(seed) % 50 ? now : 1 + nrand48(seed) % now;
        if (postings_arrival(expected[message]))
            postings_set(&postings, message, expected[message] = now, simulated);
        if (nrand48(seed) % 300)
            continue;
        simulated += nrand48(seed) % (now - simulated);
        postings_trim(&postings, simulated, false);
        for (message = 1; message <= now; message++) {
            if (message > postings.dropped) {
                assert_int_equal(*postings_slot(&postings, message), expected[message]);
            } else if (expected[message] > simulated && !postings_arrival(expected[message])) {
                assert_true(postings_has_late(&postings, simulated));
                assert_true(postings.lowest_late <= message);
                late_count++;
            }
        }
    }
    assert_true(late_count > 0 && postings.capacity <= COUNT / 4);
    free(postings.slots);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reduction_agrees_with_trying_every_set),
        cmocka_unit_test(a_message_under_way_is_no_deadlock),
        cmocka_unit_test(a_huge_job_waiting_for_any_sender_is_reduced),
        cmocka_unit_test(ranks_are_grouped_in_bounded_room),
        cmocka_unit_test(chunks_are_read_within_bounds),
        cmocka_unit_test(a_stack_goes_to_each_rank_in_full_only_once),
        cmocka_unit_test(envelopes_agree_with_an_array),
        cmocka_unit_test(postings_agree_with_an_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
