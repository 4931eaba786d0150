// ncv_run. The command runs on a thread of its own, since it chooses a locale and a GPU.
#include "api/command.h"
#include "api/context.h"
#include "arguments/words.h"
#include "base/condition.h"
#include "base/thread.h"
#include "loader/pipeline.h"

typedef struct {
    NcvContext *owner;
    NcvObserver observer;
    Words words;
    Context context;
    const Job *job;
    Report report;

    pthread_mutex_t lock;
    pthread_cond_t has_changed;
    bool has_context, is_done;

    pthread_mutex_t outcome_lock;
    Fault *first_fault; // This is that of the earliest input.
    Turn first_turn;
    bool lacks_memory;
} Call;

static void note_start(void *context, size_t input_count, size_t image_count) {
    (void)context, (void)input_count, (void)image_count;
}

static void tell_observer(Call *call, const Outcome *outcome) {
    const char **paths = calloc(2 * outcome->outputs.count + 1, sizeof *paths);
    NcvOutcome told = {.input = outcome->input,
                       .cause = failed(&outcome->report) ? outcome->report.cause : NULL,
                       .is_skipped = outcome->skipped,
                       .outputs = paths};
    for (size_t i = 0; paths && !told.cause && i < outcome->outputs.count; i++) {
        const Output *output = &outcome->outputs.items[i];
        paths[told.output_count++] = output->path;
        if (output->mask_path)
            paths[told.output_count++] = output->mask_path;
    }
    if (paths)
        call->observer.finish(call->observer.user, &told);
    call->lacks_memory |= !paths;
    free(paths);
}

static bool comes_before(Turn a, Turn b) {
    return a.input != b.input ? a.input < b.input : a.member < b.member;
}

static void finish(void *context, const Outcome *outcome) {
    Call *call = context;
    const Report *report = &outcome->report;
    const GivenCommand *given = call->job->commands;
    for (size_t i = 0; i < report->warning_count; i++)
        log_about(LOG_WARNING, outcome->input, "%s", report->warnings[i]);
    if (outcome->turn.is_archive && !failed(report) && !outcome->outputs.count)
        return;
    pthread_mutex_lock(&call->outcome_lock);
    if (failed(report) && (!call->first_fault || comes_before(outcome->turn, call->first_turn))) {
        fault_release(call->first_fault);
        call->first_fault = fault_of(report, outcome->input);
        call->first_turn = outcome->turn;
    }
    if (given->command->describe)
        call->lacks_memory |= !given->command->describe(
            given->settings, outcome->input,
            outcome->piece ? &outcome->piece->source : &(Source){0}, report, call->observer.text);
    if (call->observer.finish)
        tell_observer(call, outcome);
    pthread_mutex_unlock(&call->outcome_lock);
}

// A tar or a stack that several inputs have filled is told of as an outcome without an input.
static void announce(void *context, const char *path) {
    const Call *call = context;
    if (call->observer.finish)
        call->observer.finish(call->observer.user,
                              &(NcvOutcome){.outputs = &path, .output_count = 1});
}

static bool begin_job(void *context, const Job *job, Report *report) {
    (void)report;
    ((Call *)context)->job = job;
    return true;
}

static void end_job(void *context, Report *report) {
    if (((Call *)context)->lacks_memory)
        fail_out_of_memory(report);
}

static void set_flag(Call *call, bool *flag) {
    pthread_mutex_lock(&call->lock);
    *flag = true;
    pthread_cond_signal(&call->has_changed);
    pthread_mutex_unlock(&call->lock);
}

static void run_words(void *context) {
    Call *call = context;
    Report *report = &call->report;
    context_open(&call->context, log_of(call->owner));
    set_flag(call, &call->has_context);
    Arguments arguments;
    char *first = call->words.items[call->words.count > 1];
    parse_arguments((int)call->words.count, call->words.items, &arguments, report);
    call->words.items[call->words.count > 1] = first; // The parser replaces the word "help".
    const CommonOptions *common = &arguments.common;
    if (!arguments.command_count || common->help || common->helps_with_all || common->version)
        fail_as(report, FAILURE_USAGE, "the words name no work; see 'ncvtool --help' in a shell");
    if (!failed(report))
        run_command(&call->context, &arguments,
                    &(Client){.observer = {.context = call,
                                           .begin = note_start,
                                           .finish = finish,
                                           .announce = announce},
                              .text = call->observer.text,
                              .begin_job = begin_job,
                              .end_job = end_job},
                    report);
    for (size_t i = 0; i < report->warning_count; i++)
        log_message(LOG_WARNING, "%s", report->warnings[i]);
    release_arguments(&arguments);
    context_close(&call->context);
    set_flag(call, &call->is_done);
}

static void wait_for(Call *call) {
    pthread_mutex_lock(&call->lock);
    while (!call->is_done) {
        if (call->has_context && call->owner->is_cancelled)
            context_cancel(&call->context);
        condition_wait_ms(&call->has_changed, &call->lock, CANCEL_CHECK_MS);
    }
    pthread_mutex_unlock(&call->lock);
}

NcvStatus ncv_run(NcvContext *context, const char *const *words, size_t word_count,
                  const NcvObserver *observer, NcvError *error) {
    if (context->is_cancelled)
        return error_of_cancelling(error);
    Call call = {.owner = context,
                 .observer = observer ? *observer : (NcvObserver){0},
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .outcome_lock = PTHREAD_MUTEX_INITIALIZER};
    call.observer.text = call.observer.text ? call.observer.text : stdout;
    condition_open(&call.has_changed);
    words_add(&call.words, "ncvtool", &call.report);
    for (size_t i = 0; i < word_count && !failed(&call.report); i++)
        words_add(&call.words, words[i], &call.report);
    pthread_t thread;
    if (!failed(&call.report) &&
        (thread_start(&thread, run_words, &call) || fail_out_of_memory(&call.report))) {
        wait_for(&call);
        pthread_join(thread, NULL);
    }
    NcvStatus status = call.first_fault && !failed(&call.report)
                           ? error_of_fault(error, call.first_fault)
                           : error_of_report(error, &call.report, NULL);
    fault_release(call.first_fault);
    words_release(&call.words);
    return status;
}
