// Whether two tallies agree: exactly in what is counted, and closely in what is summed.
#pragma once

#include <stddef.h>

#include "quant/pass.h"

// False, naming the first figure that differs and both its values.
bool tallies_agree(const Pass *pass, const Tally *actual, const Tally *expected, char *problem,
                   size_t size);
