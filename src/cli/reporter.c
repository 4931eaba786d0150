#include "cli/reporter.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/outcome_text.h"
#include "core/timer.h"
#include "run/temporary.h"

// An outcome as text: its messages, then what standard output gets.
typedef struct {
    char *text;
    uint32_t message_length, length;
} Entry;

typedef struct {
    const Job *job;
    const CommonOptions *options;
    bool to_terminal;
    double began_ms;

    pthread_mutex_t lock;
    Entry *entries;
    bool *is_finished;
    size_t count, printed, finished, failures, skipped, on_gpu;
    Failure last_failure;
    double stage_ms[STAGE_COUNT];
    Report own;
} Reporter;

bool flush_standard_output(Report *report) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    if (errno == EPIPE)
        die_of_signal(SIGPIPE);
    return fail_at(report, "standard output", 0, "cannot write: %m");
}

static bool begin(void *context, size_t input_count, Report *report) {
    Reporter *reporter = context;
    reporter->count = input_count;
    reporter->entries = calloc(input_count + 1, sizeof(Entry));
    reporter->is_finished = calloc(input_count + 1, sizeof(bool));
    return (reporter->entries && reporter->is_finished) || fail_out_of_memory(report);
}

static bool render(const Reporter *reporter, const Outcome *outcome, Entry *entry) {
    size_t length = 0;
    FILE *out = open_memstream(&entry->text, &length);
    if (!out)
        return false;
    write_report(&outcome->report, outcome->input, out);
    long message_length = ftell(out);
    bool written = true;
    if (reporter->options->json)
        written = write_json(outcome, out);
    else if (!reporter->options->quiet)
        write_paths(reporter->job, outcome, reporter->to_terminal, out);
    if (fclose(out) != 0 || !written)
        return false;
    entry->message_length = (uint32_t)message_length;
    entry->length = (uint32_t)length;
    return true;
}

static void describe_in_detail(const Outcome *outcome) {
    const char *input = outcome->input ? outcome->input : "new image";
    if (outcome->skipped)
        log_message(LOG_DETAIL, "%s: skipped, since its outputs exist", input);
    else if (!failed(&outcome->report))
        log_message(LOG_DETAIL, "%s: %s, %.1f ms, peak_bytes %zu", input,
                    outcome->on_gpu ? "gpu" : "cpu", outcome_total_ms(outcome),
                    outcome->peak_bytes);
}

static void tally(Reporter *reporter, const Outcome *outcome) {
    reporter->finished++;
    reporter->skipped += outcome->skipped;
    reporter->on_gpu += outcome->on_gpu;
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        reporter->stage_ms[stage] += outcome->ms[stage];
    if (failed(&outcome->report)) {
        reporter->failures++;
        reporter->last_failure = outcome->report.failure;
    }
}

static void print_what_is_due(Reporter *reporter) {
    for (; reporter->is_finished[reporter->printed]; reporter->printed++) {
        Entry entry = reporter->entries[reporter->printed];
        console_print(entry.text, entry.message_length, stderr);
        if (entry.length > entry.message_length) {
            console_print(entry.text + entry.message_length, entry.length - entry.message_length,
                          stdout);
            flush_standard_output(&reporter->own);
        }
        free(entry.text);
    }
}

static void finish(void *context, size_t index, const Outcome *outcome) {
    Reporter *reporter = context;
    Entry entry = {0};
    bool rendered = render(reporter, outcome, &entry);
    if (reporter->options->verbose)
        describe_in_detail(outcome);

    pthread_mutex_lock(&reporter->lock);
    if (!rendered)
        fail_out_of_memory(&reporter->own);
    reporter->entries[index] = entry;
    reporter->is_finished[index] = true;
    tally(reporter, outcome);
    print_what_is_due(reporter);
    console_show_progress(reporter->finished, reporter->count, monotonic_ms() - reporter->began_ms);
    pthread_mutex_unlock(&reporter->lock);
}

static void print_timing(const Reporter *reporter) {
    double elapsed_ms = monotonic_ms() - reporter->began_ms, total_ms = 0;
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        total_ms += reporter->stage_ms[stage];
    for (Stage stage = 0; stage < STAGE_COUNT && total_ms > 0; stage++)
        if (stage != STAGE_VERIFY || reporter->job->verify)
            fprintf(stderr, "ncvtool: %-8s %10.3f ms an image %5.1f%%\n", stage_names[stage],
                    reporter->stage_ms[stage] / (double)reporter->finished,
                    100 * reporter->stage_ms[stage] / total_ms);
    fprintf(stderr, "ncvtool: %-8s %10.3f ms for %zu image%s (%zu on the GPU), %.1f/s\n", "total",
            elapsed_ms, reporter->finished, reporter->finished == 1 ? "" : "s", reporter->on_gpu,
            1000 * (double)reporter->finished / elapsed_ms);
}

Failure run_and_report(const Job *job, const CommonOptions *options, Report *report) {
    Reporter reporter = {.job = job,
                         .options = options,
                         .to_terminal = isatty(STDOUT_FILENO),
                         .began_ms = monotonic_ms(),
                         .lock = PTHREAD_MUTEX_INITIALIZER};
    run_job(job, &(Observer){&reporter, begin, finish}, report);
    console_hide_progress();
    report_merge(report, &reporter.own, NULL);
    if (reporter.skipped)
        log_message(LOG_DETAIL, "%zu of %zu inputs skipped", reporter.skipped, reporter.count);
    if (options->timing && reporter.finished)
        print_timing(&reporter);
    free(reporter.entries);
    free(reporter.is_finished);

    // Wrong usage promises that nothing was written.
    bool all_misused = reporter.last_failure == FAILURE_USAGE && reporter.count == 1;
    if (failed(report) || reporter.failures == 0)
        return report->failure;
    return all_misused ? FAILURE_USAGE : FAILURE_DATA;
}
