#include "state/rma/records/loops.h"

#include "base/macros.h"
#include "state/rma/records/strided.h"
#include "state/rma/rma_window.h"

#include <pthread.h>
#include <stdlib.h>

enum { LOOP_COUNT = 2048 };

struct access_loop {
    const void *return_address;
    const struct stack *stack;
    const struct moment *moment;
    bool is_store, is_open, is_listed;
    uint8_t kind; /* enum access_kind */
    /* The row under way goes from `first` up to cursor->next. */
    uintptr_t first;
    intptr_t stride;
    size_t size;
    struct probe *cursor; /* the access's own probe, or `own_cursor` */
    struct probe own_cursor;
    struct uniform_range range;
    struct strided rows; /* that are finished */
    struct strided_type type;
};

struct loop_table {
    struct access_loop loops[LOOP_COUNT];
    struct access_loop *listed[LOOP_COUNT];
    unsigned listed_count;
    uint64_t segment;
    struct moment moment;
    bool is_free; /* its thread has ended */
    struct loop_table *next;
};

_Atomic uint64_t uniform_range_generation = 1;
struct instrument_link *instrumented_code;
atomic_bool loads_stores_are_watched;

static struct loop_table *tables, *first_table;
static _Thread_local struct loop_table *own_table;

/* A probe is shared by all threads, so it can be a cursor only while one thread has loops. */
static bool has_one_table(void)
{
    return tables == first_table;
}

void uniform_ranges_expire(void)
{
    if (!loads_stores_are_watched)
        return;
    uniform_range_generation++;
    for (unsigned i = 0; first_table && i < first_table->listed_count; i++) {
        struct access_loop *loop = first_table->listed[i];
        if (loop->is_open)
            loop->cursor->stop = loop->cursor->next;
    }
    instrumented_code->wake_probes();
}

/* The probes of one loop body lie side by side, so they never take each other's entry. */
static struct access_loop *loop_of(struct loop_table *table, const struct program_access *access)
{
    uintptr_t number = access->probe ? (uintptr_t)access->probe / sizeof *access->probe
                                     : (uintptr_t)access->return_address / 4 * 2 + access->is_store;
    return &table->loops[number % LOOP_COUNT];
}

static bool is_loop_of(const struct access_loop *loop, const struct program_access *access)
{
    return loop->is_open && loop->return_address == access->return_address &&
           loop->is_store == access->is_store && loop->size == access->size;
}

bool loops_are_in(uint64_t segment)
{
    return own_table && own_table->segment == segment;
}

bool loops_extend(const struct program_access *access)
{
    struct access_loop *loop = loop_of(own_table, access);
    struct probe *cursor = &loop->own_cursor;
    if (!is_loop_of(loop, access) || loop->range.generation != uniform_range_generation ||
        access->address != cursor->next || access->address == cursor->stop)
        return false;
    cursor->next += cursor->stride;
    return true;
}

static void emit(struct access_loop *loop, ended_loops *ended)
{
    struct access_record record = {
        .stack = loop->stack,
        .kind = loop->is_store ? RECORD_WRITE : RECORD_READ,
        .source = SOURCE_PROGRAM,
        .op = loop->kind,
    };
    for (struct strided part; strided_take(&loop->rows, &part);) {
        if (strided_describe(&part, &loop->type, &record) &&
            VECTOR_PUSH(ended, (struct ended_loop){record, loop->moment, loop->range.is_window}))
            record_retain(&record);
        else
            rma_note_out_of_memory();
    }
}

/* Another thread may be moving the cursor, so it is believed only if it makes sense. */
static int64_t row_length(const struct access_loop *loop)
{
    uintptr_t next = loop->cursor->next, last = next - loop->stride;
    intptr_t distance = (intptr_t)(next - loop->first);
    if (loop->stride == 0 || distance % loop->stride != 0 || distance / loop->stride < 1 ||
        last < loop->range.low || last + loop->size > loop->range.high)
        return 1;
    return distance / loop->stride;
}

static void end_row(struct access_loop *loop, ended_loops *ended)
{
    struct strided row = strided_row(loop->first, loop->size, row_length(loop), loop->stride);
    if (!strided_add_row(&loop->rows, &row)) {
        emit(loop, ended);
        loop->rows = row;
    }
}

