#include "gpu/launch.cuh"

extern "C" {
#include "core/channels.h"
#include "core/kernels/convert.h"
}

namespace {

using Tally = unsigned long long;
constexpr unsigned THREADS = 256;

__device__ size_t thread_index() {
    return size_t{blockIdx.x} * THREADS + threadIdx.x;
}

__global__ void convert_samples(Image source, Image target, Conversion conversion, Tally *total) {
    size_t y = thread_index() / row_samples(source.shape),
           i = thread_index() % row_samples(source.shape);
    if (y >= source.shape.height)
        return;
    SampleType from = source.shape.type, to = target.shape.type;
    uint64_t clamped = 0, bits = load_bits(image_row(&source, y), i, sample_bytes(from));
    store_bits(image_row(&target, y), i, sample_bytes(to),
               convert_sample(&conversion, from, to, i, bits, &clamped));
    if (clamped)
        atomicAdd(total, Tally{1});
}

__global__ void widen_extremes(Image source, Tally *extremes) {
    size_t y = thread_index() / row_samples(source.shape),
           i = thread_index() % row_samples(source.shape);
    if (y >= source.shape.height || is_alpha_sample(source.shape, i))
        return;
    uint64_t bits = load_bits(image_row(&source, y), i, sample_bytes(source.shape.type));
    if (bits_are_finite(source.shape.type, bits)) {
        atomicMax(extremes, Tally{~order_key(source.shape.type, bits)});
        atomicMax(extremes + 1, Tally{order_key(source.shape.type, bits)});
    }
}

__global__ void rechannel_pixels(Image source, Image target) {
    size_t y = thread_index() / source.shape.width, x = thread_index() % source.shape.width;
    if (y < source.shape.height)
        rechannel_pixel(source.shape.type, image_window(&source, x, y, 1, 1).data,
                        source.shape.channels, image_window(&target, x, y, 1, 1).data,
                        target.shape.channels);
}

Grid thread_a_sample(Shape shape) {
    return {divide_up(row_samples(shape) * shape.height, THREADS), THREADS};
}

void convert(Executor *exec, const Image *source, const Image *target, const Conversion *conversion,
             uint64_t *clamped) {
    launch(exec, convert_samples, thread_a_sample(source->shape), *source, *target, *conversion,
           reinterpret_cast<Tally *>(clamped));
}

void find_extremes(Executor *exec, const Image *source, Extremes *extremes) {
    launch(exec, widen_extremes, thread_a_sample(source->shape), *source,
           reinterpret_cast<Tally *>(extremes));
}

void rechannel(Executor *exec, const Image *source, const Image *target) {
    launch(exec, rechannel_pixels, thread_a_sample(source->shape), *source, *target);
}

} // namespace

const ConvertKernels convert_gpu = {convert, find_extremes, rechannel};
