#include "loader/assembler.h"

#include "cpu/runtime.h"

enum {
    MAX_COLLECTED = 256, // This many samples are taken from the queue at a time.
    MAX_SINGLES = 64,    // This many batches of one result share a wait for the GPU.
};

typedef ARRAY_OF(StagedSample) Samples;

typedef struct {
    Pipeline *pipeline;
    const PipelineSettings *settings;
    Report report;
    Fault *fault; // An input's failure has ended the work.
    Allocator no_memory;
    Executor host, exec;
    NcvPosition position;
    uint64_t to_discard; // These were handed out before the epoch was resumed.
    Samples pending;     // These go into the next batch.
    // A rank that is short of its quota repeats its latest samples, which are in this ring.
    Samples recent;
    size_t oldest;
    Fault *skipped, **end_of_skipped;
} Assembler;

static void drop_samples(Samples *samples) {
    while (samples->count)
        staged_sample_release(&samples->items[--samples->count]);
}

static void remember(Assembler *assembler, const StagedSample *sample) {
    Samples *recent = &assembler->recent;
    if (recent->count && recent->count == assembler->settings->batch_size) {
        staged_sample_release(&recent->items[assembler->oldest]);
        recent->items[assembler->oldest] = staged_sample_retain(sample);
        assembler->oldest = (assembler->oldest + 1) % recent->count;
    } else if (ARRAY_RESERVE(*recent, 1, &assembler->report)) {
        recent->items[recent->count++] = staged_sample_retain(sample);
    }
}

static void add_pending(Assembler *assembler, const StagedSample *sample) {
    if (!ARRAY_APPEND(assembler->pending, *sample, &assembler->report))
        staged_sample_release(sample);
}

// A rank resumes before its recent samples and discards those, so that it has them to repeat.
static void advance_position(Assembler *assembler) {
    NcvPosition *position = &assembler->position;
    const StagedSample *last = &assembler->pending.items[assembler->pending.count - 1];
    position->samples += assembler->pending.count;
    if (assembler->recent.count) {
        const StagedSample *oldest = &assembler->recent.items[assembler->oldest];
        position->inputs = oldest->turn;
        position->results = oldest->ordinal + assembler->recent.count;
    } else {
        position->inputs = last->turn + last->is_last;
        position->results = last->is_last ? 0 : last->ordinal + 1;
    }
}

static void deliver(Assembler *assembler, NcvBatch *batch) {
    outbox_put(&assembler->pipeline->outbox,
               (Delivery){batch, assembler->position, assembler->skipped}, &assembler->report);
    assembler->skipped = NULL;
    assembler->end_of_skipped = &assembler->skipped;
}

// Returns false if the pipeline is halted. Nothing is collected while enough batches are ready.
static bool deliver_pending(Assembler *assembler) {
    Pipeline *pipeline = assembler->pipeline;
    Samples *pending = &assembler->pending;
    if (!pending->count || failed(&assembler->report))
        return true;
    NcvBatch *batches[MAX_SINGLES];
    size_t size = pipeline->maker.is_single ? 1 : pending->count, count = 0;
    for (; count * size < pending->count && !failed(&assembler->report); count++)
        batches[count] =
            batch_make(&pipeline->maker, pending->items + count * size, size, &assembler->exec);
    exec_wait(&assembler->exec);
    advance_position(assembler);
    drop_samples(pending);
    for (size_t i = 0; i < count; i++)
        if (failed(&assembler->report))
            batch_release(batches[i]);
        else
            deliver(assembler, batches[i]);
    return failed(&assembler->report) ||
           outbox_wait_for_room(&pipeline->outbox, assembler->settings->prefetch);
}

