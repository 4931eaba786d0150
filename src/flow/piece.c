#include "flow/piece.h"

#include "codec/encode.h"
#include "codec/source.h"
#include "cpu/runtime.h"
#include "flow/verify.h"
#include "gpu/runtime.h"
#include "ops/background.h"

Frame piece_input(const Piece *piece) {
    Size made = piece->flow->made_size;
    Shape shape = source_upright_shape(&piece->source);
    return piece->part
               ? *piece->part
               : frame_of_input(made.width ? resized(shape, made.width, made.height) : shape,
                                piece->source.metadata);
}

bool piece_open(Piece *piece, InputName name) {
    piece->chain = (Chain){
        .steps = piece->flow->steps, .count = piece->flow->step_count, .states = piece->states};
    return chain_open(piece->chain, name, piece_input(piece).whole, piece->report);
}

static bool is_counting(const Piece *piece) {
    return piece->exec.allocator->kind == ALLOCATOR_COUNTING;
}

static void end_device_stage(Piece *piece, Stage stage) {
    if (is_counting(piece))
        return;
    if (piece->flow->times_stages && !piece->exec.commands)
        exec_wait(&piece->exec);
    end_stage(piece->clock, stage);
}

// Keeps the task's arrays, so that a second pass allocates nothing.
static void read_input(const Piece *piece, Executor *exec, Task *task) {
    const Source *source = &piece->source;
    *task = (Task){.exec = exec,
                   .input = piece_input(piece),
                   .format = piece->flow->format,
                   .max_results = piece->max_results,
                   .results = task->results,
                   .places = task->places};
    task->results.count = task->places.count = 0;
    if (source->codec)
        task->input.pixels = source_read(exec, source);
}

static void apply_steps(const Piece *piece, Task *task) {
    const Flow *flow = piece->flow;
    chain_apply(piece->chain, task);
    for (size_t i = 0; i < task->results.count; i++) {
        Frame *frame = &task->results.items[i].frame;
        if (needs_flattening(flow->background, flow->format, frame->whole)) {
            frame->pixels = flatten_image(task->exec, &frame->pixels, flow->background);
            frame->whole.channels--;
        }
    }
}

static bool suits_input_format(const Piece *piece) {
    const Codec *codec = piece->source.codec;
    bool suits = piece->flow->keeps_format && codec_is_writable(codec);
    for (size_t i = 0; suits && i < piece->task.results.count; i++) {
        Shape shape = piece->task.results.items[i].frame.whole;
        suits = format_can_hold(codec, shape, &(Report){0}) &&
                !(codec->drops_alpha && has_alpha(shape));
    }
    return suits;
}

static bool choose_format(Piece *piece) {
    const Task *task = &piece->task;
    if (!piece->part)
        piece->format = task->format ? task->format
                        : suits_input_format(piece)
                            ? piece->source.codec
                            : default_format(task->results.items[0].frame.whole);
    for (size_t i = 0; i < task->results.count; i++)
        if (!format_can_hold(piece->format, task->results.items[i].frame.whole, piece->report))
            return false;
    unsigned maxval = task->results.items[0].frame.metadata.maxval;
    if (maxval && !piece->format->states_maxval)
        add_warning(
            piece->report,
            "white is %u here, which %s cannot say, so the result looks dark; write pnm, or "
            "stretch it with `ncvtool convert --rescale`",
            maxval, piece->format->name);
    return true;
}

static void release_files(Piece *piece) {
    while (piece->files.count)
        free(piece->files.items[--piece->files.count].heap);
}

// Boxes in colour may be drawn into only some parts of a grey image.
static bool are_alike(const Frame *a, const Frame *b) {
    return a->whole.channels == b->whole.channels && a->whole.type == b->whole.type &&
           palette_size(a) == palette_size(b);
}

static void encode(Piece *piece, Executor *exec, const Image *images) {
    const Task *task = &piece->task;
    if (!ARRAY_RESERVE(piece->files, task->results.count, piece->report))
        return;
    while (piece->files.count < task->results.count)
        piece->files.items[piece->files.count++] = (EncodedFile){0};
    const Result *results = task->results.items;
    for (size_t first = 0, end = 0; first < task->results.count; first = end) {
        while (end < task->results.count && are_alike(&results[first].frame, &results[end].frame))
            end++;
        encode_images(exec, piece->format, &piece->flow->write, &results[first].frame.metadata,
                      images + first, end - first, piece->files.items + first);
    }
    piece->is_encoded = true;
}

static void encode_on_gpu_or_download(Piece *piece) {
    const Flow *flow = piece->flow;
    size_t count = piece->task.results.count;
    if (!ARRAY_RESERVE(piece->on_host, count, piece->report))
        return;
    Image *images = piece->on_host.items;
    WriteOptions options = flow->write;
    options.keep_on_host = piece->keeps_jpeg_on_host;
    bool gpu_encodes = piece->exec.backend == BACKEND_GPU;
    for (size_t i = 0; i < count; i++) {
        images[i] = piece->task.results.items[i].frame.pixels;
        gpu_encodes = gpu_encodes && encodes_on_gpu(piece->format, &options, images[i].shape);
    }
    if (gpu_encodes)
        encode(piece, &piece->exec, images);
    for (size_t i = 0; i < count && (flow->verifies || !gpu_encodes); i++)
        images[i] = exec_download_image(&piece->exec, &images[i]);
}

