// The faults of the demo's damaged copy.
#pragma once

#include "model/checkpoint.h"

// Changes the files of the demo's model in NVFP4.
bool faults_plant(const Checkpoint *checkpoint, Error *error);
