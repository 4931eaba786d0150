#include "cli/reporter.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/memory_stream.h"
#include "base/timer.h"
#include "cli/console.h"
#include "cli/outcome_text.h"
#include "cli/signals.h"
#include "run/runner.h"

enum {
    FEW_INPUTS = 32,
};

// An outcome as text. Its messages come first, and then what standard output gets.
typedef struct Printout {
    TAILQ_ENTRY(Printout) link;
    size_t index;
    char *text;
    size_t message_length, length;
} Printout;

TAILQ_HEAD(Printouts, Printout);

typedef struct {
    Context *context;
    const Job *job;
    const CommonOptions *options;
    bool to_terminal;
    double began_ms;

    pthread_mutex_t lock;
    struct Printouts waiting; // These wait, in input order, for an earlier input to finish.
    size_t count, printed, finished, failures, skipped, on_gpu;
    Failure last_failure;
    double stage_ms[STAGE_COUNT];
    Report own;
} Reporter;

bool flush_standard_output(Report *report) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    return fail_to_write("-", report);
}

static void begin(void *context, size_t input_count) {
    Reporter *reporter = context;
    reporter->count = input_count;
    // Each queue to the GPU slows CUDA's start and end, and a few images need only one.
    if (input_count <= FEW_INPUTS && !reporter->context->gpu_start.has_thread)
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", false);
}

static void free_printout(Printout *printout) {
    if (printout)
        free(printout->text);
    free(printout);
}

// Returns NULL if memory is short.
static Printout *render(const Reporter *reporter, const Outcome *outcome) {
    Printout *printout = calloc(1, sizeof *printout);
    MemoryStream memory;
    FILE *out = printout ? memory_stream_open(&memory) : NULL;
    if (out) {
        printout->index = outcome->index;
        write_report(&outcome->report, outcome->input, out);
        fflush(out);
        printout->message_length = memory.size;
        const GivenCommand *given = reporter->job->commands;
        bool written = true;
        if (given->command->describe)
            written = given->command->describe(given->settings, outcome->input,
                                               &outcome->piece->source, &outcome->report, out);
        else if (reporter->options->json)
            written = write_json(reporter->job, outcome, out);
        else if (!reporter->options->quiet)
            write_paths(reporter->job, outcome, reporter->to_terminal, out);
        written = memory_stream_close(out, &memory) && written;
        printout->text = memory.bytes;
        printout->length = memory.size;
        if (written)
            return printout;
    }
    free_printout(printout);
    return NULL;
}

static void describe_in_detail(const Outcome *outcome) {
    const char *input = outcome->input ? outcome->input : "new image";
    if (outcome->skipped)
        log_message(LOG_DETAIL, "%s: skipped, since %s", input,
                    outcome->outputs.count ? "its outputs exist" : "it has no errors");
    else if (!failed(&outcome->report))
        log_message(LOG_DETAIL, "%s: %s, %.1f ms, peak_bytes %zu", input,
                    outcome->on_gpu ? "gpu" : "cpu", total_of_stages(&outcome->clock),
                    outcome->peak_bytes);
}

static void tally(Reporter *reporter, const Outcome *outcome) {
    reporter->finished++;
    reporter->skipped += outcome->skipped;
    reporter->on_gpu += outcome->on_gpu;
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        reporter->stage_ms[stage] += outcome->clock.ms[stage];
    if (failed(&outcome->report)) {
        reporter->failures++;
        reporter->last_failure = outcome->report.failure;
    }
}

static void enqueue(Reporter *reporter, Printout *printout) {
    Printout *before = TAILQ_LAST(&reporter->waiting, Printouts);
    while (before && before->index > printout->index)
        before = TAILQ_PREV(before, Printouts, link);
    if (before)
        TAILQ_INSERT_AFTER(&reporter->waiting, before, printout, link);
    else
        TAILQ_INSERT_HEAD(&reporter->waiting, printout, link);
}

