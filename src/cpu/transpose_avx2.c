// Pixels pass through small buffers on the stack. There, vectors may run past a row's end, and rows
// do not compete for one cache set as they do in an image whose pitch is a power of two.
#include "kernels/channel_limit.h"
#include "kernels/transpose.h"

#include <string.h>

#include "cpu/vectors_avx2.h"
#include "exec/executor.h"
#include "kernels/reorientation.h"

enum {
    TILE_ROW_BYTES = 384, // whole cache lines, and whole pixels of every size
    TILE_PITCH = TILE_ROW_BYTES + CACHE_LINE,
    MAX_TILE_ROWS = 128,
    // A line holds a column of any tile, plus room for vectors to run past its end.
    LINE_PITCH = 1024 + CACHE_LINE,
    PREFETCH_ROWS = 8,
    PREFETCH_BYTES = 2048,
    MIRROR_RUN_BYTES = TILE_ROW_BYTES,
    // An image larger than this is assumed not to fit in the cache, and neither is its result.
    CACHED_BYTES = 12 << 20,
    // Scattered stores gain from bypassing the cache at a smaller image size than whole rows do.
    CACHED_SCATTER_BYTES = 4 << 20,
};

typedef struct {
    Reorientation job;
    bool is_cached, streams;
    size_t tiles_down;
} TileLoop;

SHARED_INLINE void copy_run(uint8_t *to, const uint8_t *from, size_t bytes, bool streams) {
    size_t done = 0;
    // Only whole cache lines are streamed, since mixing streaming and ordinary stores in one line
    // is many times slower.
    if (streams && (uintptr_t)to % CACHE_LINE == 0)
        for (; done < bytes / CACHE_LINE * CACHE_LINE; done += VECTOR_BYTES)
            store_vector(to + done, load_vector(from + done), true);
    for (; done + VECTOR_BYTES <= bytes; done += VECTOR_BYTES)
        store_vector(to + done, load_vector(from + done), false);
    if (done < bytes)
        memcpy(to + done, from + done, bytes - done);
}

// Returns how many pixels a lane holds. In registers each pixel takes a slot, whose size is the
// next power of two.
SHARED_INLINE size_t lane_pixels(size_t bytes) {
    return bytes > LANE_BYTES ? 1 : (bytes % 3 ? LANE_BYTES : LANE_BYTES / 4 * 3) / bytes;
}

SHARED_INLINE __m256i spread_to_slots(__m256i pixels, size_t bytes) {
    if (bytes != 3 && bytes != 6)
        return pixels;
    __m128i order = bytes == 3 ? _mm_setr_epi8(0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11)
                               : _mm_setr_epi8(0, 1, 2, 3, 4, 5, 5, 5, 6, 7, 8, 9, 10, 11, 11, 11);
    return _mm256_shuffle_epi8(pixels, _mm256_broadcastsi128_si256(order));
}

SHARED_INLINE __m256i pack_slots(__m256i slots, size_t bytes) {
    if (bytes % 3)
        return slots;
    __m128i order = bytes == 3 ? _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0)
                               : _mm_setr_epi8(0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13, 0, 0, 0, 0);
    if (bytes != 12)
        slots = _mm256_shuffle_epi8(slots, _mm256_broadcastsi128_si256(order));
    return _mm256_permutevar8x32_epi32(slots, _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 6, 6));
}

SHARED_INLINE void interleave(__m256i pair[2], __m256i a, __m256i b, size_t slot_bytes) {
#define INTERLEAVE_IF_CHOSEN(bits)                                                                 \
    if (slot_bytes * 8 == (bits))                                                                  \
        pair[0] = _mm256_unpacklo_epi##bits(a, b), pair[1] = _mm256_unpackhi_epi##bits(a, b);
    INTERLEAVE_IF_CHOSEN(8)
    INTERLEAVE_IF_CHOSEN(16)
    INTERLEAVE_IF_CHOSEN(32)
    INTERLEAVE_IF_CHOSEN(64)
#undef INTERLEAVE_IF_CHOSEN
}

