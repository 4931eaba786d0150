// This is the area filter for levels with an odd side, for common formats with no weighting by
// alpha or light. A thread makes a few neighbouring pixels in each of a few rows, and loads each
// source row once.
#pragma once

#include "gpu/columns.cuh"

extern "C" {
#include "kernels/pyramid_blend.h"
}

namespace {

constexpr unsigned AREA_ROWS = 4;

// Divides a sum by the total weight. Multiplying by the reciprocal gives the quotient or one less,
// and the remainder shows which.
struct Divider {
    uint32_t total, shift, factor;

    Divider(size_t weight, size_t sample_bits) : total(uint32_t(weight)) {
        size_t sum_bits = 64 - __builtin_clzll(weight) + sample_bits;
        shift = uint32_t(sum_bits - min_size(sum_bits, 31));
        factor = uint32_t((uint64_t{1} << (32 + shift)) / weight);
    }

    __device__ __forceinline__ uint32_t quotient(uint64_t sum) const {
        uint32_t least = __umulhi(uint32_t(sum >> shift), factor);
        return least + (uint32_t(sum) - least * total >= total);
    }
};

struct Taps {
    uint32_t at[3];

    __device__ __forceinline__ Taps(unsigned side, unsigned j) {
        bool is_odd = side % 2;
        at[0] = side > 1 && is_odd ? side / 2 - j : 1;
        at[1] = is_odd ? side / 2 : 1;
        at[2] = side > 1 && is_odd ? j + 1 : 0;
    }
};

template <SampleType TYPE, unsigned BYTES, unsigned CHANNELS>
struct AreaRun {
    static constexpr unsigned PIXEL_BYTES = BYTES * CHANNELS, TARGET_BYTES = CHANNELS == 3 ? 12 : 8;
    static constexpr unsigned PIXELS = TARGET_BYTES / PIXEL_BYTES, SAMPLES = PIXELS * CHANNELS;
    using Target = Samples<BYTES, SAMPLES>;

    // Holds two source pixels for each target pixel, plus one more.
    struct Source {
        Samples<BYTES, 2 * SAMPLES> pairs;
        Pack<uint32_t, (PIXEL_BYTES + 3) / 4> last;
        static constexpr unsigned BYTES_READ = sizeof pairs + sizeof last;

        __device__ __forceinline__ uint32_t tap(unsigned sample, unsigned across) const {
            unsigned index = 2 * sample - sample % CHANNELS + across * CHANNELS;
            return index < 2 * SAMPLES ? sample_of<BYTES>(pairs, index)
                                       : sample_of<BYTES>(last, index - 2 * SAMPLES);
        }

        __device__ __forceinline__ uint32_t sum(unsigned sample, const Taps &across) const {
            if constexpr (PIXEL_BYTES == 1) {
                uint32_t word = pairs.at[sample / 2],
                         next = sample + 1 < SAMPLES ? pairs.at[(sample + 1) / 2 % 4] : last.at[0];
                uint32_t two = across.at[0] | across.at[1] << 16;
                return sample % 2 ? __dp2a_hi(two, word, __dp2a_lo(across.at[2], next, 0u))
                                  : __dp2a_lo(two, word, __dp2a_hi(across.at[2], word, 0u));
            }
            return tap(sample, 0) * across.at[0] + tap(sample, 1) * across.at[1] +
                   tap(sample, 2) * across.at[2];
        }
    };

