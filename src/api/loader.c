// The calls on a loader, which run on the caller's thread.
#include <stdatomic.h>

#include "api/context.h"
#include "base/timer.h"
#include "loader/control.h"
#include "loader/puller.h"

enum {
    DEFAULT_SHUFFLE_BUFFER = 2000,
    DEFAULT_PREFETCH = 2,
    MAX_PREFETCH = 1 << 16,
    MAX_WORLD = 1 << 20,
    MIN_PULLED_AHEAD = 32, // This keeps the lanes busy when batches are small.
};

typedef struct {
    Fault *fault;
} Skipped;

struct NcvLoader {
    Pipeline pipeline;
    NcvContext *context;
    Ordering ordering;
    Listing listing;
    Puller puller; // It has no callback if the inputs are listed.
    NcvPosition position;
    bool is_running;
    NcvError error; // Unless its status is NCV_OK, this is returned until the loader starts again.
    ARRAY_OF(Skipped) failures;
    Names failed_files;
};

void ncv_default_loader_options(NcvLoaderOptions *options) {
    *options = (NcvLoaderOptions){.batch_size = 1,
                                  .shuffle_buffer = DEFAULT_SHUFFLE_BUFFER,
                                  .world = 1,
                                  .prefetch = DEFAULT_PREFETCH};
    ncv_default_options(&options->images);
}

// Returns NULL if nothing is wrong.
static const char *flaw_of(const NcvLoaderOptions *options) {
    if (!options->pull == !(options->inputs && options->input_count))
        return options->pull ? "a loader takes either paths or a callback; leave out one of them"
                             : "no inputs; give a folder, paths, archives or a data.yaml";
    if (!options->batch_size)
        return "batch_size is 0; give 1 or more";
    if (options->rank >= options->world || options->world > MAX_WORLD)
        return "the shard is out of range; give a world of at most 1048576, and a rank from 0 to world - 1";
    return NULL;
}

// Ranks can share results evenly only if they know how many each input has.
static bool prepare(Pipeline *pipeline, Report *report) {
    NcvLoader *loader = (NcvLoader *)pipeline;
    bool must_count = loader->ordering.world > 1 && gives_several_results(&pipeline->job.job);
    if (loader->puller.pull)
        return !must_count ||
               fail_as(
                   report, FAILURE_USAGE,
                   "these steps give several results for an input, so ranks cannot share inputs "
                   "that come one by one; give the loader their paths");
    if (!listing_open(&loader->listing, pipeline, report))
        return false;
    pipeline->maker.has_labels = loader->listing.labels || loader->listing.has_label_fields;
    pipeline->maker.has_fields = loader->listing.has_fields;
    return !must_count || count_results(pipeline, &loader->listing, report);
}

static void plan(void *context) {
    NcvLoader *loader = context;
    plan_epochs(&loader->pipeline, &loader->listing, loader->ordering);
}

static void free_loader(NcvLoader *loader) {
    listing_close(&loader->listing);
    puller_release(&loader->puller);
    for (size_t i = 0; i < loader->failures.count; i++)
        fault_release(loader->failures.items[i].fault);
    free(loader->failures.items);
    names_release(&loader->failed_files);
    context_release(loader->context);
    free(loader);
}

NcvStatus ncv_loader_open(NcvContext *context, const NcvLoaderOptions *options, NcvLoader **opened,
                          NcvError *error) {
    *opened = NULL;
    if (flaw_of(options))
        return set_error(error, NCV_ERROR_USAGE, NULL, flaw_of(options));
    NcvLoader *loader = calloc(1, sizeof *loader);
    if (!loader)
        return set_error(error, NCV_ERROR_DATA, NULL, "out of memory");
    (loader->context = context)->users++;
    loader->ordering = (Ordering){.shuffles = options->shuffle,
                                  .buffer_size = options->shuffle_buffer,
                                  .rank = options->rank,
                                  .world = options->world};
    loader->puller = (Puller){.pull = options->pull,
                              .user = options->pull_user,
                              .ordering = loader->ordering,
                              .pipeline = &loader->pipeline};
    size_t prefetch = min_size(max_size(options->prefetch, 1), MAX_PREFETCH);
    size_t ahead =
        min_size(max_size(saturating_product(prefetch + 1, options->batch_size), MIN_PULLED_AHEAD),
                 QUEUE_CAPACITY - 2);
    NcvStatus status =
        pipeline_open(&loader->pipeline,
                      &(PipelineSettings){.log = log_of(context),
                                          .is_cancelled = &context->is_cancelled,
                                          .options = &options->images,
                                          .inputs = options->pull ? NULL : options->inputs,
                                          .input_count = options->input_count,
                                          .batch_size = options->batch_size,
                                          .prefetch = prefetch,
                                          .skips_errors = options->skips_errors,
                                          .drops_last = options->drop_last,
                                          .has_ranks = options->world > 1,
                                          .low_water = options->pull ? ahead / 2 : 0,
                                          .prepare = prepare,
                                          .plan = options->pull ? NULL : plan},
                      error);
    if (status == NCV_OK)
        *opened = loader;
    else
        free_loader(loader);
    return status;
}

// In a child process, the threads that were using the loader's memory are gone, so it is left
// alone.
void ncv_loader_close(NcvLoader *loader) {
    if (!loader || pipeline_is_forked(&loader->pipeline))
        return;
    pipeline_close(&loader->pipeline);
    free_loader(loader);
}

