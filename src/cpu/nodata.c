#include "kernels/nodata.h"

typedef struct {
    Image image;
    SkippedSample skipped;
    uint64_t bits;
} Replacement;

static void replace_rows(void *context, size_t first_row, size_t end_row) {
    const Replacement job = *(const Replacement *)context;
    Shape shape = job.image.shape;
    for (size_t y = first_row; y < end_row; y++)
        for (size_t x = 0; x < shape.width; x++)
            for (size_t channel = 0; channel < shape.channels; channel++)
                replace_sample(shape.type, image_row(&job.image, y) + x * pixel_bytes(shape),
                               channel, job.skipped, job.bits);
}

static void replace(Executor *exec, const Image *image, SkippedSample skipped, uint64_t bits) {
    exec_for_bands(exec, image->shape.height, 4 * row_bytes(image->shape), replace_rows,
                   &(Replacement){.image = *image, .skipped = skipped, .bits = bits});
}

const NoDataKernels nodata_plain = {replace}, nodata_avx2 = {replace};
