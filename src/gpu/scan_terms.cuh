// Converts between samples of any type and a thread's batch of scan terms.
//
// Kernels are compiled once for each accumulator. The sample type is a branch around a whole batch,
// which all threads take alike, so no type needs a kernel of its own.
#pragma once

#include "gpu/block_scan.cuh"

#include <type_traits>

extern "C" {
#include "kernels/scan_terms.h"
}

// Each thread has this many loads in flight. That keeps memory busy even if each loads one byte.
constexpr unsigned BATCH = 16;

template <Accumulator ACCUMULATOR>
struct AccumulatorTraits {
    static constexpr bool IS_KEY =
        ACCUMULATOR == ACCUMULATOR_KEY_32 || ACCUMULATOR == ACCUMULATOR_KEY_64;
    static constexpr bool IS_FLOAT = ACCUMULATOR == ACCUMULATOR_SUM_F64;
    static constexpr bool IS_WIDE =
        ACCUMULATOR != ACCUMULATOR_SUM_32 && ACCUMULATOR != ACCUMULATOR_KEY_32;
    using Bits = std::conditional_t<IS_WIDE, uint64_t, uint32_t>;
    using Term = std::conditional_t<IS_FLOAT, double, Bits>;
    using Operator = std::conditional_t<IS_KEY, Greater, Plus>;

    static __device__ __forceinline__ Term combine(Term a, Term b) {
        return Operator{}(a, b);
    }

    static __device__ __forceinline__ Bits bits_of(Term term) {
        if constexpr (IS_FLOAT)
            return bits_of_f64(term);
        else
            return term;
    }

    static __device__ __forceinline__ Term term_of(uint64_t bits) {
        if constexpr (IS_FLOAT)
            return f64_of_bits(bits);
        else
            return Bits(bits);
    }
};

// A running total that stays accurate over any number of steps.
template <typename C>
struct RunningTotal {
    typename C::Term total = 0;
    double residue = 0;

    __device__ __forceinline__ void add(typename C::Term term) {
        if constexpr (C::IS_FLOAT)
            total = add_compensated(total, term, &residue);
        else
            total = C::combine(total, term);
    }
};

template <unsigned COUNT = BATCH, typename Body>
__device__ __forceinline__ void unrolled(Body body) {
#pragma unroll
    for (unsigned i = 0; i < COUNT; i++)
        body(i);
}

// A batch is `count` samples of a row, from sample `first` on and `LANES` apart.
template <unsigned LANES>
struct RowBatchOf {
    static constexpr unsigned STRIDE = LANES;
    uint8_t *row;
    size_t first;
    unsigned count;

    template <typename T, typename Body>
    __device__ __forceinline__ void visit(Body body) const {
        unrolled([&](unsigned i) { body(i, reinterpret_cast<T *>(row) + first + i * LANES); });
    }
};

using RowBatch = RowBatchOf<WARP_LANES>;

// The samples of a ColumnBatch lie `step` bytes apart instead.
struct ColumnBatch : RowBatch {
    size_t step;

    template <typename T, typename Body>
    __device__ __forceinline__ void visit(Body body) const {
        uint8_t *address = row + first * sizeof(T);
        unrolled([&](unsigned i) {
#ifdef __CUDA_ARCH__
            // Keeps the compiler from multiplying each address out afresh.
            asm volatile("" : "+l"(address));
            __builtin_assume(__isGlobal(address));
#endif
            body(i, reinterpret_cast<T *>(address));
            address += step;
        });
    }
};

// This is written in PTX, since the compiler would select the value in 16 bits and then widen it,
// at three times the cost.
template <typename T>
__device__ __forceinline__ uint32_t load_or(bool is_present, const T *address, uint32_t absent) {
#ifdef __CUDA_ARCH__
#define LOAD_IF_PRESENT(type)                                                                      \
    asm("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p ld.global." type " %0, [%1]; }"                  \
        : "+r"(absent)                                                                             \
        : "l"(address), "r"(unsigned{is_present}))
    if constexpr (sizeof(T) == 1)
        LOAD_IF_PRESENT("u8");
    else if constexpr (sizeof(T) == 2)
        LOAD_IF_PRESENT("u16");
    else
        LOAD_IF_PRESENT("u32");
#undef LOAD_IF_PRESENT
    return absent;
#else
    return is_present ? *address : absent;
#endif
}

// Results are marked to leave the L2 cache first, so that they do not push out prefetched samples.
template <typename T, typename Bits>
__device__ __forceinline__ void store_if(bool is_present, T *address, Bits bits) {
#ifdef __CUDA_ARCH__
#define STORE_IF_PRESENT(type, value)                                                              \
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p st.global.cs." type " [%1], %0; }"      \
                 :                                                                                 \
                 : value, "l"(address), "r"(unsigned{is_present}))
    if constexpr (sizeof(T) == 1)
        STORE_IF_PRESENT("u8", "r"(uint32_t(bits)));
    else if constexpr (sizeof(T) == 2)
        STORE_IF_PRESENT("u16", "r"(uint32_t(bits)));
    else if constexpr (sizeof(T) == 4)
        STORE_IF_PRESENT("u32", "r"(uint32_t(bits)));
    else
        STORE_IF_PRESENT("u64", "l"(bits));
#undef STORE_IF_PRESENT
#else
    if (is_present)
        *address = T(bits);
#endif
}

// Calls `body` with a zero of the unsigned type as wide as `type`, which is no wider than `Bits`.
template <typename Bits, typename Body>
__device__ __forceinline__ void with_width(SampleType type, Body body) {
    if (type <= SAMPLE_S8)
        body(uint8_t{});
    else if (type <= SAMPLE_S16)
        body(uint16_t{});
    else if (sizeof(Bits) == 4 || sample_bytes(type) == 4)
        body(uint32_t{});
    else
        body(Bits{});
}

