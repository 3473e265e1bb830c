#pragma once

#include "quant/product.h"

void KERNEL(panel_product)(const Panel *panel, Operand x, double *sums);
