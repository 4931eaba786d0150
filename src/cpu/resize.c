#include "kernels/resize_valid.h"

SHARED_INLINE void make_pixel(const ResizePass *pass, SampleType type, bool is_down,
                              bool weighs_valid, size_t x, size_t y) {
    if (weighs_valid)
        resize_valid_pixel(pass, type, is_down, x, y);
    else
        resize_pixel(pass, type, is_down, x, y);
}

// The commonest types get specialised code.
SHARED_INLINE void resize_rows(const ResizePass *given, bool is_down, bool weighs_valid,
                               size_t first_row, size_t end_row) {
    // The compiler knows that no store can change this local copy.
    const ResizePass pass = *given;
    SampleType type = is_down ? pass.target.shape.type : pass.source.shape.type;
    for (size_t y = first_row; y < end_row; y++)
        for (size_t x = 0; x < pass.target.shape.width; x++)
            if (type == SAMPLE_U8)
                make_pixel(&pass, SAMPLE_U8, is_down, weighs_valid, x, y);
            else if (type == SAMPLE_U16)
                make_pixel(&pass, SAMPLE_U16, is_down, weighs_valid, x, y);
            else if (type == SAMPLE_S16 && weighs_valid)
                make_pixel(&pass, SAMPLE_S16, is_down, weighs_valid, x, y);
            else if (type == SAMPLE_F32)
                make_pixel(&pass, SAMPLE_F32, is_down, weighs_valid, x, y);
            else
                make_pixel(&pass, type, is_down, weighs_valid, x, y);
}

static void rows_across(void *pass, size_t first_row, size_t end_row) {
    resize_rows(pass, false, false, first_row, end_row);
}

static void rows_down(void *pass, size_t first_row, size_t end_row) {
    resize_rows(pass, true, false, first_row, end_row);
}

static void valid_rows_across(void *pass, size_t first_row, size_t end_row) {
    resize_rows(pass, false, true, first_row, end_row);
}

static void valid_rows_down(void *pass, size_t first_row, size_t end_row) {
    resize_rows(pass, true, true, first_row, end_row);
}

SHARED_INLINE void pick_pixels(uint8_t *target, const uint8_t *source, const Taps *taps,
                               size_t width, size_t bytes) {
#pragma GCC unroll 8
    for (size_t x = 0; x < width; x++)
        memcpy(target + x * bytes, source + taps[x].first * bytes, bytes);
}

static void nearest_rows_across(void *context, size_t first_row, size_t end_row) {
    const ResizePass *pass = context;
    size_t width = pass->target.shape.width, bytes = pixel_bytes(pass->target.shape);
    for (size_t y = first_row; y < end_row; y++) {
        uint8_t *target = image_row(&pass->target, y);
        const uint8_t *source = image_row(&pass->source, y);
        if (bytes == 1)
            pick_pixels(target, source, pass->taps, width, 1);
        else if (bytes == 2)
            pick_pixels(target, source, pass->taps, width, 2);
        else if (bytes == 3)
            pick_pixels(target, source, pass->taps, width, 3);
        else if (bytes == 4)
            pick_pixels(target, source, pass->taps, width, 4);
        else
            pick_pixels(target, source, pass->taps, width, bytes);
    }
}

static void nearest_rows_down(void *context, size_t first_row, size_t end_row) {
    const ResizePass *pass = context;
    for (size_t y = first_row; y < end_row; y++)
        memcpy(image_row(&pass->target, y),
               image_row(&pass->source, pass->taps[y].first - pass->top),
               row_bytes(pass->target.shape));
}

static void run(Executor *exec, const ResizePass *pass, BandBody body) {
    Shape shape = pass->target.shape;
    exec_for_bands(exec, shape.height, 8 * pass->stride * row_samples(shape), body, (void *)pass);
}

static void across(Executor *exec, const ResizePass *pass) {
    run(exec, pass,
        pass->arithmetic == RESIZE_VALID     ? valid_rows_across
        : pass->arithmetic == RESIZE_NEAREST ? nearest_rows_across
                                             : rows_across);
}

static void down(Executor *exec, const ResizePass *pass) {
    run(exec, pass,
        pass->arithmetic == RESIZE_VALID     ? valid_rows_down
        : pass->arithmetic == RESIZE_NEAREST ? nearest_rows_down
                                             : rows_down);
}

const ResizeKernels resize_plain = {across, down};
