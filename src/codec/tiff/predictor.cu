#include "gpu/launch.cuh"

extern "C" {
#include "codec/tiff/predictor_gpu.h"
#include "image/sample_bits.h"
}

namespace {

constexpr unsigned THREADS = 128;

// Undoes the predictor, with one thread for each channel of each row.
__device__ __forceinline__ void add_up_rows(unsigned block_index, const Image &stored,
                                            const Image &target) {
    Shape shape = target.shape;
    size_t thread = size_t{block_index} * THREADS + threadIdx.x, y = thread / shape.channels,
           bytes = sample_bytes(shape.type);
    if (y >= shape.height)
        return;
    const uint8_t *__restrict__ from = image_row(&stored, y);
    uint8_t *__restrict__ to = image_row(&target, y);
    uint64_t sum = 0;
#pragma unroll 8
    for (size_t i = thread % shape.channels; i < row_samples(shape); i += shape.channels)
        store_bits(to, i, bytes, sum += load_bits(from, i, bytes));
}

} // namespace

void gpu_undo_predictor(Executor *exec, const Image *stored, const Image *target) {
    launch(exec, kernel_of<add_up_rows, THREADS>,
           {divide_up(target->shape.height * target->shape.channels, THREADS), THREADS}, *stored,
           *target);
}
