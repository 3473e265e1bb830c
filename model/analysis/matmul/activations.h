// The input of a product, in each form that is multiplied. Rows are padded with zeros.
#pragma once

#include "model/analysis/matmul.h"
#include "quant/product.h"

typedef struct {
    Operand given;
    Operand decoded; // `given` itself, unless the request quantises the activations
    Operand packed;  // E2M1 elements and block scales; no elements unless they are FP4
    float global;
    float *memory;
} Activations;

// Sets the result's input scale too. Free `memory` afterwards, even if it fails.
MatmulOutcome activations_prepare(const MatmulRequest *request, Activations *activations,
                                  MatmulResult *result, Error *error);

// Turns E2M1 codes into their values.
void fp4_elements(const uint8_t *codes, int64_t count, float *elements);