void piece_start(Piece *piece, Arenas arenas) {
    const Flow *flow = piece->flow;
    piece->cpu = cpu_executor(flow->cpu_backend, arenas.host, flow->threads, piece->report);
    piece->exec =
        arenas.device ? gpu_executor(arenas.device, arenas.stream, &piece->cpu) : piece->cpu;
    piece->exec.commands = arenas.commands;
    piece->exec.works_on_parts = piece->part != NULL;
    piece->is_encoded = false;
    release_files(piece);

    read_input(piece, &piece->exec, &piece->task);
    end_device_stage(piece, STAGE_DECODE);
    if (!failed(piece->report))
        apply_steps(piece, &piece->task);
    end_device_stage(piece, STAGE_KERNELS);
    if (!failed(piece->report) && piece->task.results.count && choose_format(piece))
        encode_on_gpu_or_download(piece);
    end_device_stage(piece, STAGE_ENCODE);
}

static void verify(Piece *piece) {
    Report verdict = {0}; // its warnings repeat those of the real run
    Allocator allocator;
    allocator_open(&allocator, is_counting(piece) ? ALLOCATOR_COUNTING : ALLOCATOR_NATIVE,
                   &pageable_memory, 0, MAX_ALIGNMENT, &verdict);
    Executor plain = cpu_executor(BACKEND_PLAIN, &allocator, NULL, &verdict);
    Task reference = {0};
    read_input(piece, &plain, &reference);
    reference.is_reference = true;
    if (!failed(&verdict))
        apply_steps(piece, &reference);
    if (exec_is_live(&plain))
        compare_results(piece->on_host.items, piece->task.results.count, &reference, &verdict);
    if (failed(&verdict))
        fail(piece->report, "%s", verdict.cause);
    piece->verifier_bytes = allocator.peak;
    allocator_unwind(&allocator, 0);
    task_release(&reference);
    end_device_stage(piece, STAGE_VERIFY);
}

static void finish_on_cpu(Piece *piece) {
    if (!failed(piece->report) && piece->flow->verifies)
        verify(piece);
    if (!failed(piece->report) && piece->task.results.count && !piece->is_encoded)
        encode(piece, &piece->cpu, piece->on_host.items);
}

size_t piece_listing_bytes(const Piece *piece) {
    size_t count = piece->task.results.count;
    return piece->task.heap_bytes + (count > FEW_RESULTS ? count * BYTES_PER_RESULT : 0);
}

Needs piece_count(Piece *piece, bool on_gpu) {
    Allocator host, device;
    allocator_open(&host, ALLOCATOR_COUNTING, on_gpu ? &pinned_memory : &pageable_memory, 0,
                   MAX_ALIGNMENT, piece->report);
    allocator_open(&device, ALLOCATOR_COUNTING, &device_memory, 0, MAX_ALIGNMENT, piece->report);
    piece_start(piece, (Arenas){.host = &host, .device = on_gpu ? &device : NULL});
    finish_on_cpu(piece);
    bool must_be_alone = piece->exec.has_waited;
    piece->cpu = piece->exec = (Executor){0};
    allocator_unwind(&host, 0);
    allocator_unwind(&device, 0);
    // The decoder's heap is free again before any encoder's is taken.
    size_t encoders = 0, passing = 0,
           decoder =
               on_gpu && !piece->flow->verifies && source_decodes_on_gpu(&piece->source)
                   ? 0
                   : decoder_heap_bytes(&piece->source, thread_pool_size(piece->flow->threads));
    for (size_t i = 0; i < piece->files.count; i++) {
        encoders += piece->files.items[i].heap_bytes;
        passing = max_size(passing, piece->files.items[i].passing_bytes);
    }
    return (Needs){.on_gpu = on_gpu,
                   .must_be_alone = must_be_alone,
                   .host_arena = host.peak,
                   .device_arena = device.peak,
                   .host_heap = piece->source.file.size + piece->verifier_bytes +
                                piece_listing_bytes(piece) + max_size(decoder, encoders + passing)};
}

void piece_finish(Piece *piece, Sink *sink) {
    exec_run_last_steps(&piece->exec);
    finish_on_cpu(piece);
    end_stage(piece->clock, STAGE_ENCODE);
    for (size_t i = 0; i < piece->files.count && !failed(piece->report); i++)
        sink->put(sink, piece->first_result + i, &piece->files.items[i], piece->report);
    release_files(piece);
}

bool piece_spare_gpu_codec(Piece *piece) {
    bool *flag = source_decodes_on_gpu(&piece->source) || source_streams_on_gpu(&piece->source)
                     ? &piece->source.options.keep_on_host
                     : &piece->keeps_jpeg_on_host;
    bool was_set = *flag;
    *flag = true;
    return !was_set;
}

void piece_close(Piece *piece) {
    if (!piece->part)
        chain_close(piece->chain);
    release_files(piece);
    free(piece->files.items);
    free(piece->on_host.items);
    task_release(&piece->task);
}
