// Every scan, whatever its types, runs as one of five associative operators whose identity is all
// zero bits. Samples become terms of the operator on the way in, and samples again on the way out.
//
// Signed sums are computed as unsigned sums in two's complement. Min and max both take the greatest
// of unsigned keys that rank the samples. That way NaN ranks last and -0 ranks below +0, in any
// order of evaluation.
#pragma once

#include "image/sample_bits.h"
#include "kernels/scan.h"

typedef enum {
    ACCUMULATOR_SUM_32,
    ACCUMULATOR_SUM_64,
    ACCUMULATOR_SUM_F64,
    ACCUMULATOR_KEY_32,
    ACCUMULATOR_KEY_64,
} Accumulator;

#define FOR_EACH_ACCUMULATOR(X)                                                                    \
    X(ACCUMULATOR_SUM_32)                                                                          \
    X(ACCUMULATOR_SUM_64) X(ACCUMULATOR_SUM_F64) X(ACCUMULATOR_KEY_32) X(ACCUMULATOR_KEY_64)

typedef struct {
    Accumulator accumulator;
    ScanOperation operation;
    SampleType source, target;
    uint64_t flip;     // the bits of a sample to invert before it is ranked
    uint64_t identity; // the sample whose term is zero
} ScanCoding;

SHARED_INLINE bool accumulates_keys(Accumulator accumulator) {
    return accumulator >= ACCUMULATOR_KEY_32;
}

SHARED_INLINE size_t accumulator_bytes(Accumulator accumulator) {
    return accumulator == ACCUMULATOR_SUM_32 || accumulator == ACCUMULATOR_KEY_32 ? 4 : 8;
}

// Floats rank from minus infinity, at 0, to infinity. NaN would rank beyond and is given 0.
#define DEFINE_FLOAT_KEYS(name, Bits, mantissa_bits)                                               \
    SHARED_INLINE Bits key_of_##name(Bits bits) {                                                  \
        const Bits sign = ~(~(Bits)0 >> 1), mantissa = ((Bits)1 << (mantissa_bits)) - 1;           \
        Bits key = (bits & sign ? ~bits : bits | sign) - mantissa;                                 \
        return key <= ~mantissa - mantissa ? key : 0;                                              \
    }                                                                                              \
    SHARED_INLINE Bits name##_of_key(Bits key) {                                                   \
        const Bits sign = ~(~(Bits)0 >> 1), mantissa = ((Bits)1 << (mantissa_bits)) - 1;           \
        Bits ranked = key + mantissa;                                                              \
        return ranked & sign ? ranked ^ sign : ~ranked;                                            \
    }
DEFINE_FLOAT_KEYS(f32, uint32_t, 23)
DEFINE_FLOAT_KEYS(f64, uint64_t, 52)
#undef DEFINE_FLOAT_KEYS

SHARED_INLINE uint64_t key_of_sample(SampleType type, uint64_t flip, uint64_t bits) {
    bits ^= flip;
    return type == SAMPLE_F32   ? key_of_f32((uint32_t)bits)
           : type == SAMPLE_F64 ? key_of_f64(bits)
                                : bits;
}

SHARED_INLINE uint64_t sample_of_key(SampleType type, uint64_t flip, uint64_t key) {
    return flip ^ (type == SAMPLE_F32   ? f32_of_key((uint32_t)key)
                   : type == SAMPLE_F64 ? f64_of_key(key)
                                        : key);
}

SHARED_INLINE ScanCoding scan_coding(ScanOperation operation, SampleType source,
                                     SampleType target) {
    bool is_wide = sample_bytes(target) == 8;
    ScanCoding coding = {ACCUMULATOR_SUM_F64, operation, source, target, 0, 0};
    if (operation == SCAN_MIN || operation == SCAN_MAX) {
        coding.accumulator = is_wide ? ACCUMULATOR_KEY_64 : ACCUMULATOR_KEY_32;
        if (sample_is_float(source))
            coding.flip = operation == SCAN_MIN ? sign_bit(source) : 0;
        else
            coding.flip = operation == SCAN_MIN ? integer_greatest(source) : sign_bit(source);
        coding.identity = sample_of_key(source, coding.flip, 0);
    } else if (!sample_is_float(target)) {
        coding.accumulator = is_wide ? ACCUMULATOR_SUM_64 : ACCUMULATOR_SUM_32;
    }
    return coding;
}

// Returns the coding for scanning a table that already holds terms, such as the totals of tiles.
SHARED_INLINE ScanCoding coding_of_terms(Accumulator accumulator) {
    SampleType type = accumulator == ACCUMULATOR_SUM_F64    ? SAMPLE_F64
                      : accumulator_bytes(accumulator) == 8 ? SAMPLE_U64
                                                            : SAMPLE_U32;
    return scan_coding(accumulates_keys(accumulator) ? SCAN_MAX : SCAN_SUM, type, type);
}

// Returns sum + addend, and keeps what rounding lost in `residue` for the next call. Sums that grow
// with the image go through here, so that their error does not grow with it.
SHARED_INLINE double add_compensated(double sum, double addend, double *residue) {
    addend += *residue;
    double result = sum + addend, taken = result - sum;
    double lost = (sum - (result - taken)) + (addend - taken);
    *residue = lost - lost == 0 ? lost : 0; // an infinite sum loses nothing
    return result;
}
