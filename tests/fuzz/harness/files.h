// The files that one input becomes, in a scratch folder.
#pragma once

#include <stdint.h>
#include <stdio.h>

const char *files_folder(void);
void files_clear(void);

// Characters that could lead out of the folder become '_'. The caller closes the file.
FILE *files_create(const char *name);

// Appends arbitrary bytes, the same each time. After the first 64 KiB they are a hole.
void files_pad(FILE *file, int64_t size);
