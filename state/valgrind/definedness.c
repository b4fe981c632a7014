#include "state/valgrind/definedness.h"

#include "state/valgrind/memcheck_stack.h"
#include "state/valgrind/monitor.h"
#include "state/valgrind/poison.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <valgrind/memcheck.h>

enum { V_BITS_COPIED = 1, CHUNK_BYTES = 4096 };

bool memcheck_is_running(void)
{
    char byte = 0, bits;
    return VALGRIND_GET_VBITS(&byte, &bits, 1) == V_BITS_COPIED;
}

bool definedness_read(const void *address, size_t size, unsigned char *bits)
{
    return VALGRIND_GET_VBITS(address, bits, size) == V_BITS_COPIED ||
           poison_read_bits(address, size, bits);
}

static size_t defined_prefix(const char *address, size_t size)
{
    VALGRIND_DISABLE_ERROR_REPORTING;
    uintptr_t first_other = VALGRIND_CHECK_MEM_IS_DEFINED(address, size);
    VALGRIND_ENABLE_ERROR_REPORTING;
    return first_other ? first_other - (uintptr_t)address : size;
}

/* How many bytes equal the first. This code runs under memcheck too, so it compares whole words. */
static size_t equal_prefix(const unsigned char *bits, size_t size)
{
    uint64_t repeated = bits[0] * UINT64_C(0x0101010101010101), word;
    size_t length = 0;
    for (; length + sizeof word <= size; length += sizeof word) {
        memcpy(&word, bits + length, sizeof word);
        if (word != repeated)
            break;
    }
    while (length < size && bits[length] == bits[0])
        length++;
    return length;
}

bool definedness_walk(char *address, size_t size, definedness_visitor *visit, void *context)
{
    if (!address)
        return size == 0;
    size_t done = defined_prefix(address, size);
    if (done > 0 && visit && !visit(address, done, BYTES_DEFINED, context))
        return false;
    while (done < size) {
        unsigned char bits[CHUNK_BYTES];
        size_t chunk = MIN(CHUNK_BYTES - (uintptr_t)(address + done) % CHUNK_BYTES, size - done);
        memset(bits, 0, chunk); /* static analysers cannot see valgrind write it */
        if (!definedness_read(address + done, chunk, bits))
            return false;
        for (size_t at = 0, length; visit && at < chunk; at += length) {
            length = equal_prefix(bits + at, chunk - at);
            enum definedness state = bits[at] == 0      ? BYTES_DEFINED
                                     : bits[at] == 0xff ? BYTES_UNDEFINED
                                                        : BYTES_PARTLY_DEFINED;
            if (!visit(address + done + at, length, state, context))
                return false;
        }
        done += chunk;
    }
    return true;
}

static bool mark_run_written(const struct run *run, void *context)
{
    (void)context;
    VALGRIND_MAKE_MEM_DEFINED_IF_ADDRESSABLE(run->address, run->bytes);
    return true;
}

void definedness_mark_written(struct region region, int64_t bytes)
{
    region_walk(region, bytes < 0 ? WALK_EVERYTHING : bytes, mark_run_written, NULL);
}

/* memcheck names a client request as the origin by its address, and a section of its own makes
 * this one's recognisable even in a stripped library. */
extern const char __start_mpiguard_received[] __attribute__((visibility("hidden")));
extern const char __stop_mpiguard_received[] __attribute__((visibility("hidden")));

__attribute__((noinline, used, section("mpiguard_received"))) void
definedness_mark_received_unwritten(char *address, size_t size)
{
    VALGRIND_MAKE_MEM_UNDEFINED(address, size);
}

static const struct origin unknown = {ORIGIN_UNKNOWN, "", NULL};

static struct origin origin_of_request(const struct section *section)
{
    uintptr_t request = section->frames[0];
    struct origin origin = {ORIGIN_UNKNOWN, "marked as unwritten here", memcheck_stack(section)};
    if (request >= (uintptr_t)__start_mpiguard_received &&
        request < (uintptr_t)__stop_mpiguard_received) {
        origin.kind = ORIGIN_RECEIVED;
        origin.label = "received here, from a buffer in which it was unwritten";
    } else if (code_at(request) == CODE_CHECKER) {
        origin.label = "left unwritten by the operation that completed here";
    }
    return origin;
}

struct origin definedness_origin_in(const struct memcheck_message *message)
{
    const struct section *section = memcheck_message_find(message, "Uninitialised value ");
    if (!section || section->depth == 0)
        return unknown;
    if (strstr(section->text, "heap allocation"))
        return (struct origin){ORIGIN_HEAP, "allocated here", memcheck_stack(section)};
    if (!strstr(section->text, "stack allocation"))
        return origin_of_request(section);
    return (struct origin){ORIGIN_STACK, "a local variable of this function",
                           memcheck_stack(section)};
}

struct origin definedness_origin(const void *address)
{
    struct memcheck_message message;
    char *answer = monitor_ask("check_memory defined %p 1", address), *rest = answer;
    bool has_message = memcheck_message_next(&rest, &message);
    struct origin origin = has_message ? definedness_origin_in(&message) : unknown;
    /* Without --track-origins, the block that holds the byte is the best that is known. */
    for (unsigned i = 0; has_message && !origin.stack && i < message.section_count; i++) {
        const struct section *section = &message.sections[i];
        if (strstr(section->text, "inside a block") && strstr(section->text, "alloc'd"))
            origin = (struct origin){ORIGIN_HEAP, "allocated here", memcheck_stack(section)};
    }
    free(answer);
    return origin.stack ? origin : unknown;
}
