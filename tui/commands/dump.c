#include "model/analysis/dump.h"
#include "tui/commands/command.h"
#include "tui/commands/inputs.h"
#include "tui/text.h"

// With --expert, --slice is of that one matrix.
static bool choose_slice(const Invocation *invocation, const Weight *weight, Slice *slice,
                         Error *error) {
    *slice = slice_whole(&weight->shape);
    int32_t first_axis = 0;
    if (invocation->selection.expert >= 0 && weight_is_stack(weight)) {
        const Index index =
            shape_index(&weight->shape, invocation->selection.expert * weight->rows * weight->cols);
        for (; first_axis < weight->shape.rank - 2; first_axis++)
            slice->axes[first_axis] = (SliceAxis){index.dims[first_axis], 1, 1, true};
    }
    const Shape shape = slice_shape(slice);
    const char *text = option_text(invocation->arguments, OPTION_SLICE);
    return !text || slice_parse(slice, first_axis, text, error) ||
           error_set(error, "--slice %s does not fit the shape %s: %s", text,
                     text_shape(&shape).text, error->message);
}

Status command_dump(Invocation *invocation) {
    const Weight *weight = inputs_weight(invocation);
    if (!weight)
        return STATUS_FOUND;
    Slice slice;
    if (!choose_slice(invocation, weight, &slice, &invocation->error))
        return STATUS_FAILED;
    const char *path = option_text(invocation->arguments, OPTION_OUTPUT_FILE);
    const DumpOutcome outcome =
        dump_weight(&invocation->runner, weight, &slice, path, &invocation->error);
    if (outcome != DUMP_DONE)
        return outcome == DUMP_UNREADABLE ? STATUS_FOUND : STATUS_FAILED;
    const Shape shape = slice_shape(&slice);
    if (!invocation->json) {
        print_line(STYLE_PLAIN, "Wrote %s: float32, %s", path, text_shape(&shape).text);
        return STATUS_DONE;
    }
    emit_text(invocation->json, "name", weight->name);
    emit_text(invocation->json, "output", path);
    emit_shape(invocation->json, "shape", &shape);
    return STATUS_DONE;
}
