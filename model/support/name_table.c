#include "model/support/name_table.h"

#include <string.h>

#include "model/support/memory.h"

typedef struct NameSlot {
    const char *name;
    uint32_t hash;
    int32_t index;
} NameSlot;

static uint64_t mixed(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ (hash >> 32);
}

static uint64_t keyed_hash(uint64_t odd_key, const char *bytes, size_t length) {
    uint64_t hash = length;
    uint64_t word = 0;
    for (; length >= sizeof word; bytes += sizeof word, length -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = mixed(hash, word) * odd_key;
    }
    for (word = 0; length > 0; length--)
        word = word << 8 | (uint8_t)bytes[length - 1];
    return mixed(mixed(hash, word) * odd_key, 0);
}

uint64_t hash_bytes(const char *bytes, size_t length) {
    return keyed_hash(1, bytes, length);
}

// Names that a file chose to collide would take quadratic time, so each run has its own key, from
// an address that the loader randomises.
static uint32_t hash_name(const char *name) {
    static const char anchor = 0;
    return (uint32_t)keyed_hash(mixed(0, (uintptr_t)&anchor) | 1, name, strlen(name));
}

static NameSlot *slot_for(const NameTable *table, const char *name, uint32_t hash) {
    for (int64_t at = hash;; at++) {
        NameSlot *slot = &table->slots[at & (table->capacity - 1)];
        if (!slot->name || (slot->hash == hash && strcmp(slot->name, name) == 0))
            return slot;
    }
}

void name_table_reserve(NameTable *table, int64_t count) {
    if (2 * count <= table->capacity)
        return;
    const NameTable old = *table;
    for (table->capacity = 16; table->capacity < 2 * count;)
        table->capacity *= 2;
    table->slots = NEW(NameSlot, table->capacity);
    for (int64_t i = 0; i < old.capacity; i++)
        if (old.slots[i].name)
            *slot_for(table, old.slots[i].name, old.slots[i].hash) = old.slots[i];
    free(old.slots);
}

int64_t name_table_add(NameTable *table, const char *name, int64_t index) {
    name_table_reserve(table, table->count + 1);
    const uint32_t hash = hash_name(name);
    NameSlot *slot = slot_for(table, name, hash);
    if (!slot->name) {
        *slot = (NameSlot){name, hash, (int32_t)index};
        table->count++;
    }
    return slot->index;
}

int64_t name_table_find(const NameTable *table, const char *name) {
    if (table->count == 0)
        return -1;
    const NameSlot *slot = slot_for(table, name, hash_name(name));
    return slot->name ? slot->index : -1;
}

void name_table_free(NameTable *table) {
    free(table->slots);
    *table = (NameTable){};
}
