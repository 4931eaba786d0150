#include "loader/control.h"

#include <unistd.h>

#include "base/condition.h"
#include "loader/assembler.h"
#include "loader/resources.h"
#include "loader/tensor_sink.h"
#include "run/lanes.h"
#include "run/runner.h"

enum {
    // Besides the batches that are made ahead, the caller has some, and some wait for the GPU.
    MORE_SPARE_BLOCKS = 6,
};

static void set_state(Pipeline *pipeline, PipelineState state) {
    pthread_mutex_lock(&pipeline->lock);
    pipeline->state = state;
    pthread_cond_broadcast(&pipeline->changed);
    pthread_mutex_unlock(&pipeline->lock);
}

static PipelineState wait_while(Pipeline *pipeline, PipelineState state) {
    pthread_mutex_lock(&pipeline->lock);
    while (pipeline->state == state)
        pthread_cond_wait(&pipeline->changed, &pipeline->lock);
    state = pipeline->state;
    pthread_mutex_unlock(&pipeline->lock);
    return state;
}

static void halt(Pipeline *pipeline) {
    queue_halt(&pipeline->queue);
    outbox_halt(&pipeline->outbox);
}

static bool open_run(Pipeline *pipeline, Report *report) {
    const PipelineSettings *settings = &pipeline->settings;
    Job *job = &pipeline->job.job;
    Run *run = &pipeline->run;
    pipeline->observer = (Observer){.context = pipeline, .finish = note_outcome};
    if (!tensor_job_open(&pipeline->job, settings->options, settings->inputs, settings->input_count,
                         report) ||
        !choose_device(pipeline, report) ||
        !run_open(run, &pipeline->context, job, &pipeline->observer, report))
        return false;
    run->supplier = &pipeline->queue.supplier;
    run->outputs.memory_sink = &tensor_sink;
    if ((settings->inputs && !run_list_inputs(run, report)) ||
        (job->carried_boxes && !box_classes_open(&pipeline->classes, job->carried_boxes, report)) ||
        !run_open_flows(run, divide_memory(pipeline), report))
        return false;
    run->flow.is_cancelled = run->mask_flow.flow.is_cancelled = &pipeline->queue.is_halted;
    int gpu = pipeline->staging.gpu;
    pipeline->maker = (BatchMaker){
        .format = pipeline->job.format,
        .gpu = gpu,
        .shelf = shelf_create(
            gpu, settings->batch_size ? settings->prefetch + MORE_SPARE_BLOCKS : 0, report),
        .is_single = !settings->batch_size,
        .has_origins = job->declared.names.has_corners,
        .has_boxes = job->carried_boxes != NULL};
    return !failed(report);
}

static void serve_lanes(void *run) {
    run_lanes(run);
}

static void work_until_halted(Pipeline *pipeline) {
    pthread_t planner;
    bool has_planner =
        pipeline->settings.plan && thread_start(&planner, pipeline->settings.plan, pipeline);
    if (pipeline->settings.plan && !has_planner) {
        Report report = {0};
        fail_out_of_memory(&report);
        outbox_fail(&pipeline->outbox, fault_of_run(&report));
    } else {
        assemble(pipeline);
    }
    // After a failure, this frees a caller that is pushing, and keeps the lanes from needless work.
    queue_halt(&pipeline->queue);
    outbox_wait_for_room(&pipeline->outbox, 0);
    if (has_planner)
        pthread_join(planner, NULL);
    queue_clear(&pipeline->queue);
    outbox_clear(&pipeline->outbox);
}

static void serve(void *context) {
    Pipeline *pipeline = context;
    Report *report = &pipeline->report;
    pthread_t lanes;
    context_open(&pipeline->context, pipeline->settings.log);
    bool has_lanes =
        open_run(pipeline, report) &&
        (thread_start(&lanes, serve_lanes, &pipeline->run) || fail_out_of_memory(report));
    if (has_lanes && pipeline->settings.prepare)
        pipeline->settings.prepare(pipeline, report);
    for (size_t i = 0; i < report->warning_count; i++)
        log_message(LOG_WARNING, "%s", report->warnings[i]);
    queue_halt(&pipeline->queue);
    queue_clear(&pipeline->queue);
    set_state(pipeline, PIPELINE_STOPPED);
    while (wait_while(pipeline, PIPELINE_STOPPED) == PIPELINE_RUNNING) {
        work_until_halted(pipeline);
        set_state(pipeline, PIPELINE_STOPPED);
    }
    queue_end(&pipeline->queue);
    if (has_lanes)
        pthread_join(lanes, NULL);
    shelf_close(pipeline->maker.shelf);
    staging_close(&pipeline->staging);
    gpu_stream_close(pipeline->stream);
    box_classes_close(&pipeline->classes);
    run_close(&pipeline->run);
    tensor_job_close(&pipeline->job);
    context_close(&pipeline->context);
}

NcvStatus pipeline_open(Pipeline *pipeline, const PipelineSettings *settings, NcvError *error) {
    pipeline->settings = *settings;
    pipeline->process = getpid();
    pipeline->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    condition_open(&pipeline->changed);
    queue_open(&pipeline->queue);
    outbox_open(&pipeline->outbox);
    if (!thread_start(&pipeline->thread, serve, pipeline))
        return set_error(error, NCV_ERROR_DATA, NULL, "out of memory: no thread can be started");
    pthread_mutex_lock(&pipeline->lock);
    while (pipeline->state == PIPELINE_OPENING)
        if (!condition_wait_ms(&pipeline->changed, &pipeline->lock, CANCEL_CHECK_MS) &&
            *settings->is_cancelled)
            halt(pipeline);
    pthread_mutex_unlock(&pipeline->lock);
    bool is_cancelled = *settings->is_cancelled;
    if (!is_cancelled && !failed(&pipeline->report))
        return NCV_OK;
    pipeline_close(pipeline);
    return is_cancelled ? error_of_cancelling(error)
           : pipeline->is_gpu_forked
               ? set_error(error, NCV_ERROR_FORKED, NULL, pipeline->report.cause)
               : error_of_report(error, &pipeline->report, NULL);
}

void pipeline_start(Pipeline *pipeline, NcvPosition position) {
    pipeline->start = position;
    queue_resume(&pipeline->queue);
    outbox_resume(&pipeline->outbox, position.epoch);
    set_state(pipeline, PIPELINE_RUNNING);
}

void pipeline_stop(Pipeline *pipeline) {
    halt(pipeline);
    wait_while(pipeline, PIPELINE_RUNNING);
}

void pipeline_close(Pipeline *pipeline) {
    pipeline_stop(pipeline);
    set_state(pipeline, PIPELINE_CLOSING);
    pthread_join(pipeline->thread, NULL);
}

bool pipeline_is_forked(const Pipeline *pipeline) {
    return pipeline->process != getpid();
}