static bool fill_quota(Assembler *assembler, uint64_t quota) {
    const Samples *recent = &assembler->recent;
    for (uint64_t count;
         !failed(&assembler->report) &&
         (count = assembler->position.samples + assembler->pending.count) < quota;) {
        if (!recent->count) {
            fail(&assembler->report,
                 "this rank has no sample, so it cannot give as many batches as the others; use "
                 "fewer ranks");
            break;
        }
        StagedSample again =
            staged_sample_retain(&recent->items[(assembler->oldest + count) % recent->count]);
        add_pending(assembler, &again);
        if (assembler->pending.count == assembler->settings->batch_size &&
            !deliver_pending(assembler))
            return false;
    }
    return true;
}

// If every input fails, the cause is rather in the steps or the memory limit, and must not go
// unseen.
static bool end_epoch(Assembler *assembler, uint64_t quota) {
    if (assembler->skipped && !assembler->position.samples && !assembler->pending.count) {
        assembler->fault = assembler->skipped;
        assembler->skipped = NULL;
        return false;
    }
    if (!fill_quota(assembler, quota))
        return false;
    if (assembler->settings->drops_last)
        drop_samples(&assembler->pending);
    if (!deliver_pending(assembler) || failed(&assembler->report))
        return false;
    drop_samples(&assembler->recent);
    assembler->oldest = assembler->to_discard = 0;
    assembler->position = (NcvPosition){.epoch = assembler->position.epoch + 1};
    deliver(assembler, NULL);
    return true;
}

static bool take_fault(Assembler *assembler, Fault *fault) {
    if (fault->ends_epoch || !assembler->settings->skips_errors) {
        assembler->fault = fault;
        return false;
    }
    log_about(LOG_DETAIL, fault->file, "skipped: %s", fault->cause);
    *assembler->end_of_skipped = fault;
    assembler->end_of_skipped = &fault->next;
    return true;
}

// Returns false if the work is over.
static bool take_some(Assembler *assembler) {
    const PipelineSettings *settings = assembler->settings;
    Pipeline *pipeline = assembler->pipeline;
    size_t size = settings->batch_size ? settings->batch_size : MAX_SINGLES;
    StagedSample samples[MAX_COLLECTED];
    Collected got = queue_collect(&pipeline->queue, samples,
                                  min_size(size - assembler->pending.count, MAX_COLLECTED));
    if (settings->low_water && queue_length(&pipeline->queue) <= settings->low_water)
        outbox_ask_for_inputs(&pipeline->outbox);
    for (const StagedSample *sample = samples; sample < samples + got.count; sample++) {
        if (settings->has_ranks)
            remember(assembler, sample);
        if (assembler->to_discard)
            staged_sample_release(sample);
        else
            add_pending(assembler, sample);
        assembler->to_discard -= assembler->to_discard > 0;
    }
    return !got.is_halted && (!got.fault || take_fault(assembler, got.fault)) &&
           ((settings->batch_size && assembler->pending.count < size) ||
            deliver_pending(assembler)) &&
           (!got.ends_epoch || end_epoch(assembler, got.quota));
}

void assemble(Pipeline *pipeline) {
    Assembler assembler = {.pipeline = pipeline,
                           .settings = &pipeline->settings,
                           .position = pipeline->start,
                           .to_discard = pipeline->start.results,
                           .end_of_skipped = &assembler.skipped};
    const Flow *flow = &pipeline->run.flow;
    allocator_open(&assembler.no_memory, ALLOCATOR_NATIVE, &pageable_memory, 0, MAX_ALIGNMENT,
                   &assembler.report);
    assembler.host =
        cpu_executor(flow->cpu_backend, &assembler.no_memory, flow->threads, &assembler.report);
    assembler.exec = pipeline->stream
                         ? gpu_executor(&assembler.no_memory, pipeline->stream, &assembler.host)
                         : assembler.host;
    while (!failed(&assembler.report) && take_some(&assembler))
        continue;
    if (assembler.fault || failed(&assembler.report))
        outbox_fail(&pipeline->outbox,
                    assembler.fault ? assembler.fault : fault_of_run(&assembler.report));
    drop_samples(&assembler.pending);
    drop_samples(&assembler.recent);
    free(assembler.pending.items);
    free(assembler.recent.items);
    fault_release(assembler.skipped);
}
