#include "gpu/launch.cuh"

extern "C" {
#include "kernels/tensor.h"
}

namespace {

constexpr unsigned THREADS = 256, UNITS_PER_THREAD = 4, QUADS_PER_THREAD = 8;

// A thread copies units of 16, 4 or 1 bytes. One kernel serves all three, so that launches merge.
__device__ __forceinline__ void pack_units(unsigned block_index, const Image &source,
                                           uint8_t *target, unsigned unit_bytes) {
    size_t units_in_row = row_bytes(source.shape) / unit_bytes;
    size_t first = size_t{block_index} * THREADS * UNITS_PER_THREAD;
    size_t first_y = first / units_in_row, first_x = first % units_in_row;
#pragma unroll
    for (unsigned i = 0, offset = threadIdx.x; i < UNITS_PER_THREAD; i++, offset += THREADS) {
        // A block spans so few units that only short rows need a division, and that in 32 bits.
        size_t x = first_x + offset;
        unsigned rows = units_in_row >= THREADS * UNITS_PER_THREAD
                            ? x >= units_in_row
                            : unsigned(x) / unsigned(units_in_row);
        if (first_y + rows >= source.shape.height)
            return;
        const uint8_t *from =
            image_row(&source, first_y + rows) + (x - rows * units_in_row) * unit_bytes;
        uint8_t *to = target + (first + offset) * unit_bytes;
        if (unit_bytes == 16)
            *reinterpret_cast<uint4 *>(to) = *reinterpret_cast<const uint4 *>(from);
        else if (unit_bytes == 4)
            *reinterpret_cast<unsigned *>(to) =
                from[0] | from[1] << 8 | from[2] << 16 | unsigned{from[3]} << 24;
        else
            *to = *from;
    }
}

void pack(Executor *exec, const Image *source, uint8_t *target) {
    size_t bytes = row_bytes(source->shape);
    unsigned unit_bytes = bytes % 16 == 0 && image_is_aligned(source, 16) ? 16
                          : bytes % 4 == 0                                ? 4
                                                                          : 1;
    launch(
        exec, kernel_of<pack_units>,
        {divide_up(packed_bytes(source->shape) / unit_bytes, THREADS * UNITS_PER_THREAD), THREADS},
        *source, target, unit_bytes);
}

__device__ __forceinline__ void gather_pixels(unsigned block_index, const TensorGather &job,
                                              unsigned blocks_per_image) {
    size_t pixel = size_t{block_index % blocks_per_image} * THREADS + threadIdx.x;
    if (pixel < job.shape.width * job.shape.height)
        gather_pixel(&job, block_index / blocks_per_image, pixel);
}

template <size_t BYTES>
__device__ __forceinline__ void store_quad(uint8_t *target, size_t index, unsigned a, unsigned b,
                                           unsigned c, unsigned d) {
    if constexpr (BYTES == 1)
        reinterpret_cast<unsigned *>(target)[index] = a | b << 8 | c << 16 | d << 24;
    else if constexpr (BYTES == 2)
        reinterpret_cast<uint2 *>(target)[index] = uint2{a | b << 16, c | d << 16};
    else
        reinterpret_cast<uint4 *>(target)[index] = uint4{a, b, c, d};
}

// A thread takes four u8 pixels at a time, and looks their elements up in the block's table.
template <size_t CHANNELS, size_t BYTES>
__device__ __forceinline__ void gather_quads(unsigned block_index, const TensorGather &job,
                                             unsigned blocks_per_image) {
    __shared__ unsigned table[CHANNELS][256];
#pragma unroll
    for (unsigned c = 0; c < CHANNELS; c++)
        table[c][threadIdx.x] = element_of(&job.format, c, SAMPLE_U8, threadIdx.x);
    __syncthreads();
    size_t image = block_index / blocks_per_image, quads = job.shape.width * job.shape.height / 4;
    auto source = reinterpret_cast<const unsigned *>(job.sources[image]);
    uint8_t *target = job.target + image * quads * 4 * CHANNELS * BYTES;
    size_t quad = size_t{block_index % blocks_per_image} * THREADS * QUADS_PER_THREAD + threadIdx.x;
    for (unsigned i = 0; i < QUADS_PER_THREAD && quad < quads; i++, quad += THREADS) {
        unsigned own[4 * CHANNELS];
#pragma unroll
        for (unsigned w = 0; w < CHANNELS; w++) {
            unsigned word = source[quad * CHANNELS + w];
#pragma unroll
            for (unsigned k = 0; k < 4; k++)
                own[4 * w + k] = table[(4 * w + k) % CHANNELS][word >> 8 * k & 255];
        }
#pragma unroll
        for (unsigned c = 0; c < CHANNELS; c++)
            if (job.format.is_planar)
                store_quad<BYTES>(target, c * quads + quad, own[c], own[CHANNELS + c],
                                  own[2 * CHANNELS + c], own[3 * CHANNELS + c]);
            else
                store_quad<BYTES>(target, quad * CHANNELS + c, own[4 * c], own[4 * c + 1],
                                  own[4 * c + 2], own[4 * c + 3]);
    }
}

void gather(Executor *exec, const TensorGather *job) {
    size_t pixels = job->shape.width * job->shape.height;
    auto by_quads = [&](auto channels) {
        with_constant<1, 2, 4>(element_bytes(job->format.element), [&](auto bytes) {
            size_t blocks = divide_up(pixels / 4, THREADS * QUADS_PER_THREAD);
            launch(exec, kernel_of<gather_quads<decltype(channels)::value, decltype(bytes)::value>>,
                   {blocks * job->count, THREADS}, *job, unsigned(blocks));
        });
    };
    if (job->shape.type == SAMPLE_U8 && pixels % 4 == 0 &&
        with_constant<1, 3, 4>(job->shape.channels, by_quads))
        return;
    size_t blocks = divide_up(pixels, THREADS);
    launch(exec, kernel_of<gather_pixels>, {blocks * job->count, THREADS}, *job, unsigned(blocks));
}

} // namespace

const TensorKernels tensor_gpu = {pack, gather};
