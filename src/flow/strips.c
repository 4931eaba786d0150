#include "flow/strips.h"

#include <string.h>

#include "codec/colour.h"
#include "codec/source.h"

enum {
    // A strip has to keep every thread, or the GPU, busy between two waits for all of them.
    STRIP_BYTES_PER_THREAD = 3 << 20,
    MIN_STRIP_BYTES = 16 << 20,
    MAX_STRIP_BYTES = 48 << 20,
    MIN_STRIP_ROWS = 64,
};

static size_t choose_rows(const Strips *strips, Shape shape, size_t step) {
    size_t threads = thread_pool_size(exec_host(strips->exec)->threads);
    size_t bytes =
        min_size(max_size(threads * STRIP_BYTES_PER_THREAD, MIN_STRIP_BYTES), MAX_STRIP_BYTES);
    size_t wanted = strips->rows ? strips->rows
                                 : max_size(bytes / max_size(row_bytes(shape), 1), MIN_STRIP_ROWS);
    return wanted >= shape.height ? shape.height
                                  : min_size(max_size(wanted / step, 1) * step, shape.height);
}

static Image apply_steps(const Strips *strips, const Image *pixels, size_t top) {
    Frame frame = strips->input;
    frame.pixels = *pixels;
    frame.top = top;
    return chain_result(strips->chain, strips->exec, frame).pixels;
}

static void hold_whole(Strips *strips) {
    const Source *source = strips->source;
    Executor *exec = strips->exec, *host = exec_host(exec);
    Image pixels = {0};
    if (source->codec)
        pixels =
            source_read(strips->chain.count || source_decodes_on_gpu(source) ? exec : host, source);
    strips->whole = failed(exec->report) ? pixels : apply_steps(strips, &pixels, 0);
    strips->covered = area_of_image(strips->whole.shape);
    strips->rows = max_size(choose_rows(strips, strips->whole.shape, 1), 1);
    strips->file_bytes = source->file.size;
    strips->heap_bytes = decoder_heap_bytes(source, thread_pool_size(host->threads));
}

void strips_open(Strips *strips) {
    const Source *source = strips->source;
    Executor *exec = strips->exec, *host = exec_host(exec);
    if (!source_can_stream(source)) {
        hold_whole(strips);
        return;
    }
    StripPlan plan = strips->plan = source_plan_strips(source, thread_pool_size(host->threads));
    strips->covered = strips->regions->covered;
    Shape covered = shape_of_area(source->shape, strips->covered), shape = covered;
    if (strips->are_blocks)
        shape.width = strips->rows;
    strips->rows = shape.height = choose_rows(strips, covered, plan.rows);
    strips->file_bytes = packed_bytes(shape);
    exec->works_on_parts = !same_shape(shape, source->shape);
    if (strips->chain.count || !same_shape(covered, shape_of_area(shape, strips->regions->bounds)))
        strips->raw = exec_alloc_image(exec, shape);
    strips->reader_is_on_gpu = exec->host && source_streams_on_gpu(source);
    if (strips->reader_is_on_gpu) {
        strips->reader = source->codec->open_strips_on_gpu(source, exec, strips->rows);
        return;
    }
    if (exec->host)
        strips->staged = exec_alloc_image(host, shape);
    tile_decoder_open(&strips->decoder, exec, plan, strips->regions, &strips->staged);
    strips->heap_bytes = plan.heap_bytes + strips->decoder.heap_bytes;
    if (!exec_is_live(exec) || !(strips->reader = source->codec->open_strips(source, host)))
        return;
    strips->reader->left = (size_t)strips->covered.left;
    if (plan.cell_width && strips->regions->wanted.count)
        strips->reader->is_wanted = strips->is_wanted =
            array_of_zeros(divide_up(shape.width, plan.cell_width),
                           divide_up(shape.height, plan.rows), exec->report);
}

void strips_close(Strips *strips) {
    if (strips->reader)
        strips->reader->close(strips->reader);
    tile_decoder_close(&strips->decoder);
    free(strips->is_wanted);
}

static void take_strip_at(Strips *strips, size_t top, const Image *target) {
    strips->top = top;
    strips->decoded = strips->target = *target;
    if (strips->raw.data)
        strips->decoded =
            image_window(&strips->raw, 0, 0, strips->raw.shape.width,
                         min_size(strips->rows, (size_t)strips->covered.bottom - top));
}

