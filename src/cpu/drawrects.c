#include "cpu/drawrects.h"
#include "kernels/channel_limit.h"

void paint_in_bands(Executor *exec, const Image *image, const Drawing *drawing, BandBody paint) {
    if (!has_few_channels(exec, image->shape))
        return;
    Canvas canvas = {image, drawing};
    // A few outlines touch a cache line or two of each row, and are not worth waking a thread for.
    size_t bytes_per_row = drawing->thickness == FILLED ? row_bytes(image->shape) : 0;
    bytes_per_row += saturating_product(drawing->mark_count, 8);
    exec_for_bands(exec, image->shape.height, bytes_per_row, paint, &canvas);
}

static void paint(void *context, size_t first_row, size_t end_row) {
    const Canvas *canvas = context;
    paint_band(canvas, first_row, end_row, pixel_bytes(canvas->image->shape), fill_by_pixels);
}

static void draw(Executor *exec, const Image *image, const Drawing *drawing) {
    paint_in_bands(exec, image, drawing, paint);
}

const DrawrectsKernels drawrects_plain = {draw};
