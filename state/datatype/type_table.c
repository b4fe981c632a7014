#include "state/datatype/type_table.h"

const struct type_entry *type_table_find(const struct type_table *table, uintptr_t key)
{
    struct type_entry *entry;
    HASH_FIND(hh, table->entries, &key, sizeof key, entry);
    return entry;
}

const struct type_entry *type_table_add(struct type_table *table, uintptr_t key,
                                        const struct datatype *type, int64_t number)
{
    struct type_entry *entry = malloc(sizeof *entry);
    if (entry) {
        *entry = (struct type_entry){.key = key, .type = type, .number = number};
        HASH_ADD(hh, table->entries, key, sizeof key, entry);
        if (entry->hh.tbl)
            return entry;
    }
    free(entry);
    datatype_release(type);
    return NULL;
}

void type_table_clear(struct type_table *table)
{
    HASH_FREE_EACH (entry, table->entries)
        datatype_release(entry->type);
}