// Takes the raw strip through the steps, and copies what is wanted of it to the target.
static void finish_raw_strip(Strips *strips) {
    Executor *exec = strips->exec, *host = exec_host(exec);
    size_t mark = exec_mark(exec), host_mark = exec_mark(host);
    Area bounds = strips->regions->bounds;
    Image result = apply_steps(strips, &strips->decoded, strips->top);
    Image wanted = image_window(&result, (size_t)(bounds.left - strips->covered.left),
                                max_size((size_t)bounds.top, strips->top) - strips->top,
                                strips->target.shape.width, strips->target.shape.height);
    exec_copy_image(exec, &strips->target, &wanted);
    exec_wait(exec);
    exec_release(exec, mark);
    exec_release(host, host_mark);
}

void strips_count(Strips *strips) {
    Shape shape = resized(strips->input.whole, strips->input.whole.width, strips->rows);
    if (strips->reader_is_on_gpu && strips->reader)
        strips->reader->read(strips->reader, strips->exec, 0,
                             &(Image){.shape = shape, .pitch = natural_pitch(shape)});
    // The steps may take more for one strip than for another.
    for (size_t top = (size_t)strips->covered.top;
         strips->raw.data && strips->chain.count && top < (size_t)strips->covered.bottom;
         top += strips->rows) {
        take_strip_at(strips, top, &(Image){0});
        finish_raw_strip(strips);
    }
}

// Returns where the host has, or is to put, the strip in hand before it is copied to `decoded`.
static Image strip_on_host(const Strips *strips) {
    Shape shape = strips->decoded.shape;
    if (!strips->reader)
        return image_window(&strips->whole, 0, strips->top, shape.width, shape.height);
    return strips->exec->host ? image_window(&strips->staged, 0, 0, shape.width, shape.height)
                              : strips->decoded;
}

static void decode_on_host(Strips *strips) {
    Image strip = strip_on_host(strips);
    if (!strips->reader || !exec_is_live(strips->exec))
        return;
    // Steps work on whole strips, and must not find stray values in the cells that are left out.
    if (strips->is_wanted && strips->chain.count)
        memset(strip.data, 0, strip.pitch * strip.shape.height);
    strips->reader->read(strips->reader, exec_host(strips->exec), strips->top, &strip);
    colour_convert_strip(exec_host(strips->exec), strips->source, strips->plan, strips->is_wanted,
                         &strip);
}

static void copy_from_host(Strips *strips) {
    Image strip = strip_on_host(strips);
    if (strip.data != strips->decoded.data)
        exec_copy_image(strips->exec, &strips->decoded, &strip);
}

void strips_stage(Strips *strips, size_t left, size_t top, const Image *target) {
    if (strips->are_blocks)
        strips->reader->left = left;
    take_strip_at(strips, top, target);
    strips->is_passed_over =
        strips->is_wanted &&
        !regions_mark_cells(strips->regions, strips->plan, top, top + strips->decoded.shape.height,
                            strips->is_wanted);
    if (strips->is_passed_over || strips->reader_is_on_gpu)
        return;
    strips->gpu_decodes = strips->reader && tile_decoder_stage(&strips->decoder, strips->reader,
                                                               top, &strips->decoded);
    if (!strips->gpu_decodes && strips->exec->host)
        decode_on_host(strips);
}

void strips_begin(Strips *strips) {
    Executor *exec = strips->exec;
    if (strips->is_passed_over || strips->reader_is_on_gpu || !exec->host)
        return;
    if (!strips->gpu_decodes) {
        copy_from_host(strips);
        return;
    }
    if (strips->is_wanted && strips->chain.count)
        exec_set_bytes(exec, strips->raw.data, 0, strips->raw.pitch * strips->rows);
    tile_decoder_begin(&strips->decoder);
}

void strips_end(Strips *strips) {
    if (strips->is_passed_over)
        return;
    if (strips->reader_is_on_gpu) {
        strips->reader->read(strips->reader, strips->exec, strips->top, &strips->decoded);
    } else if (strips->gpu_decodes ? !tile_decoder_end(&strips->decoder) : !strips->exec->host) {
        decode_on_host(strips);
        copy_from_host(strips);
    }
    if (strips->raw.data && strips->target.shape.height)
        finish_raw_strip(strips);
    exec_wait(strips->exec); // The next strip is staged where this one was.
}
