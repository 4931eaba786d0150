// The fast PNG encoder cuts an image's filtered stream into strips of one size. Each strip becomes
// one deflate block in one IDAT chunk, with no knowledge of the others.
#pragma once

#include "codec/deflate/symbols.h"
#include "codec/png/filter.h"
#include "codec/png/frame.h"
#include "kernels/table.h"

enum {
    // A strip fits in a CPU's L1 cache, and fits twice in the 64 KiB of shared memory that a thread
    // block has on Turing.
    PNG_STRIP_BYTES = 30 << 10,
    // With this alignment, writes are whole packets on the bus, and no cache line has two writers.
    PNG_CHUNK_ALIGNMENT = 128,
    PNG_STRIP_GROWTH = PNG_CHUNK_FRAME + ZLIB_HEADER_BYTES + 1 + DEFLATE_STORED_SIZE_BYTES,
};

// Counting every literal would be a quarter of the CPU's work. So in a strip with many literals,
// the "small" ones, from -32 to 31, are counted in only one window of every stretch, and the counts
// are scaled up. Each small value then gets one extra count, since the windows may have missed it.
enum {
    PNG_SMALL_VALUES = 64,
    PNG_SMALL_BIAS = PNG_SMALL_VALUES / 2,
    PNG_MIN_SAMPLED_LITERALS = 12 << 10,
    PNG_WINDOW_BYTES = 32,
    PNG_WINDOW_WEIGHT = 8,
    PNG_STRETCH_BYTES = PNG_WINDOW_BYTES * PNG_WINDOW_WEIGHT,
};

SHARED_INLINE bool png_is_small(uint32_t value) {
    return (uint8_t)(value + PNG_SMALL_BIAS) < PNG_SMALL_VALUES;
}

// Returns where a stretch's window starts. The offsets follow the golden ratio, so that no row
// length keeps the windows in the same columns.
SHARED_INLINE uint32_t png_window_start(uint32_t stretch) {
    return stretch * PNG_STRETCH_BYTES + (stretch * 0x9e3779b9u >> 29) * PNG_WINDOW_BYTES;
}

SHARED_INLINE uint32_t png_estimate_count(uint32_t in_windows) {
    return in_windows * PNG_WINDOW_WEIGHT + 1;
}

// This says where a strip's chunk was stored. Chunks lie in the order in which they were finished.
typedef struct {
    uint64_t offset;
    uint32_t size;
    uint32_t adler; // the checksum of this strip's part of the stream alone
} PngStrip;

typedef struct {
    const Image *images;
    size_t image_count;
    // In a bare stream, every row uses the same filter and has no filter byte. PNG_SUB is then the
    // same as TIFF's predictor for bytes, and PNG_NONE takes the bytes as they are.
    bool is_bare;
    PngFilter bare_filter;
    // The results lie in the host's arena. With a GPU, that arena is pinned, and the kernel writes
    // straight into it.
    PngStrip *strips; // image after image
    size_t strip_count;
    uint8_t *chunks;
    size_t room; // enough even if no strip can be compressed
} PngBatch;

typedef struct {
    // Encodes the batch. On a GPU, the results are there once the queued work is done.
    void (*encode)(Executor *exec, const PngBatch *batch);
} PngKernels;

DECLARE_KERNELS(PngKernels, png);

SHARED_INLINE size_t png_strip_count(Shape shape, bool is_bare) {
    return divide_up(png_stream_bytes(shape) - is_bare * shape.height, PNG_STRIP_BYTES);
}

SHARED_INLINE uint32_t png_strip_bytes(Shape shape, bool is_bare, size_t strip) {
    size_t left = png_stream_bytes(shape) - is_bare * shape.height - strip * PNG_STRIP_BYTES;
    return (uint32_t)min_size(left, PNG_STRIP_BYTES);
}

// Returns the room that a chunk of `size` bytes takes. It allows for the stream's Adler-32, which
// is added to the last chunk.
SHARED_INLINE size_t png_chunk_room(size_t size) {
    return round_up(size + ADLER_BYTES, PNG_CHUNK_ALIGNMENT);
}

typedef struct {
    bool is_stored;
    uint32_t block_start, size; // the deflate block's offset in the chunk, and the chunk's size
} PngChunkPlan;

SHARED_INLINE PngChunkPlan png_plan_chunk(uint32_t strip_bytes, uint32_t coded_bits, bool is_first,
                                          bool is_last) {
    uint32_t coded = deflate_coded_bytes(coded_bits, is_last);
    uint32_t stored = deflate_stored_bytes(strip_bytes), header = is_first ? ZLIB_HEADER_BYTES : 0;
    PngChunkPlan plan = {stored <= coded, PNG_CHUNK_LEAD + header,
                         PNG_CHUNK_FRAME + header + (stored <= coded ? stored : coded)};
    return plan;
}
