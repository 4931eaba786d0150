#include "api/read.h"

#include "base/fork.h"
#include "loader/control.h"
#include "loader/puller.h"

enum {
    // A context keeps a reader for each thread and each set of options in use, up to these numbers.
    MAX_IDLE_READERS = 16,
    MAX_IDLE_GPU_READERS = 4,
    MAX_SOURCES_AHEAD = QUEUE_CAPACITY - 1,
};

typedef struct Reader {
    struct Reader *next;
    NcvOptions options; // It owns their texts.
    Pipeline pipeline;
} Reader;

PROCESS_LOCK(idle_lock);

void ncv_default_options(NcvOptions *options) {
    *options = (NcvOptions){.channels = 3, .std = {1, 1, 1, 1}};
}

static const char *text_or(const char *text, const char *otherwise) {
    return text ? text : otherwise;
}

static bool have_same_meaning(const NcvOptions *a, const NcvOptions *b) {
    bool are_same = strcmp(text_or(a->steps, ""), text_or(b->steps, "")) == 0 &&
                    strcmp(text_or(a->device, "auto"), text_or(b->device, "auto")) == 0 &&
                    a->channels == b->channels && a->type == b->type && a->layout == b->layout &&
                    a->seed == b->seed && a->threads == b->threads &&
                    a->max_memory == b->max_memory;
    for (int c = 0; are_same && c < a->channels; c++)
        are_same = a->mean[c] == b->mean[c] && a->std[c] == b->std[c];
    return are_same;
}

static void free_reader(Reader *reader) {
    free((void *)reader->options.steps);
    free((void *)reader->options.device);
    free(reader);
}

// A child process can only forget the readers of its parent.
static void close_readers(Reader *reader) {
    for (Reader *next; reader; reader = next) {
        next = reader->next;
        if (pipeline_is_forked(&reader->pipeline))
            continue;
        pipeline_close(&reader->pipeline);
        free_reader(reader);
    }
}

void close_idle_readers(NcvContext *context) {
    close_readers(context->idle_readers);
    context->idle_readers = NULL;
}

static Reader *take_idle(NcvContext *context, const NcvOptions *options) {
    pthread_mutex_lock(&idle_lock);
    if (context->idle_readers && pipeline_is_forked(&context->idle_readers->pipeline))
        context->idle_readers = NULL;
    Reader **link = &context->idle_readers;
    while (*link && !have_same_meaning(&(*link)->options, options))
        link = &(*link)->next;
    Reader *reader = *link;
    if (reader)
        *link = reader->next;
    pthread_mutex_unlock(&idle_lock);
    return reader;
}

static void put_idle(NcvContext *context, Reader *reader) {
    Reader *surplus = NULL;
    pthread_mutex_lock(&idle_lock);
    reader->next = context->idle_readers;
    context->idle_readers = reader;
    size_t count = 0, on_gpu = 0;
    for (Reader **link = &context->idle_readers; *link; link = &(*link)->next)
        if (++count > MAX_IDLE_READERS ||
            (on_gpu += (*link)->pipeline.maker.gpu != NO_GPU) > MAX_IDLE_GPU_READERS) {
            surplus = *link;
            *link = surplus->next;
            surplus->next = NULL;
            break;
        }
    pthread_mutex_unlock(&idle_lock);
    close_readers(surplus);
}

static NcvStatus open_reader(NcvContext *context, const NcvOptions *options, Reader **opened,
                             NcvError *error) {
    Reader *reader = calloc(1, sizeof *reader);
    if (reader) {
        reader->options = *options;
        reader->options.steps = strdup(text_or(options->steps, ""));
        reader->options.device = strdup(text_or(options->device, "auto"));
    }
    NcvStatus status =
        !reader || !reader->options.steps || !reader->options.device
            ? set_error(error, NCV_ERROR_DATA, NULL, "out of memory")
            : pipeline_open(&reader->pipeline,
                            &(PipelineSettings){.log = log_of(context),
                                                .is_cancelled = &context->is_cancelled,
                                                .options = &reader->options,
                                                .prefetch = SIZE_MAX},
                            error);
    if (status == NCV_OK)
        pipeline_start(&(*opened = reader)->pipeline, (NcvPosition){0});
    else if (reader)
        free_reader(reader);
    return status;
}

// Each source gives one batch or a failure, so the count of batches shows when all is done.
static NcvStatus read_all(Pipeline *pipeline, const NcvSource *sources, size_t count,
                          NcvBatch **results, NcvError *error) {
    for (size_t pushed = 0, taken = 0; taken < count;) {
        for (; pushed < count && pushed - taken < MAX_SOURCES_AHEAD; pushed++) {
            QueueEntry entry = entry_of_source(&sources[pushed], pushed, true);
            queue_push(&pipeline->queue, &entry);
        }
        Delivery delivery;
        OutboxState state = outbox_take(&pipeline->outbox, CANCEL_CHECK_MS, &delivery);
        if (state == OUTBOX_GAVE)
            results[taken++] = delivery.batch;
        if (state == OUTBOX_FAILED)
            return error_of_fault(error, pipeline->outbox.fault);
        if (*pipeline->settings.is_cancelled)
            return error_of_cancelling(error);
    }
    return NCV_OK;
}

NcvStatus ncv_read(NcvContext *context, const NcvSource *sources, size_t count,
                   const NcvOptions *options, NcvBatch **results, NcvError *error) {
    for (size_t i = 0; i < count; i++)
        results[i] = NULL;
    if (context->is_cancelled)
        return error_of_cancelling(error);
    Reader *reader = take_idle(context, options);
    NcvStatus status = reader ? NCV_OK : open_reader(context, options, &reader, error);
    if (!reader)
        return status;
    status = read_all(&reader->pipeline, sources, count, results, error);
    if (status != NCV_OK) {
        // Lanes may still be reading the caller's bytes.
        pipeline_stop(&reader->pipeline);
        pipeline_start(&reader->pipeline, (NcvPosition){0});
        for (size_t i = 0; i < count; i++) {
            batch_release(results[i]);
            results[i] = NULL;
        }
    }
    put_idle(context, reader);
    return status;
}
