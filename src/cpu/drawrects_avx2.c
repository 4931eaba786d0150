#include "cpu/drawrects.h"
#include "kernels/reorientation.h"

enum {
    RUN_BYTES = 96, // three vectors, and a whole number of pixels of every size
};

// The last run of a row overlaps the one before it, so no pixels are left over.
SHARED_INLINE void fill_by_runs(const Image *image, Area area, const uint8_t *ink, size_t bytes) {
    size_t length = (size_t)(area.right - area.left) * bytes;
    if (length < RUN_BYTES || area_is_empty(area)) {
        fill_by_pixels(image, area, ink, bytes);
        return;
    }
    uint8_t run[RUN_BYTES];
    for (size_t i = 0; i < RUN_BYTES; i += bytes)
        memcpy(run + i, ink, bytes);
    for (int64_t y = area.top; y < area.bottom; y++) {
        uint8_t *row = pixel_at(image, area.left, y, bytes);
        for (size_t i = 0; i + RUN_BYTES < length; i += RUN_BYTES)
            memcpy(row + i, run, RUN_BYTES);
        memcpy(row + length - RUN_BYTES, run, RUN_BYTES);
    }
}

static void paint(void *context, size_t first_row, size_t end_row) {
    const Canvas *canvas = context;
    // The compiler knows that stores to the image cannot change these local copies.
    Image image = *canvas->image;
    Drawing drawing = *canvas->drawing;
    switch (pixel_bytes(image.shape)) {
#define PAINT_SIZE(bytes)                                                                          \
    case bytes:                                                                                    \
        paint_band(&(Canvas){&image, &drawing}, first_row, end_row, bytes, fill_by_runs);          \
        break;
        FOR_EACH_PIXEL_SIZE(PAINT_SIZE)
#undef PAINT_SIZE
    }
}

static void draw(Executor *exec, const Image *image, const Drawing *drawing) {
    paint_in_bands(exec, image, drawing, paint);
}

const DrawrectsKernels drawrects_avx2 = {draw};
