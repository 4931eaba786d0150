#include "flow/strips.h"

#include "codec/source.h"
#include "flow/verify.h"

enum {
    // Enough for every thread, or the GPU, between two waits for all of them.
    STRIP_BYTES_PER_THREAD = 3 << 20,
    MIN_STRIP_BYTES = 16 << 20,
    MAX_STRIP_BYTES = 48 << 20,
    MIN_STRIP_ROWS = 64,
};

static Image apply_steps(const Strips *strips, const Image *pixels, size_t top) {
    Frame frame = strips->input;
    frame.pixels = *pixels;
    frame.top = top;
    return (strips->verifies ? verified_chain_result : chain_result)(strips->chain, strips->exec,
                                                                     frame)
        .pixels;
}

static void pass_strip_through_steps(Strips *strips) {
    Executor *exec = strips->exec, *host = exec_host(exec);
    size_t mark = exec_mark(exec), host_mark = exec_mark(host);
    Image result = apply_steps(strips, &strips->decoded, strips->top);
    exec_copy_image(exec, &strips->target, &result);
    exec_wait(exec);
    exec_release(exec, mark);
    exec_release(host, host_mark);
}

// Strips differ in what their steps take.
static void count_steps(Strips *strips) {
    Shape shape = strips->input.whole;
    for (strips->top = 0; strips->top < shape.height; strips->top += strips->rows) {
        strips->decoded = image_window(&strips->raw, 0, 0, shape.width,
                                       min_size(strips->rows, shape.height - strips->top));
        pass_strip_through_steps(strips);
    }
}

static size_t rows_of_a_strip(const Flow *flow, Shape shape, StripPlan plan) {
    size_t bytes =
        max_size(thread_pool_size(flow->threads) * STRIP_BYTES_PER_THREAD, MIN_STRIP_BYTES);
    size_t wanted = flow->strip_rows
                        ? flow->strip_rows
                        : max_size(min_size(bytes, MAX_STRIP_BYTES) / max_size(row_bytes(shape), 1),
                                   MIN_STRIP_ROWS);
    return max_size(wanted / plan.rows, 1) * plan.rows;
}

static void hold_whole(Strips *strips, const Piece *piece) {
    const Source *source = &piece->source;
    Executor *exec = strips->exec;
    Image pixels = {0};
    if (source->codec)
        pixels = source_read(
            strips->chain.count || source_decodes_on_gpu(source) ? exec : exec_host(exec), source);
    strips->whole = failed(exec->report) ? pixels : apply_steps(strips, &pixels, 0);
    strips->rows =
        min_size(rows_of_a_strip(piece->flow, strips->whole.shape, (StripPlan){.rows = 1}),
                 max_size(strips->whole.shape.height, 1));
    strips->heap_bytes = decoder_heap_bytes(source, thread_pool_size(piece->flow->threads));
}

void strips_open(Strips *strips, Executor *exec, const Piece *piece, Chain chain) {
    const Source *source = &piece->source;
    Executor *host = exec_host(exec);
    *strips = (Strips){.exec = exec,
                       .chain = chain,
                       .verifies = piece->flow->verifies && chain.count,
                       .input = piece_input(piece)};
    if (!source_can_stream(source)) {
        hold_whole(strips, piece);
        return;
    }
    Shape shape = source->shape;
    StripPlan plan = source->codec->plan_strips(source, thread_pool_size(host->threads));
    strips->rows = shape.height = min_size(rows_of_a_strip(piece->flow, shape, plan), shape.height);
    exec->works_on_parts = strips->rows < source->shape.height;
    if (chain.count)
        strips->raw = exec_alloc_image(exec, shape);
    strips->reader_is_on_gpu = exec != host && source_streams_on_gpu(source);
    if (strips->reader_is_on_gpu) {
        strips->reader = source->codec->open_strips_on_gpu(source, exec, strips->rows);
        return;
    }
    if (exec != host)
        strips->staged = exec_alloc_image(host, shape);
    tile_decoder_open(&strips->decoder, exec, source->shape, plan, strips->rows);
    size_t file_bytes = min_size(source->file.size, packed_bytes(shape));
    strips->heap_bytes = plan.heap_bytes + strips->decoder.heap_bytes + file_bytes -
                         min_size(file_bytes, MIN_HELD_FILE_BYTES);
    if (exec_is_live(exec))
        strips->reader = source->codec->open_strips(source, host);
}

void strips_count(Strips *strips) {
    Shape shape = resized(strips->input.whole, strips->input.whole.width, strips->rows);
    if (strips->reader_is_on_gpu && strips->reader)
        strips->reader->read(strips->reader, strips->exec, 0,
                             &(Image){.shape = shape, .pitch = natural_pitch(shape)});
    if (strips->raw.data)
        count_steps(strips);
}

// Where the strip in hand lies, or is to lie, before it is copied into place.
static Image as_read(const Strips *strips) {
    Shape shape = strips->decoded.shape;
    return !strips->reader ? image_window(&strips->whole, 0, strips->top, shape.width, shape.height)
           : strips->exec->host ? image_window(&strips->staged, 0, 0, shape.width, shape.height)
                                : strips->decoded;
}

static void decode_on_host(Strips *strips) {
    Image strip = as_read(strips);
    if (strips->reader && exec_is_live(strips->exec))
        strips->reader->read(strips->reader, exec_host(strips->exec), strips->top, &strip);
}

static void copy_into_place(Strips *strips) {
    Image strip = as_read(strips);
    if (strip.data != strips->decoded.data)
        exec_copy_image(strips->exec, &strips->decoded, &strip);
}

void strips_stage(Strips *strips, size_t top, const Image *target) {
    strips->top = top;
    strips->target = *target;
    strips->decoded = strips->raw.data ? image_window(&strips->raw, 0, 0, target->shape.width,
                                                      target->shape.height)
                                       : *target;
    if (strips->reader_is_on_gpu)
        return;
    strips->gpu_decodes = strips->reader && tile_decoder_stage(&strips->decoder, strips->reader,
                                                               top, &strips->decoded);
    if (!strips->gpu_decodes && strips->exec->host)
        decode_on_host(strips);
}

void strips_begin(Strips *strips) {
    if (strips->gpu_decodes)
        tile_decoder_begin(&strips->decoder);
    else if (strips->exec->host && !strips->reader_is_on_gpu)
        copy_into_place(strips);
}

void strips_end(Strips *strips) {
    if (strips->reader_is_on_gpu) {
        strips->reader->read(strips->reader, strips->exec, strips->top, &strips->decoded);
    } else if (strips->gpu_decodes ? !tile_decoder_end(&strips->decoder) : !strips->exec->host) {
        decode_on_host(strips);
        copy_into_place(strips);
    }
    if (strips->raw.data)
        pass_strip_through_steps(strips);
    exec_wait(strips->exec); // the next strip is staged where this one was
}

void strips_close(Strips *strips) {
    if (strips->reader)
        strips->reader->close(strips->reader);
    tile_decoder_close(&strips->decoder);
}
