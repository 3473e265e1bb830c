// A hash table from names to indices. Starts zeroed. It borrows the names.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    struct NameSlot *slots;
    int64_t count, capacity;
} NameTable;

// Makes room for this many names at once, which saves growing.
void name_table_reserve(NameTable *table, int64_t count);

// Adds the name unless it is there already, and returns the index that it now has.
int64_t name_table_add(NameTable *table, const char *name, int64_t index);

// -1 when absent.
int64_t name_table_find(const NameTable *table, const char *name);

void name_table_free(NameTable *table);

uint64_t hash_bytes(const char *bytes, size_t length);
