#include "flow/strips.h"

#include "codec/source.h"

enum {
    // Enough for every thread, or the GPU, between two waits for all of them.
    STRIP_BYTES_A_THREAD = 3 << 20,
    LEAST_STRIP_BYTES = 16 << 20,
    MOST_STRIP_BYTES = 48 << 20,
    LEAST_STRIP_ROWS = 64,
};

void strips_open(Strips *strips, Executor *exec, const Source *source, size_t wanted_rows) {
    Executor *host = exec_host(exec);
    Shape shape = source_upright_shape(source);
    bool streams = source_can_stream(source);
    StripPlan plan = streams ? source->codec->plan_strips(source, thread_pool_size(host->threads))
                             : (StripPlan){1, .heap_bytes = source->heap_bytes};
    size_t bytes =
        max_size(thread_pool_size(host->threads) * STRIP_BYTES_A_THREAD, LEAST_STRIP_BYTES);
    if (!wanted_rows)
        wanted_rows =
            max_size(min_size(bytes, MOST_STRIP_BYTES) / row_bytes(shape), LEAST_STRIP_ROWS);
    *strips =
        (Strips){exec, source,
                 .rows = min_size(max_size(wanted_rows / plan.rows, 1) * plan.rows, shape.height)};
    if (!streams)
        strips->whole = source_read(source_decodes_on_gpu(source) ? exec : host, source);
    else if (exec != host)
        strips->staged = exec_alloc_image(host, resized(shape, shape.width, strips->rows));
    tile_decoder_open(&strips->decoder, exec, shape, plan, strips->rows);
    strips->heap_bytes = plan.heap_bytes + strips->decoder.heap_bytes;
    if (streams && exec_is_live(exec))
        strips->reader = source->codec->open_strips(source, host);
}

// Where the strip in hand lies, or is to lie, before it is copied to its target.
static Image as_read(const Strips *strips) {
    Shape shape = strips->target.shape;
    return !strips->reader ? image_window(&strips->whole, 0, strips->top, shape.width, shape.height)
           : strips->exec->host ? image_window(&strips->staged, 0, 0, shape.width, shape.height)
                                : strips->target;
}

static void decode_on_host(Strips *strips) {
    Image strip = as_read(strips);
    if (strips->reader && exec_is_live(strips->exec))
        strips->reader->read(strips->reader, exec_host(strips->exec), strips->top, &strip);
}

static void copy_to_target(Strips *strips) {
    Image strip = as_read(strips);
    if (strip.data != strips->target.data)
        exec_copy_image(strips->exec, &strips->target, &strip);
}

void strips_stage(Strips *strips, size_t top, const Image *target) {
    strips->top = top;
    strips->target = *target;
    strips->gpu_decodes =
        strips->reader && tile_decoder_stage(&strips->decoder, strips->reader, top, target);
    if (!strips->gpu_decodes && strips->exec->host)
        decode_on_host(strips);
}

void strips_begin(Strips *strips) {
    if (strips->gpu_decodes)
        tile_decoder_begin(&strips->decoder);
    else if (strips->exec->host)
        copy_to_target(strips);
}

void strips_end(Strips *strips) {
    if (strips->gpu_decodes ? !tile_decoder_end(&strips->decoder) : !strips->exec->host) {
        decode_on_host(strips);
        copy_to_target(strips);
    }
    exec_wait(strips->exec); // the next strip is staged where this one was
}

void strips_close(Strips *strips) {
    if (strips->reader)
        strips->reader->close(strips->reader);
    tile_decoder_close(&strips->decoder);
}
