#include "flow/part.h"

#include "codec/encode.h"
#include "codec/source.h"
#include "cpu/runtime.h"
#include "flow/format.h"
#include "flow/verify.h"

static bool is_counting(const Part *part) {
    return part->exec.allocator->kind == ALLOCATOR_COUNTING;
}

static void end_part_stage(Part *part, Stage stage) {
    if (!part->clock || is_counting(part))
        return;
    if (part->flow->times_stages && !part->exec.commands)
        exec_wait(&part->exec);
    end_stage(part->clock, stage);
}

// The task keeps its arrays, so that a second pass allocates nothing. An empty area stands for the
// whole source.
static void begin_task(const Part *part, Executor *exec, Area area, Task *task) {
    *task = (Task){.exec = exec,
                   .input = part->input,
                   .format = part->flow->format,
                   .max_results = part->max_results,
                   .results = task->results,
                   .atlas = task->atlas};
    task->results.count = task->atlas.count = 0;
    exec->works_on_parts = !part->source;
    if (part->source && part->source->codec) {
        task->input.metadata = part->source->metadata;
        task->input.pixels = area_is_empty(area) ? source_read(exec, part->source)
                                                 : source_read_area(exec, part->source, area);
        task->input.left = (size_t)area.left;
        task->input.top = (size_t)area.top;
    }
}

static const Codec *format_of(const Part *part, const Result *result) {
    return result->format ? result->format : part->format;
}

static void choose_encoding(Part *part) {
    const Source *source = part->source;
    part->format = choose_format(part->flow, source->codec, &part->task);
    part->write = part->flow->write;
    part->write.is_named_ome = part->input.is_named_ome;
    if (source->codec && part->format == source->codec && source->codec->match_quality)
        source->codec->match_quality(source, part->is_in_place, &part->write);
}

static void apply_steps(Part *part, Task *task) {
    if (!failed(part->report))
        chain_apply(part->chain, task);
    if (failed(part->report) || !task->results.count || part->flow->keeps_frames)
        return;
    if (!part->format)
        choose_encoding(part);
    for (Result *result = task->results.items; result < task->results.items + task->results.count;
         result++)
        fit_to_format(task->exec, part->flow, format_of(part, result), &part->write,
                      &result->frame);
}

// Results can differ, as when boxes in colour are drawn into only some crops of a grey image.
static bool are_encoded_alike(const Result *a, const Result *b) {
    const Metadata *one = &a->frame.metadata, *other = &b->frame.metadata;
    return a->format == b->format && (a == b || !one->georeference) &&
           one->resolution.across == other->resolution.across &&
           one->resolution.down == other->resolution.down &&
           a->frame.whole.channels == b->frame.whole.channels &&
           a->frame.whole.type == b->frame.whole.type &&
           palette_size(&a->frame) == palette_size(&b->frame);
}

static void encode(Part *part, Executor *exec, const Image *images) {
    const Result *results = part->task.results.items;
    size_t count = part->task.results.count;
    if (!ARRAY_RESERVE(part->files, count, part->report))
        return;
    while (part->files.count < count)
        part->files.items[part->files.count++] = (EncodedFile){0};
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && are_encoded_alike(&results[first], &results[end]))
            end++;
        encode_images(exec, format_of(part, &results[first]), &part->write,
                      &results[first].frame.metadata, images + first, end - first,
                      part->files.items + first);
    }
    part->is_encoded = true;
}

static void encode_on_gpu_or_download(Part *part) {
    const Results *results = &part->task.results;
    if (!ARRAY_RESERVE(part->on_host, results->count, part->report))
        return;
    Image *images = part->on_host.items;
    bool gpu_encodes = part->exec.backend == BACKEND_GPU && part->format && !part->encodes_on_host;
    for (size_t i = 0; i < results->count; i++) {
        images[i] = results->items[i].frame.pixels;
        gpu_encodes =
            gpu_encodes && encodes_on_gpu(format_of(part, &results->items[i]), &part->write,
                                          images[i].shape, results->items[i].frame.metadata.roles);
    }
    if (gpu_encodes)
        encode(part, &part->exec, images);
    for (size_t i = 0;
         i < results->count && (part->flow->verifies || (part->format && !gpu_encodes)); i++)
        images[i] = exec_download_image(&part->exec, &images[i]);
}

