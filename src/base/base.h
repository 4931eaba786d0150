// Small definitions that C and CUDA sources both use.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Marks arithmetic that host and device code share, so that both give the same bits.
#ifdef __CUDACC__
#define SHARED_INLINE static __host__ __device__ __forceinline__
#else
#define SHARED_INLINE static inline __attribute__((always_inline))
#endif

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, format_index + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum {
    CACHE_LINE = 64, // bytes, on the CPU
};

typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

SHARED_INLINE size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

SHARED_INLINE size_t max_size(size_t a, size_t b) {
    return a > b ? a : b;
}

SHARED_INLINE size_t divide_up(size_t value, size_t step) {
    return value / step + (value % step != 0);
}

SHARED_INLINE size_t round_up(size_t value, size_t step) {
    return divide_up(value, step) * step;
}

// Returns a * b, or SIZE_MAX on overflow. No allocator grants that size, so an overflow becomes an
// error.
static inline size_t saturating_product(size_t a, size_t b) {
    return b != 0 && a > SIZE_MAX / b ? SIZE_MAX : a * b;
}
