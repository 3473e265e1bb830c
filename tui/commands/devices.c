// `devices`: what there is to run on, and with --test whether its kernels are right and how fast.
#include <fnmatch.h>
#include <unistd.h>

#include "gpu/proof/rate.h"
#include "gpu/proof/verify.h"
#include "tui/commands/command.h"

typedef struct {
    Invocation *invocation;
    Device *device; // nullptr for the CPU
    const char *name;
} Subject;

typedef struct {
    char text[48];
} TestName;

static TestName verification_name(int32_t format) {
    TestName name;
    snprintf(name.text, sizeof name.text, "verify %s", sample_format(format, 1, 1).name);
    return name;
}

static bool is_wanted(const Invocation *invocation, const char *name) {
    const Texts *globs = &invocation->arguments->options[OPTION_MATCH];
    for (int32_t i = 0; i < globs->count; i++)
        if (fnmatch(globs->items[i], name, 0) == 0)
            return true;
    return globs->count == 0;
}

static void show_status(const Subject *subject, const char *work) {
    char text[128];
    snprintf(text, sizeof text, "%.32s: %.64s", subject->name, work);
    if (isatty(STDERR_FILENO))
        print_status(text);
}

static bool verify(const Subject *subject, Verification *verification) {
    int32_t formats = 0;
    bool agreed = true;
    for (int32_t i = 0; agreed && i < sample_format_count(); i++) {
        const TestName name = verification_name(i);
        if (!is_wanted(subject->invocation, name.text))
            continue;
        show_status(subject, name.text);
        agreed = verify_format(subject->device, i, verification);
        formats++;
    }
    if (subject->invocation->json) {
        emit_integer(subject->invocation->json, "formats", formats);
        emit_integer(subject->invocation->json, "passes", verification->passes);
    } else if (agreed && formats) {
        print_line(STYLE_GOOD, "%d passes over %d format%s agree with the C reference",
                   verification->passes, formats, formats == 1 ? "" : "s");
    }
    return agreed;
}

static void put_rate(Emitter *json, Table *table, const char *name, const Rate *rate) {
    static const char *const keys[] = {"host_values_per_second", "host_bytes_per_second",
                                       "resident_values_per_second", "resident_bytes_per_second"};
    const double figures[] = {rate->streamed_values, rate->streamed_bytes, rate->resident_values,
                              rate->resident_bytes};
    if (json) {
        emit_object(json, nullptr);
        emit_text(json, "name", name);
        for (int32_t i = 0; i < COUNT_OF(figures); i++)
            emit_number(json, keys[i], figures[i]);
        emit_close(json);
        return;
    }
    table_cell(table, STYLE_PLAIN, name);
    for (int32_t i = 0; i < COUNT_OF(figures); i++) {
        char text[32];
        snprintf(text, sizeof text, figures[i] < 1e10 ? "%.2g" : "%.0f", figures[i] * 1e-9);
        table_cell(table, i % 2 ? STYLE_FAINT : STYLE_STRONG, text);
    }
    table_end_row(table);
}

static bool time_kernels(const Subject *subject, char *problem, size_t size) {
    static const Column columns[] = {{.title = "pass"},
                                     {.title = "from host, G values/s", .right = true},
                                     {.title = "GB/s", .right = true},
                                     {.title = "resident, G values/s", .right = true},
                                     {.title = "GB/s", .right = true}};
    Emitter *json = subject->invocation->json;
    Table *table = table_create(columns, COUNT_OF(columns));
    if (json)
        emit_array(json, "rates");
    bool sound = true;
    for (int32_t i = 0; sound && subject->device && i < rate_count(); i++) {
        if (!is_wanted(subject->invocation, rate_name(i)))
            continue;
        Rate rate;
        show_status(subject, rate_name(i));
        sound = rate_measure(subject->device, i, &rate, problem, size);
        if (sound)
            put_rate(json, table, rate_name(i), &rate);
    }
    if (json)
        emit_close(json);
    table_finish(table);
    return sound;
}

static bool test_device(Invocation *invocation, const DeviceInfo *info) {
    const bool is_cpu = strcmp(info->name, "cpu") == 0;
    const Subject subject = {invocation, is_cpu ? nullptr : device_create(info->name), info->name};
    if (!invocation->json) {
        print_newline();
        print_line(STYLE_ACCENT, "%s %s", info->name, info->description);
    }
    Verification result = {};
    const bool passed =
        (is_cpu || device_start(subject.device, result.problem, sizeof result.problem)) &&
        verify(&subject, &result) && time_kernels(&subject, result.problem, sizeof result.problem);
    device_destroy(subject.device);
    if (invocation->json) {
        emit_bool(invocation->json, "passed", passed);
        emit_text(invocation->json, "problem", passed ? nullptr : result.problem);
    } else if (!passed) {
        print_line(STYLE_BAD, "FAILED: %s", result.problem);
    }
    return passed;
}

// --device narrows the test, to one device or to all of a vendor's.
static bool is_tested(const Invocation *invocation, const DeviceInfo *info) {
    if (!option_given(invocation->arguments, OPTION_TEST) || !info->available)
        return false;
    const char *choice = option_text(invocation->arguments, OPTION_DEVICE);
    if (!choice || strcmp(choice, "auto") == 0)
        return true;
    const size_t length = strlen(choice);
    return strncmp(info->name, choice, length) == 0 &&
           (info->name[length] == '\0' || info->name[length] == ':');
}

static bool selects_a_test(const Invocation *invocation) {
    for (int32_t i = 0; i < rate_count(); i++)
        if (is_wanted(invocation, rate_name(i)))
            return true;
    for (int32_t i = 0; i < sample_format_count(); i++)
        if (is_wanted(invocation, verification_name(i).text))
            return true;
    return false;
}

static void print_devices(const DeviceInfo *devices, int32_t count) {
    static const Column columns[] = {{.title = "device"}, {.title = "state"}, {.title = ""}};
    Table *table = table_create(columns, COUNT_OF(columns));
    for (const DeviceInfo *info = devices; info < devices + count; info++) {
        char text[sizeof info->description + sizeof info->reason + 2];
        snprintf(text, sizeof text, "%s%s%s", info->description,
                 *info->description && *info->reason ? ": " : "", info->reason);
        table_cell(table, STYLE_STRONG, info->name);
        table_cell(table, info->available ? STYLE_GOOD : STYLE_FAINT,
                   info->available ? "available" : "unavailable");
        table_remark(table, STYLE_PLAIN, text);
    }
    table_finish(table);
}

Status command_devices(Invocation *invocation) {
    if (option_given(invocation->arguments, OPTION_TEST) && !selects_a_test(invocation))
        return command_fail(invocation, "no test matches; their names are like 'verify nvfp4' "
                                        "and 'stats bf16'");
    DeviceInfo devices[DEVICE_LIMIT];
    const int32_t count = devices_list(devices);
    Emitter *json = invocation->json;
    if (json)
        emit_array(json, "devices");
    else
        print_devices(devices, count);
    bool passed = true;
    for (const DeviceInfo *info = devices; info < devices + count; info++) {
        if (json) {
            emit_object(json, nullptr);
            emit_text(json, "name", info->name);
            emit_text(json, "description", *info->description ? info->description : nullptr);
            emit_bool(json, "available", info->available);
            emit_text(json, "reason", info->available ? nullptr : info->reason);
        }
        if (is_tested(invocation, info))
            passed &= test_device(invocation, info);
        if (json)
            emit_close(json);
    }
    if (json)
        emit_close(json);
    return passed ? STATUS_DONE : STATUS_FOUND;
}
