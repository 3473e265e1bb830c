// Tensors grouped by the path that they share.
#pragma once

#include "model/layout/draft.h"
#include "model/opening/opening.h"

typedef struct {
    const char *path;
    ModulePart *parts;
    int64_t count;
} Module;

typedef struct {
    Module *items;
    int64_t count;
    ModulePart *parts; // of all the modules
} Modules;

// The paths go into the opening's scratch arena.
Modules modules_of(Opening *opening);
void modules_free(Modules *modules);
