#include "state/messages/site.h"

#include "state/datatype/transport.h"
#include "state/descriptors.h"
#include "state/objects/type.h"
#include "state/transport/channel.h"
#include "state/transport/group.h"

enum { MAX_SITES = 8192, MAX_SITES_PER_PEER = 1024, MAX_SIGNATURE_BYTES = 1 << 16 };

struct announced_site {
    uint64_t key;
    int64_t most_bytes;
    uint16_t number;
    /* What the key was last made from. */
    const struct stack *stack;
    const struct function *function;
    uint64_t type_serial;
    UT_hash_handle hh;
};

static struct announced_site *announced;

/* Numbers are then given out anew, and receivers replace what they knew by them. */
static void forget_announcements(void)
{
    HASH_FREE_EACH (site, announced)
        continue;
    for (struct peer *peer = peer_list; peer; peer = peer->next) {
        peer->messages.next_site_number = 0;
        peer->messages.latest_site = NULL;
    }
}

/* NULL for a predefined type. A persistent send's handle may stand for another type by now. */
static const struct stack *find_creation(const struct call *send, const struct datatype *type)
{
    if (!type || type->name)
        return NULL;
    const struct type_object *record = (const struct type_object *)object_find_live(
        OBJECT_DATATYPE, HANDLE_VALUE(((const struct transfer *)send)->send.type_handle));
    return record && PEEK(record->model) == type ? record->object.created_at : NULL;
}

/* Three chunks: the stack, tagged by the function; where the datatype was made; and its signature,
 * tagged by the site's number. */
static void send_description(int rank, struct call *call, const struct datatype *type,
                             const struct stack *created_at, uint16_t number)
{
    static char signature[MAX_SIGNATURE_BYTES];
    size_t size = type ? datatype_export_signature(type, signature, sizeof signature) : 0;
    struct byte_buffer message = {0};
    stack_dictionary_write(&message, call->function - functions, call_stack(call), STACK_IN_FULL);
    stack_dictionary_write(&message, 0, created_at, STACK_IN_FULL);
    chunk_append(&message, number, signature, size <= sizeof signature ? size : 0);
    memcpy(channel_queue(rank, TOPIC_SEND_SITE, message.size), message.bytes, message.size);
    byte_buffer_free(&message);
}

static struct announced_site *find_or_announce(struct peer *peer, struct call *call,
                                               const struct datatype *type)
{
    /* A type of one basic type has the same signature at any size, which the record gives. */
    uint64_t signature =
        !type ? 0 : type->signature_hash + (type->basic ? 1 : (uint64_t)type->size);
    const struct stack *created_at = find_creation(call, type);
    uint64_t key = hash_pair(call_stack(call)->hash + call->function->id + (uintptr_t)created_at,
                             signature + ((uint64_t)peer->rank << 32));
    struct announced_site *site;
    HASH_FIND_BYHASHVALUE(hh, announced, &key, sizeof key, (unsigned)key, site);
    if (LIKELY(site))
        return site;
    if (HASH_COUNT(announced) >= MAX_SITES + 8 * peer_count ||
        peer->messages.next_site_number == MAX_SITES_PER_PEER)
        forget_announcements();
    site = peers_allocate(sizeof *site);
    *site = (struct announced_site){key, -1, .number = peer->messages.next_site_number++};
    PEERS_HASH_INSIST(site,
                      HASH_ADD_BYHASHVALUE(hh, announced, key, sizeof key, (unsigned)key, site));
    send_description(peer->rank, call, type && type->basic ? datatype_of_basic(type->basic) : type,
                     created_at, site->number);
    return site;
}

static inline uint64_t serial_of(const struct datatype *type)
{
    return LIKELY(type) ? type->serial : UINT64_MAX;
}

static NOINLINE struct announced_site *change_site(struct peer *peer, struct call *call,
                                                   const struct datatype *type)
{
    struct announced_site *site = find_or_announce(peer, call, type);
    site->stack = call->stack;
    site->function = call->function;
    site->type_serial = serial_of(type);
    return peer->messages.latest_site = site;
}

ALWAYS_INLINE uint16_t sender_site_announce(struct peer *peer, struct call *call,
                                            const struct datatype *type, int64_t bytes,
                                            bool *is_news)
{
    const struct stack *stack = call_stack(call);
    struct announced_site *site = peer->messages.latest_site;
    if (!site || site->stack != stack || site->function != call->function ||
        site->type_serial != serial_of(type))
        site = change_site(peer, call, type);
    if (UNLIKELY(bytes > site->most_bytes)) {
        site->most_bytes = bytes;
        *is_news = true;
    }
    return site->number;
}

void sender_site_add(int sender, const void *bytes, size_t size)
{
    const struct chunk *stack = bytes, *creation = chunk_next(bytes, size, stack);
    const struct chunk *signature = chunk_next(bytes, size, creation);
    size_t stacks_size = (const char *)signature - stack->bytes;
    struct sender_site *site = peers_allocate(sizeof *site + stacks_size);
    site->references = 1;
    site->type = signature->size ? datatype_import(signature->bytes, signature->size) : NULL;
    site->function = &functions[stack->tag];
    site->stack = *stack;
    memcpy(site->stack.bytes, stack->bytes, stacks_size);
    site->type_created_at = chunk_next(&site->stack, sizeof *stack + stacks_size, &site->stack);

    struct peer *peer = peer_of(sender);
    if (signature->tag == peer->messages.sites.count) {
        PEERS_PUSH(&peer->messages.sites, site);
    } else {
        sender_site_release(peer->messages.sites.items[signature->tag]);
        peer->messages.sites.items[signature->tag] = site;
    }
}

void sender_site_free(struct sender_site *site)
{
    datatype_release(site->type);
    free(site);
}
