#include "quant/element.h"

static const struct {
    const char *name;
    ElementFields fields;
} elements[] = {
    [ELEMENT_NONE] = {.name = "none"},
    [ELEMENT_E2M1] = {"e2m1", {1, 2, 1}},
    [ELEMENT_E2M3] = {"e2m3", {1, 2, 3}},
    [ELEMENT_E3M2] = {"e3m2", {1, 3, 2}},
    [ELEMENT_E4M3] = {"e4m3", {1, 4, 3}},
    [ELEMENT_E5M2] = {"e5m2", {1, 5, 2}},
    [ELEMENT_E4M3FNUZ] = {"e4m3fnuz", {1, 4, 3}},
    [ELEMENT_E5M2FNUZ] = {"e5m2fnuz", {1, 5, 2}},
    [ELEMENT_E8M0] = {"e8m0", {0, 8, 0}},
    [ELEMENT_F16] = {"f16", {1, 5, 10}},
    [ELEMENT_BF16] = {"bf16", {1, 8, 7}},
    [ELEMENT_F32] = {"f32", {1, 8, 23}},
    [ELEMENT_F64] = {"f64", {1, 11, 52}},
    [ELEMENT_UINT] = {.name = "uint"},
    [ELEMENT_INT] = {.name = "int"},
    [ELEMENT_SIGN] = {.name = "sign"},
    [ELEMENT_TABLE] = {.name = "table"},
    [ELEMENT_OPAQUE] = {.name = "block"},
};

const char *element_name(Element element) {
    return elements[element].name;
}

ElementFields element_fields(Element element) {
    return elements[element].fields;
}
