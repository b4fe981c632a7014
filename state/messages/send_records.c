/* The sender's half of pairing: it tells each receiver of each message. */
#include "state/messages/pairing.h"
#include "state/transport/channel.h"
#include "state/transport/piggyback.h"

static NOINLINE void send_with_piggybacks(const struct peer *peer, const struct send_record *record,
                                          struct call *call)
{
    static struct byte_buffer message;
    message.size = 0;
    byte_buffer_append(&message, record, sizeof *record);
    if (!record->is_partitioned)
        piggybacks_load(call, &message);
    channel_send(peer->rank, TOPIC_SEND_WITH_PIGGYBACKS, message.bytes, message.size);
}

static NOINLINE void record_in_full(struct peer *peer, struct transfer *transfer, uint64_t context,
                                    int64_t bytes, uint16_t site, bool is_news)
{
    struct send_record loaded;
    struct send_record *record =
        UNLIKELY(piggybacks_enabled) ? &loaded : channel_queue_to(peer, TOPIC_SEND, sizeof *record);
    *record = (struct send_record){context,
                                   bytes,
                                   history_mark(),
                                   transfer->send_tag,
                                   site,
                                   (uint8_t)transfer->send_mode,
                                   transfer->is_partitioned};
    if (UNLIKELY(record == &loaded))
        send_with_piggybacks(peer, record, &transfer->call);
    else if (UNLIKELY(is_news || transfer->send_mode == SEND_READY))
        channel_flush_to(peer);
}

/* The site tells the function, and so the mode. */
static inline bool record_as_repeat(struct peer *peer, int tag, uint64_t context, int64_t bytes,
                                    uint16_t site)
{
    const struct send_record *first =
        channel_growable(peer, TOPIC_SEND, sizeof(struct send_repeat));
    if (!first || first->site != site || first->context != context || first->bytes != bytes ||
        UNLIKELY(piggybacks_enabled))
        return false;
    uint64_t distance = history.recorded - first->mark.position;
    if (UNLIKELY(distance > INT32_MAX))
        return false;
    struct send_repeat *repeat = channel_grow(peer, TOPIC_SEND, sizeof *repeat);
    *repeat = (struct send_repeat){tag, 2 * (uint32_t)distance + history_mark().is_simulated};
    return true;
}

ALWAYS_INLINE uint64_t pairing_record_send(struct peer_group *group, struct peer *peer,
                                           struct transfer *transfer)
{
    struct call *call = &transfer->call;
    const struct datatype *type = UNLIKELY(call->is_unsound) ? NULL : transfer->send.type;
    int64_t bytes = LIKELY(type)
                        ? region_bytes((struct region){.count = transfer->send.count, .type = type})
                        : BYTES_UNKNOWN;
    bool is_news = false;
    uint16_t site =
        sender_site_announce(peer, call, call->is_misdescribed ? NULL : type, bytes, &is_news);
    uint64_t context = pairing_context(group, transfer->is_partitioned);
    if (!record_as_repeat(peer, transfer->send_tag, context, bytes, site))
        record_in_full(peer, transfer, context, bytes, site, is_news);
    return ++peer->messages.sent_count;
}

void pairing_withdraw_send(int receiver, uint64_t number)
{
    channel_send(receiver, TOPIC_SEND_WITHDRAWN, &number, sizeof number);
}
