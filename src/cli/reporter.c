#include "cli/reporter.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/command.h"
#include "base/mapping.h"
#include "base/memory_stream.h"
#include "base/timer.h"
#include "cli/console.h"
#include "cli/outcome_text.h"
#include "cli/signals.h"

enum {
    FEW_INPUTS = 32,
};

// An outcome as text. Its messages come first, and then what standard output gets.
typedef struct Printout {
    Turn turn;
    char *text;
    size_t message_length, length;
} Printout;

// An archive that is read beside an earlier one may have very many images with nothing to print.
// Those do not wait for their turn, so what it has to print is due only when it has ended.
typedef enum {
    TURNS_COMPLETE,
    TURNS_LEFT_OUT,
    TURNS_ENDED,
} TurnState;

typedef struct {
    Context *context;
    const Job *job;
    const CommonOptions *options;
    bool to_terminal;
    double began_ms;

    pthread_mutex_t lock;
    Sequence waiting;     // These printouts wait for an earlier input to finish.
    uint8_t *turn_states; // Each input has a TurnState here, unless this is NULL.
    size_t count, expected, finished, failures, skipped, on_gpu;
    Failure last_failure;
    double stage_ms[STAGE_COUNT];
    Report own;
} Reporter;

bool flush_standard_output(Report *report) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    return fail_to_write("-", report);
}

static void begin(void *context, size_t input_count, size_t image_count) {
    Reporter *reporter = context;
    reporter->count = input_count;
    reporter->expected = image_count;
    // Each queue to the GPU slows CUDA's start and end, and a few images need only one.
    if (image_count <= FEW_INPUTS && !reporter->context->gpu_start.has_thread)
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
        printout->turn = outcome->turn;
        write_report(&outcome->report, outcome->input, out);
        fflush(out);
        printout->message_length = memory.size;
        const GivenCommand *given = reporter->job->commands;
        bool written = true;
        if (given->command->describe)
            written =
                (outcome->turn.is_archive && !failed(&outcome->report)) ||
                given->command->describe(given->settings, outcome->input,
                                         outcome->piece ? &outcome->piece->source : &(Source){0},
                                         &outcome->report, out);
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
    else if (!failed(&outcome->report) && !outcome->turn.is_archive)
        log_message(LOG_DETAIL, "%s: %s, %.1f ms, peak_bytes %zu", input,
                    outcome->on_gpu ? "gpu" : "cpu", total_of_stages(&outcome->clock),
                    outcome->peak_bytes);
}

static void tally(Reporter *reporter, const Outcome *outcome) {
    reporter->finished += !outcome->turn.is_archive || outcome->skipped;
    if (outcome->turn.member && !outcome->turn.is_archive)
        reporter->expected = reporter->finished + outcome->inputs_left;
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
    Turn turn = printout->turn;
    bool is_early_member = !turn.is_last && turn.input != reporter->waiting.input;
    if (is_early_member && !reporter->turn_states)
        reporter->turn_states = calloc(reporter->count + 1, 1);
    uint8_t *state = reporter->turn_states ? &reporter->turn_states[turn.input] : NULL;
    if (state && turn.is_last)
        *state = TURNS_ENDED;
    if (state && !turn.is_last && !printout->length &&
        (is_early_member || *state == TURNS_LEFT_OUT)) {
        *state = TURNS_LEFT_OUT;
        free_printout(printout);
        return;
    }
    sequence_add(&reporter->waiting, &printout->turn);
}

static Printout *take_due(Reporter *reporter, bool is_at_end) {
    Sequence *waiting = &reporter->waiting;
    bool has_ended = reporter->turn_states && reporter->turn_states[waiting->input] == TURNS_ENDED;
    return (Printout *)sequence_take(waiting, is_at_end || has_ended);
}

// At the end everything is printed, even if a printout is missing for lack of memory.
static void print_what_is_due(Reporter *reporter, bool is_at_end) {
    for (Printout *printout = take_due(reporter, is_at_end), *next; printout; printout = next) {
        console_print(printout->text, printout->message_length, stderr);
        console_print(printout->text + printout->message_length,
                      printout->length - printout->message_length, stdout);
        next = take_due(reporter, is_at_end);
        // Paths and messages may share a file, and must keep their order there.
        if (!next || next->message_length)
            flush_standard_output(&reporter->own);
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
    print_what_is_due(reporter, false);
    die_if_pipe_closed(reporter->context, &reporter->own);
    console_show_progress(reporter->finished, max_size(reporter->expected, reporter->finished),
                          monotonic_ms() - reporter->began_ms);
    pthread_mutex_unlock(&reporter->lock);
}

static void announce(void *context, const char *path) {
    Reporter *reporter = context;
    print_what_is_due(reporter, true);
    console_hide_progress();
    if (!reporter->options->json && !reporter->options->quiet)
        write_path(reporter->job, path, reporter->to_terminal, stdout);
}

// Only a lone input shows a percentage. Otherwise the progress line counts finished inputs.
static void advance(void *context, double share) {
    const Reporter *reporter = context;
    if (reporter->expected == 1)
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

static bool begin_job(void *context, const Job *job, Report *report) {
    Reporter *reporter = context;
    reporter->job = job;
    reporter->began_ms = monotonic_ms();
    // Otherwise malloc would keep what a codec has freed for each thread, outside the budget.
    if (job->request.max_memory)
        mallopt(M_MMAP_THRESHOLD, 256 << 10);
    return watch_signals(reporter->context, report);
}

static void end_job(void *context, Report *report) {
    Reporter *reporter = context;
    print_what_is_due(reporter, true);
    free(reporter->turn_states);
    console_hide_progress();
    report_merge(report, &reporter->own, NULL);
    if (reporter->skipped)
        log_message(LOG_DETAIL, "%zu of %zu inputs skipped", reporter->skipped, reporter->finished);
    if (reporter->job->request.times_stages && reporter->finished)
        print_timing(reporter);
}

Failure run_and_report(Context *context, Arguments *arguments, Report *report) {
    Reporter reporter = {.context = context,
                         .options = &arguments->common,
                         .to_terminal = isatty(STDOUT_FILENO),
                         .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
    mapping_catch_bus_errors(); // Preparing the job may already map a box file.
    run_command(context, arguments,
                &(Client){.observer = {.context = &reporter,
                                       .begin = begin,
                                       .finish = finish,
                                       .announce = announce,
                                       .advance = advance},
                          .text = stdout,
                          .begin_job = begin_job,
                          .end_job = end_job},
                report);

    // An input that waited for the GPU has already said why that did not start.
    if (report->failure == FAILURE_NO_DEVICE && reporter.last_failure == FAILURE_NO_DEVICE) {
        *report = (Report){0};
        return FAILURE_NO_DEVICE;
    }
    // The status for wrong usage tells scripts that nothing was written, so it needs a lone input.
    bool all_misused =
        reporter.last_failure == FAILURE_USAGE && reporter.count == 1 && reporter.finished == 1;
    if (failed(report) || reporter.failures == 0)
        return report->failure;
    return all_misused ? FAILURE_USAGE : FAILURE_DATA;
}