static void close_loop(struct access_loop *loop, ended_loops *ended)
{
    end_row(loop, ended);
    emit(loop, ended);
    loop->is_open = false;
    loop->cursor->next = loop->cursor->stop = 0;
}

/* Lets the cursor run on from `address` to the edge of the range. */
static void aim(struct access_loop *loop, uintptr_t address, const struct uniform_range *range)
{
    intptr_t stride = loop->stride;
    uintptr_t room = stride > 0 ? range->high - loop->size - address : address - range->low;
    loop->range = *range;
    loop->cursor->stride = stride;
    loop->cursor->stop = stride ? address + (room / labs(stride) + 1) * stride : 0;
    loop->cursor->next = address + stride;
}

static void free_table(void *table)
{
    ((struct loop_table *)table)->is_free = true;
    own_table = NULL;
}

static COLD struct loop_table *take_table(ended_loops *ended)
{
    static pthread_key_t key;
    struct loop_table *table = tables;
    while (table && !table->is_free)
        table = table->next;
    if (!table) {
        table = calloc(1, sizeof *table);
        if (!table) {
            rma_note_out_of_memory();
            return NULL;
        }
        if (!tables) {
            pthread_key_create(&key, free_table);
            first_table = table;
        }
        loops_collect(ended);
        table->next = tables;
        tables = table;
    }
    table->is_free = false;
    pthread_setspecific(key, table);
    return own_table = table;
}

static void open_loop(struct access_loop *loop, const struct program_access *access)
{
    loop->return_address = access->return_address;
    loop->stack = stack_capture(access->return_address, access->frame);
    loop->is_store = access->is_store;
    loop->kind = access->kind;
    loop->size = access->size;
    loop->stride = (intptr_t)access->size;
    loop->first = access->address;
    loop->moment = own_table->segment ? &own_table->moment : NULL;
    loop->cursor =
        access->probe && has_one_table() && !loop->moment ? access->probe : &loop->own_cursor;
    loop->is_open = true;
    if (!loop->is_listed)
        own_table->listed[own_table->listed_count++] = loop;
    loop->is_listed = true;
}

bool loops_add(const struct program_access *access, const struct uniform_range *range,
               ended_loops *ended)
{
    struct access_loop *loop = loop_of(own_table, access);
    uintptr_t address = access->address;
    /* All accesses of one entry lie in the same windows. */
    bool goes_on =
        is_loop_of(loop, access) && loop->range.low < range->high && range->low < loop->range.high;
    if (!goes_on) {
        if (loop->is_open)
            close_loop(loop, ended);
        open_loop(loop, access);
    } else if (row_length(loop) == 1) {
        loop->stride = (intptr_t)(address - loop->first);
    } else if (address != loop->cursor->next) {
        end_row(loop, ended);
        loop->first = address;
    }
    aim(loop, address, range);
    return !goes_on;
}

static bool is_short_load(const struct access_loop *loop)
{
    return !loop->is_store && row_length(loop) * loop->size <= FLAG_ARRAY_MAX_BYTES;
}

static void close_short_loads(struct loop_table *table, ended_loops *ended)
{
    for (unsigned i = 0; i < table->listed_count; i++)
        if (table->listed[i]->is_open && is_short_load(table->listed[i]))
            close_loop(table->listed[i], ended);
}

static void close_all(struct loop_table *table, ended_loops *ended)
{
    while (table->listed_count > 0) {
        struct access_loop *loop = table->listed[--table->listed_count];
        if (loop->is_open)
            close_loop(loop, ended);
        loop->is_listed = false;
    }
}

void loops_collect(ended_loops *ended)
{
    for (struct loop_table *table = tables; table; table = table->next)
        close_short_loads(table, ended);
    for (struct loop_table *table = tables; table; table = table->next)
        close_all(table, ended);
}

bool loops_end_segment(ended_loops *ended)
{
    if (!own_table && !take_table(ended))
        return false;
    close_short_loads(own_table, ended);
    close_all(own_table, ended);
    return true;
}

void loops_begin_segment(uint64_t segment, const struct moment *moment)
{
    own_table->segment = segment;
    moment_assign(&own_table->moment, moment);
}