// Transposes two squares of n x n pixels that lie one above the other, using one lane for each.
// Interleaving the upper half of a square's rows with the lower half, log2(n) times over,
// transposes it.
SHARED_INLINE void transpose_squares(RowCursor lines, RowCursor tile, size_t bytes) {
    if (bytes > LANE_BYTES) {
        memcpy(lines.first, row_at(tile, 0), VECTOR_BYTES);
        memcpy(lines.first + bytes, row_at(tile, 1), VECTOR_BYTES);
        return;
    }
    size_t n = lane_pixels(bytes), rounds = (size_t)__builtin_ctzl(n);
    __m256i rows[5][LANE_BYTES];
#pragma GCC unroll 16
    for (size_t i = 0; i < n; i++)
        rows[0][i] = spread_to_slots(_mm256_loadu2_m128i((const __m128i *)row_at(tile, n + i),
                                                         (const __m128i *)row_at(tile, i)),
                                     bytes);
#pragma GCC unroll 4
    for (size_t round = 0; round < rounds; round++)
#pragma GCC unroll 8
        for (size_t i = 0; i < n / 2; i++)
            interleave(&rows[round + 1][2 * i], rows[round][i], rows[round][i + n / 2],
                       LANE_BYTES / n);
#pragma GCC unroll 16
    for (size_t i = 0; i < n; i++)
        _mm256_storeu_si256((__m256i *)row_at(lines, i), pack_slots(rows[rounds][i], bytes));
}

// The height is chosen so that a tile's column fills whole cache lines.
SHARED_INLINE size_t tile_height(size_t bytes) {
    return bytes == 1 ? MAX_TILE_ROWS : bytes <= LANE_BYTES ? 64 : 32;
}

static RowCursor stage_tile(uint8_t *buffer, RowCursor source, size_t length, size_t height,
                            size_t rows_left) {
    for (size_t y = 0; y < height; y++) {
        const uint8_t *ahead = row_at(source, min_size(y + PREFETCH_ROWS, rows_left - 1));
        for (size_t done = 0; done < length; done += CACHE_LINE)
            __builtin_prefetch(ahead + done);
        copy_run(buffer + y * TILE_PITCH, row_at(source, y), length, false);
    }
    return (RowCursor){buffer, TILE_PITCH};
}

// Tiles are numbered down the source, which is along the rows of the target.
SHARED_INLINE void transpose_tile(const TileLoop *work, size_t index, size_t bytes) {
    _Alignas(CACHE_LINE) uint8_t staged[MAX_TILE_ROWS * TILE_PITCH];
    _Alignas(CACHE_LINE) uint8_t lines[LANE_BYTES * LINE_PITCH];
    const Reorientation *job = &work->job;
    size_t left = index / work->tiles_down * (TILE_ROW_BYTES / bytes);
    size_t top = index % work->tiles_down * tile_height(bytes);
    size_t width = min_size(job->width - left, TILE_ROW_BYTES / bytes);
    size_t height = min_size(job->height - top, tile_height(bytes));
    size_t n = lane_pixels(bytes);
    RowCursor source = rows_from(job->source, left * bytes, top);
    RowCursor target = rows_from(job->target, top * bytes, left);
    bool squares_fit = left + width + n <= job->width && height % (2 * n) == 0;
    if (!work->is_cached || !squares_fit)
        source = stage_tile(staged, source, width * bytes, height, job->height - top);

    bool streams = work->streams;
    bool stores_directly = !streams && squares_fit && bytes % 3 != 0 && bytes <= LANE_BYTES;
    for (size_t x = 0; x < width; x += n) {
        RowCursor to = stores_directly ? rows_from(target, 0, x) : (RowCursor){lines, LINE_PITCH};
        for (size_t y = 0; y < height; y += 2 * n)
            transpose_squares(rows_from(to, y * bytes, 0), rows_from(source, x * bytes, y), bytes);
        for (size_t i = 0; !stores_directly && i < min_size(n, width - x); i++)
            copy_run(row_at(target, x + i), row_at(to, i), height * bytes, streams);
    }
}

static void transpose_tiles(void *context, size_t first, size_t end) {
    const TileLoop *work = context;
    for (size_t index = first; index < end; index++) {
#define TRANSPOSE_IF_CHOSEN(bytes)                                                                 \
    if (work->job.pixel_bytes == (bytes))                                                          \
        transpose_tile(work, index, bytes);
        FOR_EACH_PIXEL_SIZE(TRANSPOSE_IF_CHOSEN)
#undef TRANSPOSE_IF_CHOSEN
    }
}

