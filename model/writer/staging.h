// A folder that is filled out of sight, and then appears whole or not at all.
#pragma once

#include <sys/types.h>

#include "model/support/error.h"

typedef struct {
    char *path; // the folder to fill
    pid_t sweeper;
    int lifeline; // when this closes, for whatever reason, the sweeper removes what is left
} Staging;

// Makes an empty folder under a hidden name in `parent`.
bool staging_open(Staging *staging, const char *parent, Error *error);

// Removes whatever was not moved out of it, and waits until that is done.
void staging_close(Staging *staging);

// Refuses a path at which anything exists, a dangling link included.
bool path_is_free(const char *path, Error *error);

// Moves a file or a folder within its file system, and never over anything.
bool path_publish(const char *from, const char *to, Error *error);
