#include "state/messages/site.h"

#include "state/datatype/transport.h"
#include "state/transport/channel.h"
#include "state/transport/group.h"
#include "symbols/stack_transport.h"

#include <stdio.h>

enum { MAX_SITES = 8192, MAX_SITES_PER_PEER = 1024, MAX_SIGNATURE_BYTES = 1 << 16 };

struct announced_site {
    uint64_t key;
    int64_t most_bytes;
    uint16_t number;
    UT_hash_handle hh;
};

/* Followed by the stack and the signature. */
struct site_message {
    uint32_t number, stack_size;
    char function[FUNCTION_NAME_SIZE];
};

static struct announced_site *announced;

/* Numbers are then given out anew, and receivers replace what they knew by them. */
static void forget_announcements(void)
{
    struct announced_site *site = announced;
    HASH_CLEAR(hh, announced);
    while (site) {
        struct announced_site *next = site->hh.next;
        free(site);
        site = next;
    }
    for (struct peer *peer = peer_first(); peer; peer = peer->next) {
        peer->ledger.next_site_number = 0;
        peer->ledger.latest_site = NULL;
    }
}

static void append_signature(struct byte_buffer *message, const struct datatype *type)
{
    char unused;
    size_t size = type ? datatype_export_signature(type, &unused, 0) : 0;
    if (size > 0 && size <= MAX_SIGNATURE_BYTES &&
        datatype_export_signature(type, byte_buffer_extend(message, size), size) != size)
        message->size -= size;
}

COLD static struct announced_site *announce(struct peer *peer, struct call *call,
                                            const struct datatype *type, uint64_t key)
{
    if (HASH_COUNT(announced) >= MAX_SITES + 8 * peer_count() ||
        peer->ledger.next_site_number == MAX_SITES_PER_PEER)
        forget_announcements();
    struct announced_site *site = peers_allocate(sizeof *site);
    *site = (struct announced_site){
        .key = key, .most_bytes = -1, .number = peer->ledger.next_site_number++};
    PEERS_HASH_INSIST(site,
                      HASH_ADD_BYHASHVALUE(hh, announced, key, sizeof key, (unsigned)key, site));

    char stack[STACK_EXPORT_MAX_BYTES];
    struct site_message header = {.number = site->number};
    header.stack_size = (uint32_t)stack_export(call_stack(call), stack, sizeof stack);
    (void)snprintf(header.function, sizeof header.function, "%s", call->function->name);
    struct byte_buffer message = {0};
    byte_buffer_append(&message, &header, sizeof header);
    byte_buffer_append(&message, stack, header.stack_size);
    append_signature(&message, type);
    memcpy(channel_queue(peer->rank, TOPIC_SEND_SITE, message.size), message.bytes, message.size);
    byte_buffer_free(&message);
    return site;
}

NOINLINE static struct announced_site *find_or_announce(struct peer *peer, struct call *call,
                                                        const struct datatype *type, uint64_t key)
{
    struct announced_site *site;
    HASH_FIND_BYHASHVALUE(hh, announced, &key, sizeof key, (unsigned)key, site);
    if (LIKELY(site))
        return site;
    return announce(peer, call, type && type->basic ? datatype_of_basic(type->basic) : type, key);
}

uint16_t sender_site_announce(struct peer *peer, struct call *call, const struct datatype *type,
                              int64_t bytes, bool *is_news)
{
    /* A type of one basic type has the same signature at any size, which the record gives. */
    uint64_t signature =
        !type ? 0 : type->signature_hash + (type->basic ? 1 : (uint64_t)type->size);
    uint64_t key = hash_pair(call_stack(call)->hash + call->function->id,
                             signature + ((uint64_t)peer->rank << 32));
    struct announced_site *site = peer->ledger.latest_site;
    if (!site || site->key != key)
        site = peer->ledger.latest_site = find_or_announce(peer, call, type, key);
    if (UNLIKELY(bytes > site->most_bytes)) {
        site->most_bytes = bytes;
        *is_news = true;
    }
    return site->number;
}

static void on_site(int sender, const void *bytes, size_t size)
{
    const struct site_message *message = bytes;
    const char *stack = (const char *)(message + 1);
    size_t signature_size = size - sizeof *message - message->stack_size;
    struct sender_site *site = peers_allocate(sizeof *site + message->stack_size);
    site->references = 1;
    site->stack_size = message->stack_size;
    memcpy(site->function, message->function, sizeof site->function);
    memcpy(site->stack, stack, site->stack_size);
    if (signature_size)
        site->type = datatype_import(stack + site->stack_size, signature_size);

    struct byte_buffer *sites = &peer_of(sender)->ledger.sites;
    if (message->number == sites->size / sizeof(void *)) {
        byte_buffer_append(sites, &site, sizeof(void *));
    } else {
        struct sender_site **slot = (struct sender_site **)sites->bytes + message->number;
        sender_site_release(*slot);
        *slot = site;
    }
}

void sender_site_listen(void)
{
    channel_listen(TOPIC_SEND_SITE, on_site);
}

struct sender_site *sender_site_find(struct peer *peer, uint16_t number)
{
    struct sender_site *site = ((struct sender_site **)peer->ledger.sites.bytes)[number];
    site->references++;
    return site;
}

void sender_site_release(struct sender_site *site)
{
    if (--site->references == 0) {
        datatype_release(site->type);
        free(site);
    }
}

const struct stack *sender_site_stack(const struct sender_site *site)
{
    return stack_import(site->stack, site->stack_size);
}
