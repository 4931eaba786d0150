#include "gpu/block_scan.cuh"
#include "gpu/columns.cuh"

extern "C" {
#include "kernels/convert.h"
}

namespace {

using Tally = unsigned long long;

// Every thread of the block must call this.
__device__ __forceinline__ void add_to_tally(unsigned clamped, Tally *tally) {
    __shared__ unsigned shared[COLUMN_THREADS / WARP_LANES];
    if (!__syncthreads_or(clamped != 0))
        return;
    clamped = warp_scan(clamped, Plus{});
    if (threadIdx.x % WARP_LANES == WARP_LANES - 1)
        shared[threadIdx.x / WARP_LANES] = clamped;
    __syncthreads();
    if (threadIdx.x != 0)
        return;
    unsigned total = 0;
    for (unsigned of_warp : shared)
        total += of_warp;
    atomicAdd(tally, Tally{total});
}

// Conversion instructions run at an eighth of the rate of additions, too slow for 8-bit samples.
// Two tricks replace them. Putting a small integer in the low bits of the float 2^23 adds it to
// that number. Adding 1.5 * 2^23 to a float leaves the rounded float, in two's complement, in the
// low bits of the sum.
constexpr float WIDENER = 0x1p23f, ROUNDER = 0x1.8p23f;

struct PlanF32 {
    LanesF32 lanes;
    bool stretches;
    uint32_t signs;        // flipping these makes a word of source samples unsigned
    float bias;            // WIDENER, plus what that flip adds
    float least, greatest; // the target type's limits, plus ROUNDER
};

template <unsigned BYTES, typename Words>
__device__ __forceinline__ float widen(const PlanF32 &plan, const Words &words, unsigned index) {
    uint32_t word = words.at[index * BYTES / 4];
    if (BYTES == 4)
        return __uint_as_float(word);
    unsigned selector = BYTES == 1 ? 0x7440 + index % 4 : 0x7410 + index % 2 * 0x22;
    return __uint_as_float(__byte_perm(word ^ plan.signs, __float_as_uint(WIDENER), selector)) -
           plan.bias;
}

// Counts clamped samples in a float, because integer and comparison instructions are what limits
// the speed for 8-bit samples.
template <bool MAY_BE_NAN>
__device__ __forceinline__ uint32_t narrow(const PlanF32 &plan, float value, float *clamped) {
    float whole = value + ROUNDER;
    float kept = fminf(fmaxf(whole, plan.least), plan.greatest);
    *clamped += MAY_BE_NAN ? kept != whole : __saturatef(fabsf(kept - whole));
    return MAY_BE_NAN && whole != whole ? 0 : __float_as_uint(kept);
}

// The wider of the two types is moved in whole chunks. From 8 bits to 8 bits, instructions limit
// the speed, so a thread takes more rows to spread the cost of starting it.
template <unsigned FROM, unsigned TO>
struct TileF32 {
    static constexpr unsigned SAMPLES = CHUNK_BYTES / (FROM > TO ? FROM : TO);
    static constexpr unsigned ROWS = FROM + TO == 2 ? 8 : 4;
};

template <unsigned FROM, unsigned TO, typename Tile = TileF32<FROM, TO>>
__device__ __forceinline__ void
convert_in_f32(unsigned block_index, const ColumnGrid<Tile::ROWS> &columns, const Image &source,
               const Image &target, const PlanF32 &plan, Tally *tally) {
    constexpr unsigned N = Tile::SAMPLES;
    const LanesF32 &by = plan.lanes;
    Column column = columns.mine(block_index);
    Samples<FROM, N> loaded[Tile::ROWS];
    load_column(loaded, source, column);
    float clamped = 0;
#pragma unroll
    for (unsigned row = 0; row < Tile::ROWS; row++) {
        if (row >= column.rows)
            break;
        float values[N];
        uint32_t results[N];
#pragma unroll
        for (unsigned i = 0; i < N; i++)
            values[i] = fmaf(widen<FROM>(plan, loaded[row], i), by.scale[i % CONVERSION_LANES],
                             by.offset[i % CONVERSION_LANES]);
        if (FROM < 4 && plan.stretches) {
#pragma unroll
            for (unsigned i = 0, lane = 0; i < N; lane = ++i % CONVERSION_LANES)
                values[i] =
                    stretch_f32(values[i], by.top[lane], by.span[lane], by.inverse_span[lane]);
        }
#pragma unroll
        for (unsigned i = 0; i < N; i++)
            results[i] =
                TO == 4 ? __float_as_uint(values[i]) : narrow<FROM == 4>(plan, values[i], &clamped);
        *unit_at<Samples<TO, N>>(target, column, row) = pack_samples<TO>(results);
    }
    if (TO < 4)
        add_to_tally(static_cast<unsigned>(clamped), tally);
}

void launch_in_f32(Executor *exec, const Image &source, const Image &target,
                   const Conversion &conversion, Tally *tally) {
    SampleType from = source.shape.type, to = target.shape.type;
    PlanF32 plan = {lanes_in_f32(&conversion),
                    conversion.mapping == MAPPING_STRETCH,
                    static_cast<uint32_t>(repeated_bits(sign_bit(from), sample_bytes(from))),
                    WIDENER + static_cast<float>(sign_bit(from)),
                    ROUNDER + static_cast<float>(integer_least(to)),
                    ROUNDER + static_cast<float>(integer_greatest(to))};
    with_constant<1, 2, 4>(sample_bytes(from), [&](auto from_bytes) {
        with_constant<1, 2, 4>(sample_bytes(to), [&](auto to_bytes) {
            constexpr unsigned FROM = decltype(from_bytes)::value, TO = decltype(to_bytes)::value;
            using Tile = TileF32<FROM, TO>;
            ColumnGrid<Tile::ROWS> columns(row_samples(source.shape) / Tile::SAMPLES,
                                           source.shape.height);
            launch(exec, kernel_of<convert_in_f32<FROM, TO>>, columns.grid(), columns, source,
                   target, plan, tally);
        });
    });
}

// Beyond f32 there are too many pairs of types for a kernel each. One kernel loads, widens, maps,
// rounds and stores a few rows of samples in turn, each stage with its own choice of type.
constexpr unsigned WIDE_ROWS = 4, WIDE_SAMPLES = WIDE_ROWS * CONVERSION_LANES;

template <typename Body>
__device__ __forceinline__ void for_wide_samples(Body body) {
#pragma unroll
    for (unsigned i = 0; i < WIDE_SAMPLES; i++)
        body(i, i % CONVERSION_LANES);
}

// Calls `body` with a type that is a constant once it is inlined.
template <typename Body>
__device__ __forceinline__ void with_fixed_type(SampleType type, Body body) {
    switch (type) {
#define CALL_BODY(id, name, T, least, greatest)                                                    \
    case id:                                                                                       \
        return body(Constant<id>{});
        FOR_EACH_SAMPLE_TYPE(CALL_BODY)
#undef CALL_BODY
    }
}

template <SampleType TYPE>
using Quad = Pack<UnsignedOf<(TYPE >= SAMPLE_F32 ? 4 << (TYPE - SAMPLE_F32) : 1 << TYPE / 2)>,
                  CONVERSION_LANES>;

// Works like rounded_bits. For types of up to 32 bits, an addition replaces the slow conversion
// instructions.
__device__ __forceinline__ uint64_t round_wide(SampleType type, double value, unsigned *clamped) {
    if (sample_is_float(type) || sample_is_integer64(type)) {
        uint64_t count = 0, bits = rounded_bits(type, value, &count);
        *clamped += static_cast<unsigned>(count);
        return bits;
    }
    constexpr double rounder = 0x1.8p52;
    double whole = value + rounder;
    bool is_low = whole < rounder + static_cast<double>(integer_least(type));
    bool is_high = whole > rounder + static_cast<double>(integer_greatest(type));
    *clamped += is_low || is_high || whole != whole;
    return is_low           ? static_cast<uint32_t>(integer_least(type))
           : is_high        ? static_cast<uint32_t>(integer_greatest(type))
           : whole != whole ? 0
                            : static_cast<uint32_t>(__double2loint(whole));
}

// Every lane of the warp must call this. A quad of 64-bit samples takes two stores, which would
// each leave every sector half written. So neighbouring lanes, which have the same rows, trade
// halves first.
template <typename Bits>
__device__ __forceinline__ void store_quad(const Image &target, Column column, unsigned row,
                                           Pack<Bits, CONVERSION_LANES> quad) {
    if constexpr (sizeof(Bits) == 8) {
        bool is_odd = column.x % 2;
        Pack<Bits, 2> halves[2];
#pragma unroll
        for (unsigned i = 0; i < 2; i++) {
            Bits traded = __shfl_xor_sync(ALL_LANES, is_odd ? quad.at[i] : quad.at[2 + i], 1);
            halves[0].at[i] = is_odd ? traded : quad.at[i];
            halves[1].at[i] = is_odd ? quad.at[2 + i] : traded;
        }
        column.x = 2 * column.x - is_odd;
        if (row < column.rows) {
            unit_at<Pack<Bits, 2>>(target, column, row)[0] = halves[0];
            unit_at<Pack<Bits, 2>>(target, column, row)[2] = halves[1];
        }
    } else if (row < column.rows) {
        *unit_at<decltype(quad)>(target, column, row) = quad;
    }
}

__device__ __forceinline__ void convert_in_f64(unsigned block_index,
                                               const ColumnGrid<WIDE_ROWS> &columns,
                                               const Image &source, const Image &target,
                                               const Conversion &conversion, Tally *tally) {
    Column column = columns.mine(block_index);
    double values[WIDE_SAMPLES] = {};
    unsigned clamped = 0;
    with_fixed_type(source.shape.type, [&](auto id) {
        constexpr auto TYPE = static_cast<SampleType>(decltype(id)::value);
        Quad<TYPE> loaded[WIDE_ROWS];
        load_column(loaded, source, column);
        for_wide_samples([&](unsigned i, unsigned lane) {
            uint64_t origin = sample_is_integer64(TYPE) ? conversion.origins[lane] : 0;
            values[i] = sample_to_f64(TYPE, origin, loaded[i / CONVERSION_LANES].at[lane]);
        });
    });
    if (conversion.mapping == MAPPING_STRETCH)
        for_wide_samples([&](unsigned i, unsigned lane) {
            values[i] = map_f64(MAPPING_STRETCH, &conversion.lanes[lane], values[i]);
        });
    else if (conversion.mapping == MAPPING_AFFINE)
        for_wide_samples([&](unsigned i, unsigned lane) {
            values[i] = map_f64(MAPPING_AFFINE, &conversion.lanes[lane], values[i]);
        });
    else if (source.shape.type == SAMPLE_F64 && target.shape.type == SAMPLE_F32)
        for_wide_samples([&](unsigned i, unsigned) {
            uint64_t count = 0;
            values[i] = clamp_to_f32(values[i], &count);
            clamped += static_cast<unsigned>(count);
        });
    with_fixed_type(target.shape.type, [&](auto id) {
        constexpr auto TYPE = static_cast<SampleType>(decltype(id)::value);
#pragma unroll
        for (unsigned row = 0; row < WIDE_ROWS; row++) {
            Quad<TYPE> quad;
            unsigned count = 0;
#pragma unroll
            for (unsigned lane = 0; lane < CONVERSION_LANES; lane++)
                quad.at[lane] = static_cast<std::decay_t<decltype(quad.at[0])>>(
                    round_wide(TYPE, values[row * CONVERSION_LANES + lane], &count));
            clamped += row < column.rows ? count : 0;
            store_quad(target, column, row, quad);
        }
    });
    add_to_tally(clamped, tally);
}

// Converts one sample at a time. It handles ragged edges, and casts of 64-bit integers.
__device__ __forceinline__ void convert_samples(unsigned block_index,
                                                const ColumnGrid<WIDE_ROWS> &columns,
                                                const Image &source, const Image &target,
                                                const Conversion &conversion, Tally *tally) {
    Column column = columns.mine(block_index);
    SampleType from = source.shape.type, to = target.shape.type;
    uint64_t clamped = 0;
    for (size_t y = column.y; y < column.y + column.rows; y++) {
        uint64_t bits = load_bits(image_row(&source, y), column.x, sample_bytes(from));
        store_bits(image_row(&target, y), column.x, sample_bytes(to),
                   convert_sample(&conversion, from, to, column.x, bits, &clamped));
    }
    add_to_tally(static_cast<unsigned>(clamped), tally);
}

void convert(Executor *exec, const Image *source, const Image *target, const Conversion *conversion,
             uint64_t *clamped) {
    auto *tally = reinterpret_cast<Tally *>(clamped);
    size_t channels = source->shape.channels, height = source->shape.height;
    auto ragged = [&](ColumnRange strip) {
        ColumnGrid<WIDE_ROWS> columns(strip.width * channels, height);
        launch(exec, kernel_of<convert_samples>, columns.grid(), columns, strip.of(*source),
               strip.of(*target), *conversion, tally);
    };
    auto aligned = [&](ColumnRange strip) {
        if (conversion->arithmetic == ARITHMETIC_INTEGER)
            return ragged(strip);
        if (conversion->arithmetic == ARITHMETIC_F32)
            return launch_in_f32(exec, strip.of(*source), strip.of(*target), *conversion, tally);
        ColumnGrid<WIDE_ROWS> columns(strip.width * channels / CONVERSION_LANES, height);
        launch(exec, kernel_of<convert_in_f64>, columns.grid(), columns, strip.of(*source),
               strip.of(*target), *conversion, tally);
    };
    split_by_alignment({source, target}, aligned, ragged);
}

} // namespace

const ConvertKernels convert_gpu = {convert};
