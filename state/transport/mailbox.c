#include "state/transport/mailbox.h"

#include "base/hash_mix.h"

#include <utlist.h>

/* Not uthash, which would allocate and free its table for each collective. */
enum { BUCKET_COUNT = 1024 };

struct stored_message {
    struct stored_message *prev, *next;
    int sender;
    uint64_t key;
    struct byte_buffer contents;
};

static struct stored_message *buckets[BUCKET_COUNT];
static struct pool pool;
static size_t message_count;

static struct stored_message **bucket_of(int sender, uint64_t key)
{
    return &buckets[hash_pair(key, (uint64_t)sender) % BUCKET_COUNT];
}

static struct stored_message *find(int sender, uint64_t key)
{
    struct stored_message *message = message_count ? *bucket_of(sender, key) : NULL;
    while (message && (message->key != key || message->sender != sender))
        message = message->next;
    return message;
}

void mailbox_deposit(int sender, uint64_t key, const void *bytes, size_t size)
{
    struct stored_message *message = peers_take(&pool, sizeof *message);
    *message = (struct stored_message){.sender = sender, .key = key};
    byte_buffer_append(&message->contents, bytes, size);
    struct stored_message **bucket = bucket_of(sender, key);
    DL_APPEND(*bucket, message);
    message_count++;
}

void mailbox_on_message(int sender, const void *bytes, size_t size)
{
    const uint64_t *key = bytes;
    mailbox_deposit(sender, *key, key + 1, size - sizeof *key);
}

void mailbox_send(int rank, uint64_t key, const void *bytes, size_t size)
{
    peers_lock();
    uint64_t *room = channel_queue(rank, TOPIC_MAILBOX, sizeof key + size);
    *room = key;
    if (size)
        memcpy(room + 1, bytes, size);
    channel_flush(rank);
    peers_unlock();
}

bool mailbox_has(int sender, uint64_t key)
{
    return find(sender, key);
}

bool mailbox_take(int sender, uint64_t key, struct byte_buffer *contents)
{
    peers_lock();
    struct stored_message *message = find(sender, key);
    bool has_arrived = message;
    if (message) {
        struct stored_message **bucket = bucket_of(sender, key);
        DL_DELETE(*bucket, message);
        message_count--;
        *contents = message->contents;
        pool_give(&pool, message);
    }
    peers_unlock();
    return has_arrived;
}