    static __device__ __forceinline__ uint32_t mean(const Source *rows, unsigned sample,
                                                    const Taps &across, const Taps &down,
                                                    const Divider &divider) {
        if constexpr (TYPE == SAMPLE_F32) {
            double sum = 0;
#pragma unroll
            for (unsigned tap = 0; tap < 9; tap++) {
                double weight = double(across.at[tap % 3]) * double(down.at[tap / 3]);
                if (across.at[tap % 3] && down.at[tap / 3])
                    sum += weight * double(__uint_as_float(rows[tap / 3].tap(sample, tap % 3)));
            }
            return __float_as_uint(float(sum / double(divider.total)));
        }
        uint64_t sum = divider.total / 2;
#pragma unroll
        for (unsigned y = 0; y < 3; y++)
            sum += uint64_t{rows[y].sum(sample, across)} * down.at[y];
        return divider.quotient(sum);
    }
};

template <typename Run>
__device__ __forceinline__ void
average_areas(unsigned block_index, const ColumnGrid<AREA_ROWS> &columns, const Image &source,
              const Image &target, const Divider &divider, bool is_aligned) {
    using Source = typename Run::Source;
    Column column = columns.mine(block_index);
    if (!column.rows)
        return;
    auto width = unsigned(source.shape.width), height = unsigned(source.shape.height);
    auto left = unsigned(column.x) * Run::PIXELS, top = unsigned(column.y);
    unsigned bytes_left = (width - 2 * left) * Run::PIXEL_BYTES;
    bool is_whole = is_aligned && bytes_left >= Source::BYTES_READ;
    Source rows[2 * AREA_ROWS + 1] = {};
    auto row_at = [&](unsigned i) {
        return image_row(&source, min(2 * top + i, height - 1)) + 2 * left * Run::PIXEL_BYTES;
    };
    auto load_by_bytes = [&](const uint8_t *from) {
        Source row = {};
        load_bytes(row.pairs, from, bytes_left);
        load_bytes(row.last, from + sizeof row.pairs,
                   bytes_left - min(bytes_left, unsigned{sizeof row.pairs}));
        return row;
    };
    if (is_aligned) {
        // Bytes past a row's end get no weight, so reading them is harmless, except after the last
        // row.
#pragma unroll
        for (unsigned i = 0; i < COUNT_OF(rows); i++)
            if (is_whole || 2 * top + i + 1 < height) {
                rows[i].pairs = *reinterpret_cast<const decltype(Source::pairs) *>(row_at(i));
                rows[i].last = *reinterpret_cast<const decltype(Source::last) *>(
                    row_at(i) + sizeof rows->pairs);
            }
        if (!is_whole && 2 * top + COUNT_OF(rows) >= height) {
            Source last_row = load_by_bytes(row_at(COUNT_OF(rows) - 1));
#pragma unroll
            for (unsigned i = 0; i < COUNT_OF(rows); i++)
                if (2 * top + i + 1 >= height)
                    rows[i] = last_row;
        }
    } else {
#pragma unroll
        for (unsigned i = 0; i < COUNT_OF(rows); i++)
            if (2 * top + i < height)
                rows[i] = load_by_bytes(row_at(i));
    }
    typename Run::Target results[AREA_ROWS];
#pragma unroll
    for (unsigned y = 0; y < AREA_ROWS; y++) {
        uint32_t means[Run::SAMPLES];
#pragma unroll
        for (unsigned i = 0; i < Run::SAMPLES; i++)
            means[i] =
                Run::mean(rows + 2 * y, i, Taps(width, left + i * Run::PIXELS / Run::SAMPLES),
                          Taps(height, top + y), divider);
        results[y] = pack_samples<Run::TARGET_BYTES / Run::SAMPLES>(means);
    }
#pragma unroll
    for (unsigned y = 0; y < AREA_ROWS; y++) {
        auto *to = unit_at<typename Run::Target>(target, column, y);
        if (y < column.rows && is_whole)
            *to = results[y];
        else if (y < column.rows)
            store_bytes(reinterpret_cast<uint8_t *>(to), results[y],
                        (unsigned(target.shape.width) - left) * Run::PIXEL_BYTES);
    }
}

template <SampleType TYPE, unsigned BYTES, unsigned CHANNELS>
bool average_if_format_is(Executor *exec, const Halving &step, size_t total) {
    using Run = AreaRun<TYPE, BYTES, CHANNELS>;
    Shape shape = step.target.shape;
    if (shape.type != TYPE || shape.channels != CHANNELS)
        return false;
    ColumnGrid<AREA_ROWS> columns(divide_up(shape.width, Run::PIXELS), shape.height);
    launch(exec, kernel_of<average_areas<Run>, COLUMN_THREADS, 3>, columns.grid(), columns,
           step.source, step.target, Divider(total, TYPE == SAMPLE_F32 ? 0 : 8 * BYTES),
           step.source.pitch >= Run::Source::BYTES_READ &&
               image_is_aligned(&step.source, CHUNK_BYTES) && image_is_aligned(&step.target, 8));
    return true;
}

// Returns false if this kernel cannot do the step. Both a row's sum and twice the total weight must
// fit in 32 bits.
bool average_by_area(Executor *exec, const Halving &step) {
    Shape shape = step.source.shape;
    size_t total = weights_at(shape.width, 0, FILTER_AREA).total *
                   weights_at(shape.height, 0, FILTER_AREA).total;
    if (step.curve || step.alpha_weighted || step.filter != FILTER_AREA ||
        (shape.width % 2 && shape.width > UINT16_MAX) ||
        max_size(shape.width, shape.height) > INT32_MAX / 16 || total > INT32_MAX)
        return false;
    return average_if_format_is<SAMPLE_U8, 1, 1>(exec, step, total) ||
           average_if_format_is<SAMPLE_U8, 1, 3>(exec, step, total) ||
           average_if_format_is<SAMPLE_U8, 1, 4>(exec, step, total) ||
           average_if_format_is<SAMPLE_U16, 2, 1>(exec, step, total) ||
           average_if_format_is<SAMPLE_U16, 2, 3>(exec, step, total) ||
           average_if_format_is<SAMPLE_F32, 4, 1>(exec, step, total);
}

} // namespace