// Returns a shuffle that reverses the whole pixels at the end of a lane, and moves them to its
// start.
static __m128i mirror_order(size_t bytes) {
    uint8_t order[LANE_BYTES];
    for (size_t i = 0; i < LANE_BYTES; i++)
        order[i] = (uint8_t)(LANE_BYTES - (i / bytes + 1) * bytes + i % bytes);
    return _mm_loadu_si128((const __m128i *)order);
}

// Mirrors the pixels before `end`, a vector or a lane at a time, until at least `wanted` bytes are
// done. Both sides must have a vector's room beyond that. Returns the bytes done.
SHARED_INLINE size_t mirror_run(uint8_t *to, const uint8_t *end, size_t wanted, size_t step,
                                __m128i order) {
    size_t done = 0;
    if (step == LANE_BYTES) {
#pragma GCC unroll 2
        for (; done < wanted; done += VECTOR_BYTES) {
            __m256i pixels = _mm256_loadu2_m128i((const __m128i *)(end - done) - 2,
                                                 (const __m128i *)(end - done) - 1);
            _mm256_storeu_si256((__m256i *)(to + done),
                                _mm256_shuffle_epi8(pixels, _mm256_broadcastsi128_si256(order)));
        }
    }
#pragma GCC unroll 2
    for (; done < wanted; done += step) {
        __m128i pixels = _mm_loadu_si128((const __m128i *)(end - done) - 1);
        _mm_storeu_si128((__m128i *)(to + done), _mm_shuffle_epi8(pixels, order));
    }
    return done;
}

SHARED_INLINE void mirror_row(uint8_t *to, const uint8_t *from, size_t length, size_t bytes,
                              bool streams, __m128i order) {
    _Alignas(CACHE_LINE) uint8_t run[MIRROR_RUN_BYTES + VECTOR_BYTES];
    size_t done = 0, step = LANE_BYTES / bytes * bytes;
    for (; streams && done + sizeof run <= length; done += MIRROR_RUN_BYTES) {
        // The processor's own prefetching is slower to follow a row backwards.
        size_t ahead = length - min_size(done + PREFETCH_BYTES, length);
        for (size_t i = 0; i < MIRROR_RUN_BYTES; i += CACHE_LINE)
            __builtin_prefetch(from + ahead + i);
        mirror_run(run, from + length - done, MIRROR_RUN_BYTES, step, order);
        copy_run(to + done, run, MIRROR_RUN_BYTES, true);
    }
    if (length - done > VECTOR_BYTES)
        done +=
            mirror_run(to + done, from + length - done, length - done - VECTOR_BYTES, step, order);
    for (; done < length; done += bytes)
        for (size_t i = 0; i < bytes; i++)
            to[done + i] = from[length - done - bytes + i];
}

static void move_rows(void *context, size_t first_row, size_t end_row) {
    const TileLoop *work = context;
    const Reorientation *job = &work->job;
    size_t length = job->width * job->pixel_bytes;
    __m128i order = mirror_order(job->pixel_bytes);
    for (size_t y = first_row; y < end_row; y++) {
        uint8_t *from = row_at(job->source, y), *to = row_at(job->target, y);
        if (job->move == MOVE_COPY)
            copy_run(to, from, length, work->streams);
        else
            mirror_row(to, from, length, job->pixel_bytes, work->streams, order);
    }
}

static void orient(Executor *exec, const Image *source, const Image *target,
                   Orientation orientation) {
    if (!has_few_channels(exec, source->shape))
        return;
    size_t size = packed_bytes(source->shape), length = row_bytes(source->shape);
    TileLoop work = {.job = reorientation_of(source, target, orientation),
                     .is_cached = size <= CACHED_BYTES};
    if (work.job.move == MOVE_MIRROR && work.job.pixel_bytes > LANE_BYTES) {
        // Such a pixel is about as large as a vector, so plain C does as well.
        transpose_plain.orient(exec, source, target, orientation);
        return;
    }
    if (work.job.move != MOVE_TRANSPOSE) {
        work.streams = !work.is_cached;
        exec_for_bands(exec, work.job.height, 2 * length, move_rows, &work);
        return;
    }
    size_t height = tile_height(work.job.pixel_bytes);
    work.streams = size > CACHED_SCATTER_BYTES;
    work.tiles_down = divide_up(work.job.height, height);
    exec_for_bands(exec, divide_up(length, TILE_ROW_BYTES) * work.tiles_down,
                   2 * height * TILE_ROW_BYTES, transpose_tiles, &work);
}

const TransposeKernels transpose_avx2 = {orient};
