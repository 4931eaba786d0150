// A pixel depends on its neighbours to the left and above, so unfiltering advances as a wavefront.
// A warp takes a band of 32 rows, with each lane one group of pixels behind the lane above it. The
// warp waits for the band above by watching that band's count of finished groups.
#include "codec/png/predictors.cuh"
#include "gpu/columns.cuh"

extern "C" {
#include "codec/png/decode_gpu.h"
}

namespace {

// With four pixels, a group has as many words as a pixel has bytes.
constexpr unsigned GROUP_PIXELS = 4;

struct Unfiltering {
    FilteredRows rows;
    const uint8_t *above;
    Image target;
    unsigned *groups_done; // the finished groups in each band's last row
    unsigned *is_declined;
};

template <unsigned BYTES>
using Group = Pack<uint32_t, BYTES>;

// Returns the word that starts at byte `byte` of the group. Any of its bytes that lie past the
// group are meaningless.
template <unsigned BYTES>
__device__ __forceinline__ unsigned word_from(const Group<BYTES> &group, unsigned byte) {
    return __funnelshift_r(group.at[byte / 4], group.at[min(byte / 4 + 1, BYTES - 1)],
                           8 * (byte % 4));
}

// A pixel of more than four bytes is handled in two parts, which is possible because no byte
// depends on another of the same pixel.
template <unsigned BYTES>
struct RowState {
    static constexpr unsigned PARTS = BYTES > 4 ? 2 : 1, PART_BYTES = BYTES / PARTS;
    unsigned left[PARTS] = {}, corner[PARTS] = {};

    __device__ __forceinline__ Group<BYTES> unfilter(const Group<BYTES> &residuals,
                                                     const Group<BYTES> &above, unsigned filter) {
        uint32_t bytes[GROUP_PIXELS * BYTES];
#pragma unroll
        for (unsigned i = 0; i < GROUP_PIXELS * PARTS; i++) {
            WordNeighbours near = {word_from(residuals, i * PART_BYTES), left[i % PARTS],
                                   word_from(above, i * PART_BYTES), corner[i % PARTS]};
            // The lanes have different filters, so each computes all predictions and masks out the
            // unwanted ones.
            unsigned guess =
                (predicted_bytes(near, PNG_PAETH) & -unsigned(filter == PNG_PAETH)) |
                (predicted_bytes(near, PNG_AVERAGE) & -unsigned(filter == PNG_AVERAGE)) |
                (near.above & -unsigned(filter == PNG_UP)) |
                (near.left & -unsigned(filter == PNG_SUB));
            left[i % PARTS] = __vadd4(near.value, guess);
            corner[i % PARTS] = near.above;
#pragma unroll
            for (unsigned k = 0; k < PART_BYTES; k++)
                bytes[i * PART_BYTES + k] = left[i % PARTS] >> 8 * k;
        }
        return pack_samples<1>(bytes);
    }
};

// This holds the aligned words that cover a group. They are loaded ahead, and shifted into position
// only when they are needed.
template <unsigned BYTES>
struct RawGroup {
    unsigned words[BYTES + 1];

    __device__ __forceinline__ void load(const uint8_t *row, unsigned group, unsigned row_words) {
        const unsigned *aligned = reinterpret_cast<const unsigned *>(row - uintptr_t(row) % 4);
#pragma unroll
        for (unsigned i = 0; i <= BYTES; i++)
            words[i] = __ldg(aligned + min(group * BYTES + i, row_words));
    }

