// The files beside a written checkpoint's shards: its configs, its tokenizer and the like.
#pragma once

#include "model/writer/declare.h"

bool side_files_write(const Plan *plan, const Declaration *declaration, const char *folder,
                      Error *error);
