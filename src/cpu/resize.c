#include "kernels/resize_valid.h"

// The commonest types get specialised code.
SHARED_INLINE void resize_rows(const ResizePass *given, bool is_down, size_t first_row,
                               size_t end_row) {
    // The compiler knows that no store can change this local copy.
    const ResizePass pass = *given;
    SampleType type = is_down ? pass.target.shape.type : pass.source.shape.type;
    for (size_t y = first_row; y < end_row; y++)
        for (size_t x = 0; x < pass.target.shape.width; x++)
            if (type == SAMPLE_U8)
                resize_pixel(&pass, SAMPLE_U8, is_down, x, y);
            else if (type == SAMPLE_U16)
                resize_pixel(&pass, SAMPLE_U16, is_down, x, y);
            else if (type == SAMPLE_F32)
                resize_pixel(&pass, SAMPLE_F32, is_down, x, y);
            else
                resize_pixel(&pass, type, is_down, x, y);
}

static void rows_across(void *pass, size_t first_row, size_t end_row) {
    resize_rows(pass, false, first_row, end_row);
}

static void rows_down(void *pass, size_t first_row, size_t end_row) {
    resize_rows(pass, true, first_row, end_row);
}

SHARED_INLINE void valid_rows(const ResizePass *given, bool is_down, size_t first_row,
                              size_t end_row) {
    const ResizePass pass = *given;
    SampleType type = is_down ? pass.target.shape.type : pass.source.shape.type;
    for (size_t y = first_row; y < end_row; y++)
        for (size_t x = 0; x < pass.target.shape.width; x++)
            if (type == SAMPLE_U8)
                resize_valid_pixel(&pass, SAMPLE_U8, is_down, x, y);
            else if (type == SAMPLE_U16)
                resize_valid_pixel(&pass, SAMPLE_U16, is_down, x, y);
            else if (type == SAMPLE_S16)
                resize_valid_pixel(&pass, SAMPLE_S16, is_down, x, y);
            else if (type == SAMPLE_F32)
                resize_valid_pixel(&pass, SAMPLE_F32, is_down, x, y);
            else
                resize_valid_pixel(&pass, type, is_down, x, y);
}

static void valid_rows_across(void *pass, size_t first_row, size_t end_row) {
    valid_rows(pass, false, first_row, end_row);
}

static void valid_rows_down(void *pass, size_t first_row, size_t end_row) {
    valid_rows(pass, true, first_row, end_row);
}

static void run(Executor *exec, const ResizePass *pass, BandBody body) {
    Shape shape = pass->target.shape;
    exec_for_bands(exec, shape.height, 8 * pass->stride * row_samples(shape), body, (void *)pass);
}

static void across(Executor *exec, const ResizePass *pass) {
    run(exec, pass, pass->arithmetic == RESIZE_VALID ? valid_rows_across : rows_across);
}

static void down(Executor *exec, const ResizePass *pass) {
    run(exec, pass, pass->arithmetic == RESIZE_VALID ? valid_rows_down : rows_down);
}

const ResizeKernels resize_plain = {across, down};
