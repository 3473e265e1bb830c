// A small generated mixture-of-experts model, in several forms. Every run gives the same bytes.
#pragma once

#include "model/support/error.h"

#include <stdint.h>

// The checkpoints, as subfolders of the demo's folder.
#define DEMO_BF16 "moe-bf16" // the reference of the others
#define DEMO_MXFP4 "moe-mxfp4"
#define DEMO_NVFP4 "moe-nvfp4"
#define DEMO_DAMAGED "moe-nvfp4-damaged"

// Makes the folder if it is absent. Fails, having written nothing, if it holds one of the above.
bool demo_write(const char *folder, int32_t threads, Error *error);

// Writes the demo to a temporary folder that is removed at exit. Returns its path, or nullptr.
const char *demo_temporary(int32_t threads, Error *error);