template <typename Bits>
__device__ __forceinline__ void rank_samples(const ScanCoding &coding, Bits (&bits)[BATCH]) {
    constexpr SampleType FLOAT = sizeof(Bits) == 4 ? SAMPLE_F32 : SAMPLE_F64;
    if (coding.source == FLOAT)
        unrolled([&](unsigned i) { bits[i] = Bits(key_of_sample(FLOAT, coding.flip, bits[i])); });
    else
        unrolled([&](unsigned i) { bits[i] ^= Bits(coding.flip); });
}

template <typename Bits>
__device__ __forceinline__ void unrank_keys(const ScanCoding &coding, Bits (&bits)[BATCH]) {
    constexpr SampleType FLOAT = sizeof(Bits) == 4 ? SAMPLE_F32 : SAMPLE_F64;
    if (coding.target == FLOAT)
        unrolled([&](unsigned i) { bits[i] = Bits(sample_of_key(FLOAT, coding.flip, bits[i])); });
    else
        unrolled([&](unsigned i) { bits[i] ^= Bits(coding.flip); });
}

__device__ __forceinline__ void convert_to_f64(SampleType type, uint64_t (&bits)[BATCH]) {
    if (type == SAMPLE_F32)
        unrolled([&](unsigned i) { bits[i] = bits_of_f64(value_of_bits(SAMPLE_F32, bits[i])); });
    else if (type == SAMPLE_U64)
        unrolled([&](unsigned i) { bits[i] = bits_of_f64(value_of_bits(SAMPLE_U64, bits[i])); });
    else if (type != SAMPLE_F64)
        unrolled([&](unsigned i) { bits[i] = bits_of_f64(value_of_bits(SAMPLE_S64, bits[i])); });
}

// Terms beyond the batch's count are the identity.
template <typename C, typename Batch>
__device__ __forceinline__ void load_terms(const ScanCoding &coding, Batch batch,
                                           typename C::Term (&terms)[BATCH]) {
    using Bits = typename C::Bits;
    Bits bits[BATCH];
    with_width<Bits>(C::IS_KEY && C::IS_WIDE ? SAMPLE_U64 : coding.source, [&](auto zero) {
        using T = decltype(zero);
        Bits absent = C::IS_KEY ? Bits(coding.identity) : 0;
        batch.template visit<T>([&](unsigned i, const T *address) {
            if constexpr (sizeof(T) < 8)
                bits[i] = load_or(i < batch.count, address, uint32_t(absent));
            else
                bits[i] = i < batch.count ? *address : absent;
        });
    });
    if constexpr (C::IS_KEY) {
        rank_samples(coding, bits);
    } else if (!sample_is_float(coding.source) && sample_is_signed(coding.source)) {
        Bits sign = Bits(sign_bit(coding.source));
        unrolled([&](unsigned i) { bits[i] = (bits[i] ^ sign) - sign; });
    }
    if constexpr (C::IS_FLOAT)
        convert_to_f64(coding.source, bits);
    unrolled([&](unsigned i) { terms[i] = C::term_of(bits[i]); });
    if (!C::IS_KEY && coding.operation == SCAN_SUM_OF_SQUARES)
        unrolled([&](unsigned i) { terms[i] *= terms[i]; });
}

// Only 32-bit terms can be wider than their samples.
template <typename C, typename Batch>
__device__ __forceinline__ void store_terms(const ScanCoding &coding, Batch batch,
                                            const typename C::Term (&terms)[BATCH]) {
    using Bits = typename C::Bits;
    Bits bits[BATCH];
    unrolled([&](unsigned i) { bits[i] = C::bits_of(terms[i]); });
    if constexpr (C::IS_KEY)
        unrank_keys(coding, bits);
    with_width<Bits>(C::IS_WIDE ? SAMPLE_U64 : coding.target, [&](auto zero) {
        using T = decltype(zero);
        batch.template visit<T>(
            [&](unsigned i, T *address) { store_if(i < batch.count, address, bits[i]); });
    });
}

// The arguments that every scan kernel gets.
struct ScanJob {
    Image source, target;
    ScanCoding coding;
    size_t row_length;     // in samples
    unsigned source_bytes; // the size of one source sample
};

inline ScanJob scan_job(const Image &source, const Image &target, const ScanCoding &coding) {
    return {source, target, coding, row_samples(source.shape),
            static_cast<unsigned>(sample_bytes(coding.source))};
}

// Calls `body` with an accumulator that can sum up to 32768 terms. For small samples it is narrower
// than the accumulator of the whole image, which halves the arithmetic, the registers and the
// shared memory.
template <typename C, typename Body>
void with_local_accumulator(const ScanJob &job, Body body) {
    if constexpr (std::is_same_v<C, AccumulatorTraits<ACCUMULATOR_SUM_64>>)
        if (job.source_bytes <= (job.coding.operation == SCAN_SUM ? 2 : 1))
            return body(AccumulatorTraits<ACCUMULATOR_SUM_32>{});
    body(C{});
}

template <typename C, typename LocalTerm>
__device__ __forceinline__ typename C::Term widened(LocalTerm term) {
    if constexpr (sizeof term < sizeof(typename C::Term))
        return static_cast<typename C::Term>(static_cast<int32_t>(term));
    else
        return term;
}

__device__ __forceinline__ void prefetch([[maybe_unused]] const uint8_t *address) {
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}