    __device__ __forceinline__ Group<BYTES> shifted(const uint8_t *row) const {
        Group<BYTES> group;
#pragma unroll
        for (unsigned i = 0; i < BYTES; i++)
            group.at[i] = __funnelshift_r(words[i], words[i + 1], 8 * unsigned(uintptr_t(row) % 4));
        return group;
    }
};

// Loads the next 32 groups of the row above the band, one in each lane, after waiting until they
// are finished.
template <unsigned BYTES>
__device__ __forceinline__ Group<BYTES> load_above(const Unfiltering &job, unsigned band,
                                                   unsigned first, unsigned row_words) {
    const uint8_t *row = band ? image_row(&job.target, band * WARP_LANES - 1) : job.above;
    unsigned due = min(first + WARP_LANES, (row_words + BYTES - 1) / BYTES);
    while (band && *static_cast<volatile unsigned *>(job.groups_done + band - 1) < due)
        __nanosleep(500);
    __threadfence();
    Group<BYTES> above;
#pragma unroll
    for (unsigned i = 0, word = (first + threadIdx.x) * BYTES; i < BYTES; i++, word++)
        above.at[i] =
            row && word < row_words ? reinterpret_cast<const volatile unsigned *>(row)[word] : 0;
    return above;
}

template <unsigned BYTES>
__device__ __forceinline__ void unfilter_band(unsigned band, const Unfiltering &job) {
    unsigned lane = threadIdx.x, row_words = unsigned(divide_up(job.rows.row_bytes, 4)),
             groups = (row_words + BYTES - 1) / BYTES;
    size_t y = min_size(band * WARP_LANES + lane, job.rows.rows - 1);
    bool has_row = y == band * WARP_LANES + lane;
    const uint8_t *row = job.rows.stream + y * (job.rows.row_bytes + 1) + 1;
    unsigned *target = reinterpret_cast<unsigned *>(image_row(&job.target, y)), filter = row[-1];
    if (filter > PNG_PAETH)
        *job.is_declined = true;
    RowState<BYTES> state;
    RawGroup<BYTES> next;
    next.load(row, 0, row_words);
    Group<BYTES> own = {}, above_band = {};
    for (unsigned step = 0; step < groups + WARP_LANES - 1; step++) {
        if (step % WARP_LANES == 0 && step < groups)
            above_band = load_above<BYTES>(job, band, step, row_words);
        Group<BYTES> above;
#pragma unroll
        for (unsigned i = 0; i < BYTES; i++) {
            unsigned from_lane = __shfl_up_sync(ALL_LANES, own.at[i], 1);
            unsigned from_band = __shfl_sync(ALL_LANES, above_band.at[i], int(step % WARP_LANES));
            above.at[i] = lane ? from_lane : from_band;
        }
        unsigned group = step - lane;
        if (group >= groups || !has_row)
            continue;
        Group<BYTES> residuals = next.shifted(row);
        next.load(row, group + 1, row_words);
        own = state.unfilter(residuals, above, filter);
#pragma unroll
        for (unsigned i = 0; i < BYTES; i++)
            if (group * BYTES + i < row_words)
                target[group * BYTES + i] = own.at[i];
        if (lane == WARP_LANES - 1 && ((group + 1) % WARP_LANES == 0 || group + 1 == groups)) {
            __threadfence();
            *static_cast<volatile unsigned *>(job.groups_done + band) = group + 1;
        }
    }
}

__device__ __forceinline__ void expand_pixels(unsigned block_index, const ColumnGrid<1> &columns,
                                              const GpuExpansion &job,
                                              unsigned *has_index_past_table) {
    Column column = columns.mine(block_index);
    if (!column.rows)
        return;
    const uint8_t *row = image_row(&job.rows, column.y);
    uint8_t *target = image_row(&job.target, column.y) + column.x * pixel_bytes(job.target.shape);
    if (job.table_size) {
        size_t bit = column.x * job.depth;
        unsigned value = unsigned{uint8_t(row[bit / 8] << bit % 8)} >> (8 - job.depth);
        if (value >= job.table_size)
            *has_index_past_table = true;
        for (unsigned c = 0; c < job.target.shape.channels; c++)
            target[c] = job.table[value * MAX_CHANNELS + c];
        return;
    }
    unsigned size = job.depth / 8, stored = job.channels * size;
    bool is_key = job.has_key;
    for (unsigned i = 0; i < stored; i++) {
        uint8_t byte = target[i ^ (size - 1)] = row[column.x * stored + i];
        is_key = is_key && byte == job.key[i];
    }
    if (job.has_key)
        target[stored] = target[stored + size - 1] = is_key ? 0 : UINT8_MAX;
}

} // namespace

void gpu_png_unfilter(Executor *exec, FilteredRows rows, const uint8_t *above, const Image *target,
                      unsigned *is_declined) {
    size_t mark = exec_mark(exec), bands = divide_up(rows.rows, WARP_LANES);
    Unfiltering job = {rows, above, *target,
                       static_cast<unsigned *>(exec_alloc(exec, bands * sizeof(unsigned))),
                       is_declined};
    exec_set_bytes(exec, job.groups_done, 0, bands * sizeof(unsigned));
    with_constant<1, 2, 3, 4, 6, 8>(rows.pixel_bytes, [&](auto bytes) {
        launch(exec, kernel_of<unfilter_band<decltype(bytes)::value>, WARP_LANES>,
               {bands, WARP_LANES}, job);
    });
    exec_release(exec, mark);
}

void gpu_png_expand(Executor *exec, const GpuExpansion *job, unsigned *has_index_past_table) {
    ColumnGrid<1> columns(job->target.shape.width, job->target.shape.height);
    launch(exec, kernel_of<expand_pixels>, columns.grid(), columns, *job, has_index_past_table);
}
