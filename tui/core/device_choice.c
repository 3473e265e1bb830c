// Choosing the device. A runtime starts in the background, and the CPU works until it has.
#include <stdio.h>

#include "gpu/device.h"
#include "tui/core/core.h"

static const double REST_AFTER_SECONDS = 3;

typedef struct {
    Browser *browser;
    const ChosenDevice *chosen;
    bool is_required; // by the command line
} Request;

// Jobs may outlast a choice, so each device is made once and kept. nullptr for a name that is none.
static const ChosenDevice *device_named(Browser *browser, const char *choice) {
    for (int32_t i = 0; i < DEVICE_CHOICES; i++) {
        ChosenDevice *chosen = &browser->devices[i];
        if (!chosen->device) {
            snprintf(chosen->choice, sizeof chosen->choice, "%s", choice);
            chosen->device = device_create(choice);
        }
        if (!chosen->device || strcmp(chosen->choice, choice) == 0)
            return chosen->device ? chosen : nullptr;
    }
    return nullptr;
}

static void use(Browser *browser, const ChosenDevice *chosen) {
    browser->device = chosen;
    jobs_use_device(browser->jobs, chosen->device);
}

static bool start(Job *job) {
    const Request *request = job->request;
    return device_start(request->chosen->device, job->error.message, sizeof job->error.message);
}

static void finish(Job *job) {
    const Request *request = job->request;
    Browser *browser = request->browser;
    browser->starting_device = nullptr;
    if (job->state == JOB_DONE) {
        use(browser, request->chosen);
        return;
    }
    browser_say(browser, STYLE_ERROR, "%s is not available: %s", request->chosen->choice,
                job->error.message);
    if (request->is_required) {
        browser->failure = browser->message;
        browser->is_quitting = true;
    }
}

static bool choose(Browser *browser, const char *choice, bool is_required, Error *error) {
    static const JobKind kind = {.title = "starting the device",
                                 .lane = LANE_CHORE,
                                 .request_size = sizeof(Request),
                                 .run = start,
                                 .finish = finish};
    const ChosenDevice *chosen = device_named(browser, choice);
    if (!chosen)
        return error_set(error, "%s is not a device: use auto, cpu, cuda[:N] or hip[:N]", choice);
    if (browser->starting_device)
        job_forget(browser->starting_device);
    Job *job = jobs_start(browser->jobs, &kind, &(Request){browser, chosen, is_required});
    browser->starting_device = job_is_active(job) ? job : nullptr;
    return true;
}

bool browser_start_devices(Browser *browser) {
    const char *choice = browser->options->device ? browser->options->device : "auto";
    use(browser, device_named(browser, strcmp(choice, "auto") == 0 ? "auto" : "cpu"));
    return choose(browser, choice, true, &browser->failure);
}

static void suggest(Browser *, Prompt *prompt) {
    prompt_offer(prompt, "auto", "a card where it pays, else the processor");
    prompt_offer(prompt, "cpu", "the processor");
    prompt_offer(prompt, "cuda", "an NVIDIA card; cuda:1 for the second");
    prompt_offer(prompt, "hip", "an AMD card; hip:1 for the second");
}

static void accept(Browser *browser, const char *choice) {
    Error error;
    if (!choose(browser, choice, false, &error))
        browser_say(browser, STYLE_ERROR, "%s", error.message);
}

void browser_ask_device(Browser *browser) {
    static const Question question = {
        .label = "device", .suggest = suggest, .picks = true, .accept = accept};
    browser_ask(browser, &question, "");
}

static bool rest(Job *job) {
    device_rest(((const ChosenDevice *)job->request)->device);
    return true;
}

double browser_tend_device(Browser *browser) {
    static const JobKind resting = {
        .lane = LANE_CHORE, .request_size = sizeof(ChosenDevice), .run = rest};
    Error notice;
    if (device_take_notice(browser->device->device, notice.message, sizeof notice.message))
        browser_say(browser, STYLE_WARNING, "%s", notice.message);
    const double last_used = jobs_status(browser->jobs).card_last_used;
    const double due = last_used + REST_AFTER_SECONDS - seconds_now();
    if (last_used <= browser->last_rested)
        return -1;
    if (due > 0)
        return due;
    browser->last_rested = seconds_now();
    for (int32_t i = 0; i < DEVICE_CHOICES && browser->devices[i].device; i++)
        jobs_start(browser->jobs, &resting, &browser->devices[i]);
    return -1;
}

void browser_destroy_devices(Browser *browser) {
    for (int32_t i = 0; i < DEVICE_CHOICES && browser->devices[i].device; i++)
        device_destroy(browser->devices[i].device);
}
