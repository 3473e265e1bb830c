#include "tui/views/common.h"

bool browser_can_show(Browser *browser, Area area, Gauge gauge) {
    const Weight *weight = browser->place.weight;
    const char *obstacle = weight ? session_obstacle(browser->session, weight, gauge) : nullptr;
    if (!weight)
        draw_notice(area, STYLE_MUTED, "There is no weight to show.");
    else if (obstacle)
        draw_notice(area, STYLE_WARNING, "%s: %s", weight->name, obstacle);
    else if (weight_values(weight) == 0)
        draw_notice(area, STYLE_MUTED, "%s has no values.", weight->name);
    return weight && !obstacle && weight_values(weight) > 0;
}

bool job_can_show(const Job *job, Area area) {
    if (job->state == JOB_FAILED)
        draw_notice(area, STYLE_ERROR, "%s", job->error.message);
    else if (job->state == JOB_CANCELLED)
        draw_notice(area, STYLE_MUTED, "cancelled");
    else if (job->state != JOB_DONE)
        draw_notice(area, STYLE_MUTED, "%s…", job->kind->title);
    return job->state == JOB_DONE;
}

Style style_of_weight(const Weight *weight) {
    return style_of_bits(8 * (double)weight_bytes(weight) / (double)weight_values(weight));
}

void pen_place(Pen *pen, const Place *place) {
    const Weight *weight = place->weight;
    Pen name = pen_take(pen, clamp_i32(text_width(weight->name), 0, pen_room(pen) * 2 / 3));
    pen_name(&name, STYLE_STRONG, weight->name);
    pen_fact(pen, "", style_of_weight(weight), "%s", weight->format);
    if (weight_is_stack(weight) && place->matrix < 0)
        pen_fact(pen, "", STYLE_PLAIN, "all experts");
    else if (weight_is_stack(weight))
        pen_fact(pen, "expert", STYLE_PLAIN, "%lld", (long long)place->matrix);
    pen_fact(pen, "", STYLE_MUTED, "%s", text_shape(&weight->shape).text);
}

void pen_mark(Pen *pen, Mark mark) {
    pen_left(pen, 2, mark == MARK_ERROR ? STYLE_ERROR : STYLE_WARNING,
             mark == MARK_ERROR     ? "✗"
             : mark == MARK_WARNING ? "!"
                                    : " ");
}

Label gauge_label(const Session *session, Gauge gauge) {
    if (gauge == GAUGE_REFERENCE)
        return label_printf("%s", session->reference->name);
    return label_printf("trial %s%s", gauge_name(gauge),
                        gauge_ties(gauge) == TIES_ZERO ? ", ties to zero" : "");
}

Label text_percent(double share) {
    const double percent = 100 * share;
    if (!isfinite(share))
        return text_number(share, 1);
    if (percent != 0 && (fabs(percent) < 0.001 || fabs(percent) >= 1e4))
        return label_printf("%.0e%%", percent);
    const double size = fabs(percent);
    return label_printf("%.*f%%",
                        size == 0 || size >= 99.95 ? 0
                        : size >= 9.995            ? 1
                        : size >= 0.1              ? 2
                                                   : 3,
                        percent);
}

Label text_decibels(double value) {
    return isfinite(value) ? label_printf("%.1f dB", value) : text_number(value, 1);
}

Label text_fixed(double value, int32_t decimals) {
    return fabs(value) < 1000 ? label_printf("%.*f", decimals, value) : text_number(value, 3);
}

Label text_fitting(double value, int32_t cols) {
    Label text = label_printf("%.4g", value + 0.0);
    for (int32_t digits = 3; digits > 0 && (int32_t)strlen(text.text) > cols; digits--)
        text = label_printf("%.*g", digits, value);
    return text;
}

void pen_choice(Pen *pen, const char *word, bool is_chosen) {
    pen_inked(pen,
              is_chosen ? theme_ink(STYLE_STRONG, BACKDROP_SELECTED)
                        : theme_ink(STYLE_MUTED, BACKDROP_NONE),
              label_printf(" %s ", word).text);
}

static const char *const statistic_names[STATISTIC_COUNT] = {
    "rms", "mean", "min", "max", "zeros", "non-finite", "std", "values"};

Label statistic_text(const Moments *moments, Statistic statistic) {
    const int64_t count = moments->finite + moments->non_finite;
    const double figures[STATISTIC_COUNT] = {[STATISTIC_RMS] = moments_rms(moments),
                                             [STATISTIC_MEAN] = moments->mean,
                                             [STATISTIC_MIN] = moments->min,
                                             [STATISTIC_MAX] = moments->max,
                                             [STATISTIC_STD] = moments_std(moments)};
    switch (statistic) {
    case STATISTIC_ZEROS: return text_percent((double)moments->zeros / (double)count);
    case STATISTIC_NON_FINITE: return text_count(moments->non_finite);
    case STATISTIC_VALUES: return text_count(count);
    default:
        return text_number(moments->finite ? figures[statistic] : NAN,
                           statistic == STATISTIC_MEAN ? 3 : 4);
    }
}

void pen_statistic(Pen *pen, int32_t label_cols, int32_t cols, const Moments *moments,
                   Statistic statistic) {
    const bool is_bad = statistic == STATISTIC_NON_FINITE && moments->non_finite > 0;
    const Label text = statistic_text(moments, statistic);
    const int32_t name_cols = text_width(statistic_names[statistic]);
    pen_text(pen, STYLE_MUTED, "%s", statistic_names[statistic]);
    pen_right(pen, label_cols + cols - name_cols, is_bad ? STYLE_ERROR : STYLE_PLAIN, "%s%s",
              is_bad ? "✗ " : "", text.text);
}

void pen_statistics(Pen *pen, const Summary *summary) {
    const Moments *moments = &summary->moments;
    pen_text(pen, summary->is_sample ? STYLE_WARNING : STYLE_PLAIN, "%s values%s",
             statistic_text(moments, STATISTIC_VALUES).text, summary->is_sample ? " sampled" : "");
    if (moments->non_finite)
        pen_fact(pen, "", STYLE_ERROR, "✗ %s non-finite", text_count(moments->non_finite).text);
    static const Statistic order[] = {STATISTIC_RMS, STATISTIC_MIN, STATISTIC_MAX, STATISTIC_ZEROS,
                                      STATISTIC_MEAN};
    for (int32_t i = 0; i < COUNT_OF(order); i++)
        pen_fact(pen, statistic_names[order[i]], STYLE_PLAIN, "%s",
                 statistic_text(moments, order[i]).text);
}

void pen_error(Pen *pen, const ErrorFigures *figures) {
    pen_fact(pen, "rel rms", STYLE_STRONG, "%s", text_percent(figures->rel_rms).text);
    pen_fact(pen, "norm", STYLE_PLAIN, "%s", text_fixed(figures->norm_ratio, 4).text);
    pen_fact(pen, "cosine", STYLE_PLAIN, "%s", text_fixed(figures->cosine, 5).text);
    pen_fact(pen, "sqnr", STYLE_PLAIN, "%s", text_decibels(figures->sqnr_db).text);
}

// No format of four bits or more errs by 20%, and none at all by 60%.
Style style_of_error(double rel_rms) {
    return rel_rms == 0    ? STYLE_GOOD
           : rel_rms < 0.2 ? STYLE_PLAIN
           : rel_rms < 0.6 ? STYLE_WARNING
                           : STYLE_ERROR;
}
