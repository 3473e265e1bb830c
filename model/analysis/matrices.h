// Steps through the matrices of some weights. A weight with none, or one that cannot be read, gets
// one step all the same, so that it is reported.
#pragma once

#include "model/view.h"

typedef struct {
    int64_t expert; // as in a Selection
    int64_t index;  // of the weight
    int64_t step;   // within it
} MatrixCursor;

// The view of the cursor's matrix in its current weight. The cursor then moves on, if need be to
// the next weight.
View matrix_cursor_take(MatrixCursor *cursor, const Weight *weight,
                        View (*make_view)(const Weight *weight, int64_t matrix));

bool is_first_matrix(const View *view, int64_t expert);
bool is_last_matrix(const View *view, int64_t expert);

// The values that the steps of a weight cover.
int64_t selected_values(const Weight *weight, int64_t expert);

// The first problem among a weight's matrices.
typedef struct {
    bool found;
    Error error;
} FirstProblem;

void first_problem_note(FirstProblem *first, const char *problem);

static inline const char *first_problem(const FirstProblem *first) {
    return first->found ? first->error.message : nullptr;
}