static void release_files(Part *part) {
    while (part->files.count)
        free(part->files.items[--part->files.count].heap);
}

static void copy_out(Part *part) {
    Sink *sink = part->sink;
    const Results *results = &part->task.results;
    for (size_t i = 0; i < results->count && exec_is_live(&part->exec) && sink && sink->copy_out;
         i++)
        sink->copy_out(sink, part->first_result + i, &results->items[i].frame.pixels, &part->exec);
}

void part_start(Part *part, Arenas arenas) {
    part->exec =
        open_executors(&part->host, arenas, part->flow->cpu_backend, part->threads, part->report);
    part->is_encoded = false;
    release_files(part);
    begin_task(part, &part->exec, part->shown, &part->task);
    end_part_stage(part, STAGE_DECODE);
    apply_steps(part, &part->task);
    copy_out(part);
    end_part_stage(part, STAGE_KERNELS);
    if (failed(part->report) || !part->task.results.count || part->only_lists)
        return;
    encode_on_gpu_or_download(part);
    end_part_stage(part, STAGE_ENCODE);
}

// Runs the part again in plain C, on one thread, and compares. Returns the memory that this takes.
static size_t verify(Part *part) {
    Allocator allocator;
    allocator_open(&allocator, is_counting(part) ? ALLOCATOR_COUNTING : ALLOCATOR_NATIVE,
                   &pageable_memory, 0, MAX_ALIGNMENT, part->report);
    Executor plain = cpu_executor(BACKEND_PLAIN, &allocator, NULL, part->report);
    Task reference = {0};
    begin_task(part, &plain, (Area){0}, &reference);
    reference.is_reference = true;
    if (!part->source)
        reference.input.pixels = part->reference;
    apply_steps(part, &reference);
    if (exec_is_live(&plain))
        compare_results(part->on_host.items, part->task.results.count, &reference, part->report);
    allocator_unwind(&allocator, 0);
    task_release(&reference);
    end_part_stage(part, STAGE_VERIFY);
    return allocator.peak;
}

// Returns the memory that verifying takes.
static size_t finish_on_cpu(Part *part) {
    size_t verifier_bytes = !failed(part->report) && part->flow->verifies ? verify(part) : 0;
    if (!failed(part->report) && part->format && !part->is_encoded)
        encode(part, &part->host, part->on_host.items);
    return verifier_bytes;
}

static size_t count_work(void *context, Arenas arenas) {
    Part *part = context;
    part_start(part, arenas);
    if (part->only_lists)
        return 0;
    size_t verifier = finish_on_cpu(part), decoder = 0, files = 0, scratch = 0;
    if (part->source &&
        (!arenas.device || part->flow->verifies || !source_decodes_on_gpu(part->source)))
        decoder = decoder_heap_bytes(part->source, thread_pool_size(part->threads));
    for (size_t i = 0; i < part->files.count; i++) {
        files += part->files.items[i].heap_bytes;
        scratch = max_size(scratch, part->files.items[i].scratch_bytes);
    }
    // The decoder's heap is free again before any encoder's is taken.
    return verifier + max_size(decoder, files + scratch);
}

Needs part_count(Part *part, bool on_gpu) {
    Needs needs = count_needs(count_work, part, on_gpu, part->report);
    needs.must_be_alone = part->exec.has_waited;
    part->host = part->exec = (Executor){0};
    return needs;
}

void part_finish(Part *part, Sink *sink) {
    if (!failed(part->report))
        exec_run_last_steps(&part->exec);
    finish_on_cpu(part);
    if (part->clock)
        end_stage(part->clock, STAGE_ENCODE);
    for (size_t i = 0; i < part->task.results.count && !failed(part->report); i++)
        sink->put(sink, part->first_result + i, &part->task.results.items[i],
                  part->format ? &part->files.items[i] : NULL, part->report);
    release_files(part);
}

void part_close(Part *part) {
    release_files(part);
    free(part->files.items);
    free(part->on_host.items);
    task_release(&part->task);
}
