#include "state/transport/mail.h"

#include "base/pool.h"
#include "state/transport/channel.h"
#include "state/transport/wait.h"

#include <utlist.h>

enum { BUCKET_COUNT = 1024 };

struct letter {
    struct letter *prev, *next;
    int sender;
    uint64_t key;
    struct byte_buffer contents;
};

struct mail_wait {
    struct wait wait;
    int sender;
    uint64_t key;
    const char *what;
    struct byte_buffer contents;
};

static struct letter *buckets[BUCKET_COUNT];
static struct pool letters;
static size_t letter_count;

static struct letter **bucket_of(int sender, uint64_t key)
{
    return &buckets[hash_pair(key, (uint64_t)sender) % BUCKET_COUNT];
}

static struct letter *find(int sender, uint64_t key)
{
    struct letter *letter = letter_count ? *bucket_of(sender, key) : NULL;
    while (letter && (letter->key != key || letter->sender != sender))
        letter = letter->next;
    return letter;
}

void mail_deposit(int sender, uint64_t key, const void *bytes, size_t size)
{
    struct letter **bucket = bucket_of(sender, key);
    struct letter *letter = peers_take(&letters, sizeof *letter);
    *letter = (struct letter){.sender = sender, .key = key};
    byte_buffer_append(&letter->contents, bytes, size);
    DL_APPEND(*bucket, letter);
    letter_count++;
}

static void on_mail(int sender, const void *bytes, size_t size)
{
    const uint64_t *key = bytes;
    mail_deposit(sender, *key, key + 1, size - sizeof *key);
}

void mail_start(void)
{
    channel_listen(TOPIC_MAIL, on_mail);
}

void mail_send(int rank, uint64_t key, const void *bytes, size_t size)
{
    peers_lock();
    uint64_t *room = channel_queue(rank, TOPIC_MAIL, sizeof key + size);
    *room = key;
    if (size)
        memcpy(room + 1, bytes, size);
    channel_flush(rank);
    peers_unlock();
}

bool mail_take(int sender, uint64_t key, struct byte_buffer *contents)
{
    peers_lock();
    struct letter *letter = find(sender, key);
    bool has_arrived = letter != NULL;
    if (letter) {
        struct letter **bucket = bucket_of(sender, key);
        DL_DELETE(*bucket, letter);
        letter_count--;
        *contents = letter->contents;
        pool_give(&letters, letter);
    }
    peers_unlock();
    return has_arrived;
}

static bool mail_wait_is_over(struct wait *base)
{
    struct mail_wait *wait = (struct mail_wait *)base;
    return mail_take(wait->sender, wait->key, &wait->contents) ||
           (channel_poll_once() && mail_take(wait->sender, wait->key, &wait->contents));
}

static void mail_wait_list_wait_edges(struct wait *base, struct wait_edges *wait_edges)
{
    const struct mail_wait *wait = (struct mail_wait *)base;
    if (!find(wait->sender, wait->key))
        wait_edges_add_rank(wait_edges, wait->sender, wait->what);
}

struct byte_buffer mail_await(struct call *call, int sender, uint64_t key, const char *what)
{
    struct mail_wait wait = {.wait = {.call = call,
                                      .is_over = mail_wait_is_over,
                                      .list_wait_edges = mail_wait_list_wait_edges},
                             .sender = sender,
                             .key = key,
                             .what = what};
    wait_run(&wait.wait);
    return wait.contents;
}