static NcvStatus refuse_fork(NcvError *error) {
    return set_error(
        error, NCV_ERROR_FORKED, NULL,
        "this loader belongs to the process that this one forked from; open a new one");
}

NcvPosition ncv_loader_position(const NcvLoader *loader) {
    return loader->position;
}

static void stop(NcvLoader *loader) {
    pipeline_stop(&loader->pipeline);
    loader->is_running = false;
}

NcvStatus ncv_loader_start(NcvLoader *loader, NcvPosition position, NcvError *error) {
    if (pipeline_is_forked(&loader->pipeline))
        return refuse_fork(error);
    if (loader->puller.pull || memcmp(&position, &loader->position, sizeof position) != 0)
        stop(loader);
    loader->position = position;
    loader->error.status = NCV_OK;
    return NCV_OK;
}

// Returns false if memory is short.
static bool list_failures(NcvLoader *loader, Fault *fault) {
    Report report;
    report_clear(&report);
    for (Fault *next; fault; fault = next) {
        next = fault->next;
        fault->next = NULL;
        size_t known = loader->failures.count;
        if (ARRAY_RESERVE(loader->failures, 1, &report) &&
            names_add(&loader->failed_files, span_of(fault->file), &report) == known)
            loader->failures.items[loader->failures.count++].fault = fault;
        else
            fault_release(fault);
    }
    return !failed(&report);
}

static NcvStatus accept_delivery(NcvLoader *loader, Delivery delivery, NcvBatch **batch) {
    if (!list_failures(loader, delivery.skipped)) {
        batch_release(delivery.batch);
        return set_error(&loader->error, NCV_ERROR_DATA, NULL, "out of memory");
    }
    loader->position = delivery.position;
    *batch = delivery.batch;
    if (!*batch && loader->puller.pull)
        puller_begin_epoch(&loader->puller, loader->position);
    return *batch ? NCV_OK : NCV_END;
}

static bool wants_inputs(NcvLoader *loader) {
    Pipeline *pipeline = &loader->pipeline;
    return loader->puller.pull && !loader->puller.has_pushed_all && !pipeline->queue.is_halted &&
           queue_length(&pipeline->queue) < 2 * pipeline->settings.low_water;
}

// Inputs are pulled before a batch is taken, so that the lanes have work while the caller is away.
static NcvStatus wait_for_batch(NcvLoader *loader, double deadline_ms, NcvBatch **batch) {
    Outbox *outbox = &loader->pipeline.outbox;
    do {
        while (wants_inputs(loader) && !loader->context->is_cancelled) {
            if (!puller_step(&loader->puller))
                return set_error(&loader->error, NCV_ERROR_CANCELLED, NULL,
                                 "the callback that gives the inputs has failed");
            if (monotonic_ms() >= deadline_ms)
                break;
        }
        if (loader->context->is_cancelled)
            return error_of_cancelling(&loader->error);
        Delivery delivery;
        OutboxState state =
            outbox_take(outbox, fmin(deadline_ms - monotonic_ms(), CANCEL_CHECK_MS), &delivery);
        if (state == OUTBOX_GAVE)
            return accept_delivery(loader, delivery, batch);
        if (state == OUTBOX_FAILED)
            return error_of_fault(&loader->error, outbox->fault);
    } while (monotonic_ms() < deadline_ms);
    return NCV_TIMEOUT;
}

NcvStatus ncv_loader_next(NcvLoader *loader, int timeout_ms, NcvBatch **batch, NcvError *error) {
    *batch = NULL;
    if (pipeline_is_forked(&loader->pipeline))
        return refuse_fork(error);
    if (loader->error.status == NCV_OK) {
        if (!loader->is_running) {
            puller_begin_epoch(&loader->puller, loader->position);
            pipeline_start(&loader->pipeline, loader->position);
            loader->is_running = true;
        }
        NcvStatus status =
            wait_for_batch(loader, timeout_ms < 0 ? INFINITY : monotonic_ms() + timeout_ms, batch);
        if (loader->error.status == NCV_OK)
            return status;
        stop(loader);
    }
    if (error)
        *error = loader->error;
    return loader->error.status;
}

int64_t ncv_loader_length(const NcvLoader *loader) {
    const PipelineSettings *settings = &loader->pipeline.settings;
    if (loader->puller.pull ||
        (gives_several_results(&loader->pipeline.job.job) && !loader->listing.result_counts))
        return -1;
    uint64_t samples = quota_of(&loader->listing, loader->ordering.world);
    return (int64_t)(settings->drops_last ? samples / settings->batch_size
                                          : divide_up(samples, settings->batch_size));
}

int ncv_loader_gpu(const NcvLoader *loader) {
    return loader->pipeline.maker.gpu;
}

const char *ncv_loader_class(const NcvLoader *loader, size_t number) {
    const Names *folders = &loader->listing.classes;
    if (!names_count(folders))
        return box_class_name(&loader->pipeline.classes, number);
    return number < names_count(folders) ? names_text(folders, (uint32_t)number).start : NULL;
}

size_t ncv_loader_failure_count(const NcvLoader *loader) {
    return loader->failures.count;
}

bool ncv_loader_failure(const NcvLoader *loader, size_t index, NcvError *failure) {
    if (index < loader->failures.count)
        error_of_fault(failure, loader->failures.items[index].fault);
    return index < loader->failures.count;
}
