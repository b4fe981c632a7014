#include "state/objects/quarantined.h"

#include "state/objects/table.h"

static struct entry {
    handle_value value;
    struct placeholder placeholder;
} entries[OBJECT_KIND_COUNT][QUARANTINE_LENGTH];

static unsigned next_place[OBJECT_KIND_COUNT];

static inline void mark(enum object_kind kind, const struct entry *entry, bool is_quarantined)
{
    struct object *object = entry->placeholder.kind ? table_lookup(kind, entry->value) : NULL;
    if (object)
        POKE(object->is_quarantined, is_quarantined);
}

struct placeholder quarantined_add(enum object_kind kind, handle_value value,
                                   struct placeholder placeholder)
{
    lock_acquire(&table_lock);
    struct entry *entry = &entries[kind][next_place[kind]++ % QUARANTINE_LENGTH];
    struct placeholder old = entry->placeholder;
    mark(kind, entry, false);
    *entry = (struct entry){value, placeholder};
    mark(kind, entry, true);
    lock_release(&table_lock);
    return old;
}

struct placeholder quarantined_take(enum object_kind kind, unsigned place)
{
    struct entry *entry = &entries[kind][place];
    lock_acquire(&table_lock);
    struct placeholder old = entry->placeholder;
    mark(kind, entry, false);
    *entry = (struct entry){0};
    lock_release(&table_lock);
    return old;
}

void quarantined_forget(const struct object *object)
{
    lock_acquire(&table_lock);
    for (unsigned place = 0; place < QUARANTINE_LENGTH; place++)
        if (entries[object->kind][place].value == object->value)
            entries[object->kind][place] = (struct entry){0};
    lock_release(&table_lock);
}
