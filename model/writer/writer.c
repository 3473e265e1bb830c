#include "model/writer/writer.h"

#include <libgen.h>
#include <sys/statvfs.h>

#include "model/writer/side_files.h"
#include "model/writer/staging.h"
#include "model/writer/stream.h"

static bool opened_soundly(const Checkpoint *checkpoint, const char *otherwise, Error *error) {
    for (int64_t i = 0; i < checkpoint->findings.count; i++)
        if (checkpoint->findings.items[i].severity == SEVERITY_ERROR)
            return error_set(error, "%s: %s", otherwise, checkpoint->findings.items[i].message);
    return true;
}

static bool check_source(const Checkpoint *source, const Selection *selection, Error *error) {
    if (!opened_soundly(source, "the source is damaged", error))
        return false;
    for (int64_t i = 0; i < selection->count; i++)
        if (selection->weights[i]->problem)
            return error_set(error, "%s cannot be read: %s", selection->weights[i]->name,
                             selection->weights[i]->problem);
    return true;
}

static bool check_unchanged(const Checkpoint *source, Error *error) {
    for (int64_t i = 0; i < source->shard_count; i++)
        if (shard_changed(&source->shards[i]))
            return error_set(error, "%s changed while it was read", source->shards[i].path);
    return true;
}

// An unusual name could be grouped otherwise once its scales stand beside it.
static bool check_result(const Runner *runner, const char *folder, Error *error) {
    Checkpoint *result = checkpoint_open(&folder, 1, runner->threads, error);
    if (!result)
        return false;
    const bool sound = opened_soundly(result, "it would not read back in this layout", error);
    checkpoint_close(result);
    return sound;
}

// Better said now than an hour into the work. Some file systems report no size at all.
static bool check_space(const char *parent, int64_t bytes, Error *error) {
    struct statvfs space;
    if (statvfs(parent, &space) != 0 || space.f_blocks == 0)
        return true;
    const double available = (double)space.f_bavail * (double)space.f_frsize;
    return (double)bytes <= available ||
           error_set(error, "the checkpoint needs %.1f MB, and the disk of %s has %.1f MB free",
                     (double)bytes / 1e6, parent, available / 1e6);
}

static WriteOutcome fill(const Runner *runner, Plan *plan, const Declaration *declaration,
                         const char *folder, const TrialSink *sink, TrialSummary *summary,
                         Error *error) {
    if (!output_create(&plan->output, folder, error))
        return WRITE_FAILED;
    const WriteOutcome outcome = stream_tensors(runner, plan, sink, summary, error);
    if (outcome != WRITE_DONE)
        return outcome;
    if (!check_unchanged(plan->source, error))
        return WRITE_BAD_SOURCE;
    if (!side_files_write(plan, declaration, folder, error) ||
        !output_finish(&plan->output, folder, error) || !check_result(runner, folder, error))
        return WRITE_FAILED;
    if (runner->progress->cancelled) {
        error_set(error, "cancelled");
        return WRITE_CANCELLED;
    }
    return path_publish(folder, plan->request->folder, error) ? WRITE_DONE : WRITE_FAILED;
}

static WriteOutcome write_planned(const Runner *runner, Plan *plan, const Declaration *declaration,
                                  const TrialSink *sink, WriteReport *report, Error *error) {
    report->layout = output_layout_name(plan->spelling->layout);
    report->bytes = plan->output.header_bytes + plan->output.data_bytes;
    const char *parent = dirname(arena_printf(&plan->output.arena, "%s", plan->request->folder));
    Staging staging;
    if (!check_space(parent, report->bytes, error) || !staging_open(&staging, parent, error))
        return WRITE_FAILED;
    const WriteOutcome outcome =
        fill(runner, plan, declaration, staging.path, sink, &report->summary, error);
    staging_close(&staging);
    return outcome;
}

WriteOutcome checkpoint_write(const Runner *runner, const WriteRequest *request,
                              const TrialSink *sink, WriteReport *report, Error *error) {
    *report = (WriteReport){};
    if (!path_is_free(request->folder, error))
        return WRITE_REFUSED;
    WriteOutcome outcome = WRITE_BAD_SOURCE;
    if (check_source(request->source, request->trial.selection, error)) {
        Plan plan;
        Declaration declaration = {};
        outcome = plan_make(&plan, request, error) && declaration_make(&plan, &declaration, error)
                      ? write_planned(runner, &plan, &declaration, sink, report, error)
                      : WRITE_REFUSED;
        declaration_free(&declaration);
        plan_free(&plan);
    }
    if (outcome != WRITE_DONE && outcome != WRITE_REFUSED)
        error_set(error, "%s was not written: %s", request->folder, error->message);
    return outcome;
}
