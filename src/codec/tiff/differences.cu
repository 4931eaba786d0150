#include "gpu/launch.cuh"

extern "C" {
#include "codec/tiff/differences.h"
}

namespace {

constexpr unsigned THREADS = 256;

// Each thread takes one sample.
__device__ __forceinline__ void prepare_samples(unsigned block_index, const Image &image,
                                                const Image &rows) {
    Shape shape = image.shape;
    size_t thread = size_t{block_index} * THREADS + threadIdx.x, count = row_samples(shape),
           y = thread / count, index = thread - y * count, bytes = sample_bytes(shape.type);
    if (y >= shape.height)
        return;
    if (sample_is_float(shape.type))
        store_split(image_row(&image, y), image_row(&rows, y), index, count, bytes);
    else
        store_difference(image_row(&image, y), image_row(&rows, y), index, shape.channels, bytes);
}

} // namespace

void gpu_tiff_prepare_rows(Executor *exec, const Image *image, const Image *rows) {
    launch(exec, kernel_of<prepare_samples, THREADS>,
           {divide_up(row_samples(image->shape) * image->shape.height, THREADS), THREADS}, *image,
           *rows);
}
