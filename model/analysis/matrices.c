#include "model/analysis/matrices.h"

static MatrixRange steps_of(const Weight *weight, int64_t expert) {
    const MatrixRange range = weight_matrices(weight, expert);
    const bool has_values = !weight->problem && weight_values(weight) > 0;
    return has_values && range.end > range.first ? range : (MatrixRange){0, 0};
}

View matrix_cursor_take(MatrixCursor *cursor, const Weight *weight,
                        View (*make_view)(const Weight *weight, int64_t matrix)) {
    const MatrixRange steps = steps_of(weight, cursor->expert);
    View view = make_view(weight, steps.first + cursor->step);
    if (steps.end == 0)
        view.rows = view.cols = 0;
    if (steps.first + ++cursor->step >= steps.end)
        *cursor = (MatrixCursor){cursor->expert, cursor->index + 1, 0};
    return view;
}

bool is_first_matrix(const View *view, int64_t expert) {
    return view->parts[0].matrix == steps_of(view->parts[0].weight, expert).first;
}

bool is_last_matrix(const View *view, int64_t expert) {
    return view->parts[0].matrix + 1 >= steps_of(view->parts[0].weight, expert).end;
}

int64_t selected_values(const Weight *weight, int64_t expert) {
    const MatrixRange steps = steps_of(weight, expert);
    return (steps.end - steps.first) * weight->rows * weight->cols;
}

void first_problem_note(FirstProblem *first, const char *problem) {
    if (problem && !first->found) {
        first->found = true;
        error_set(&first->error, "%s", problem);
    }
}