// After the last input everything is printed, even if a printout is missing for lack of memory.
static void print_what_is_due(Reporter *reporter) {
    bool is_last = reporter->finished == reporter->count;
    Printout *printout = TAILQ_FIRST(&reporter->waiting);
    for (Printout *next; printout && (is_last || printout->index == reporter->printed);
         printout = next) {
        console_print(printout->text, printout->message_length, stderr);
        console_print(printout->text + printout->message_length,
                      printout->length - printout->message_length, stdout);
        next = TAILQ_NEXT(printout, link);
        // Paths and messages may share a file, and must keep their order there.
        if (!next || next->index != printout->index + 1 || next->message_length)
            flush_standard_output(&reporter->own);
        reporter->printed++;
        TAILQ_REMOVE(&reporter->waiting, printout, link);
        free_printout(printout);
    }
}

static void finish(void *context, const Outcome *outcome) {
    Reporter *reporter = context;
    die_if_pipe_closed(reporter->context, &outcome->report);
    Printout *printout = render(reporter, outcome);
    if (reporter->options->verbose)
        describe_in_detail(outcome);

    pthread_mutex_lock(&reporter->lock);
    if (printout)
        enqueue(reporter, printout);
    else
        fail_out_of_memory(&reporter->own);
    tally(reporter, outcome);
    print_what_is_due(reporter);
    die_if_pipe_closed(reporter->context, &reporter->own);
    console_show_progress(reporter->finished, reporter->count, monotonic_ms() - reporter->began_ms);
    pthread_mutex_unlock(&reporter->lock);
}

// Only a lone input shows a percentage. Otherwise the progress line counts finished inputs.
static void advance(void *context, double share) {
    const Reporter *reporter = context;
    if (reporter->count == 1)
        console_show_share(share, monotonic_ms() - reporter->began_ms);
}

static void print_timing(const Reporter *reporter) {
    double elapsed_ms = monotonic_ms() - reporter->began_ms, total_ms = 0;
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        total_ms += reporter->stage_ms[stage];
    for (Stage stage = 0; stage < STAGE_COUNT && total_ms > 0; stage++)
        if (stage != STAGE_VERIFY || reporter->job->request.verify)
            fprintf(stderr, "ncvtool: %-8s %10.3f ms an image %5.1f%%\n", stage_names[stage],
                    reporter->stage_ms[stage] / (double)reporter->finished,
                    100 * reporter->stage_ms[stage] / total_ms);
    fprintf(stderr, "ncvtool: %-8s %10.3f ms for %zu image%s (%zu on the GPU), %.1f/s\n", "total",
            elapsed_ms, reporter->finished, reporter->finished == 1 ? "" : "s", reporter->on_gpu,
            1000 * (double)reporter->finished / elapsed_ms);
}

Failure run_and_report(Context *context, const Job *job, const CommonOptions *options,
                       Report *report) {
    Reporter reporter = {.context = context,
                         .job = job,
                         .options = options,
                         .to_terminal = isatty(STDOUT_FILENO),
                         .began_ms = monotonic_ms(),
                         .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
    TAILQ_INIT(&reporter.waiting);
    run_job(context, job,
            &(Observer){.context = &reporter, .begin = begin, .finish = finish, .advance = advance},
            report);
    console_hide_progress();
    report_merge(report, &reporter.own, NULL);
    if (reporter.skipped)
        log_message(LOG_DETAIL, "%zu of %zu inputs skipped", reporter.skipped, reporter.count);
    if (job->request.times_stages && reporter.finished)
        print_timing(&reporter);

    // The status for wrong usage tells scripts that nothing was written, so it needs a lone input.
    bool all_misused = reporter.last_failure == FAILURE_USAGE && reporter.count == 1;
    if (failed(report) || reporter.failures == 0)
        return report->failure;
    return all_misused ? FAILURE_USAGE : FAILURE_DATA;
}
