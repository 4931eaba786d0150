// A byte depends on its left, upper and upper-left neighbours, so a row cannot be unfiltered in
// parallel, but a diagonal can. Each of a vector's 32 lanes follows one row, a pixel behind the
// lane above. Tiles that are 16 bytes wide are transposed on the way in and out, which makes the
// method the same for every pixel size and every mixture of filters.
#include <string.h>

#include "codec/png/filter.h"
#include "codec/png/predictors_avx2.h"
#include "codec/png/unfilter.h"

enum {
    LANES = PNG_WAVE_ROWS,
    TILE = 16,
    TILES_PER_LINE = CACHE_LINE / TILE,
    PREFETCH_BYTES = 256,
    HISTORY = 8, // the bytes of the widest pixel
};

// The Paeth predictor also computes None, Sub and Up, once the neighbours that they ignore are
// masked to zero.
typedef struct {
    __m256i uses_left, uses_above, is_paeth, is_average;
    // These have one entry for each step. The first HISTORY entries are the end of the previous
    // tile.
    __m256i done[HISTORY + TILE], above[HISTORY + TILE];
} Wavefront;

static void start_wavefront(Wavefront *wave, const uint8_t *stream, size_t stride, size_t rows) {
    uint8_t numbers[LANES] = {0};
    for (size_t lane = 0; lane < rows; lane++)
        numbers[lane] = stream[lane * stride];
    __m256i filters = load_vector(numbers);
    wave->is_paeth = _mm256_cmpeq_epi8(filters, _mm256_set1_epi8(PNG_PAETH));
    wave->is_average = _mm256_cmpeq_epi8(filters, _mm256_set1_epi8(PNG_AVERAGE));
    wave->uses_left = wave->is_paeth | _mm256_cmpeq_epi8(filters, _mm256_set1_epi8(PNG_SUB));
    wave->uses_above = wave->is_paeth | _mm256_cmpeq_epi8(filters, _mm256_set1_epi8(PNG_UP));
    for (size_t i = TILE; i < TILE + HISTORY; i++)
        wave->done[i] = wave->above[i] = _mm256_setzero_si256();
}

// Transposes the 16x16 bytes in each half of the vectors, with four perfect shuffles.
SHARED_INLINE void transpose_tile(__m256i tile[TILE]) {
#pragma GCC unroll 4
    for (int round = 0; round < 4; round++) {
        __m256i mixed[TILE];
#pragma GCC unroll 8
        for (size_t i = 0; i < TILE / 2; i++) {
            mixed[2 * i] = _mm256_unpacklo_epi8(tile[i], tile[i + TILE / 2]);
            mixed[2 * i + 1] = _mm256_unpackhi_epi8(tile[i], tile[i + TILE / 2]);
        }
#pragma GCC unroll 16
        for (size_t i = 0; i < TILE; i++)
            tile[i] = mixed[i];
    }
}

// Unfilters one tile. The bytes of lane n lie n strides from `source`, and `top` points at the 16
// bytes above those of lane 0.
static void unfilter_tile(Wavefront *wave, size_t pixel_bytes, const uint8_t *top,
                          const uint8_t *source, ptrdiff_t source_stride, uint8_t *target,
                          ptrdiff_t target_stride) {
    __m256i tile[TILE], residuals[TILE];
#pragma GCC unroll 16
    for (ptrdiff_t i = 0; i < TILE; i++, source += source_stride)
        tile[i] = _mm256_loadu2_m128i((const __m128i *)(source + TILE * source_stride),
                                      (const __m128i *)source);
    transpose_tile(tile);
#pragma GCC unroll 16
    for (size_t i = 0; i < TILE; i++)
        residuals[i] = tile[i];
#pragma GCC unroll 8
    for (size_t i = 0; i < HISTORY; i++) {
        wave->done[i] = wave->done[TILE + i];
        wave->above[i] = wave->above[TILE + i];
    }
    __m256i uses_left = wave->uses_left, uses_above = wave->uses_above;
    __m256i is_paeth = wave->is_paeth, is_average = wave->is_average;
    for (size_t i = 0; i < TILE; i++) {
        __m256i left = wave->done[HISTORY + i - pixel_bytes];
        __m256i corner = wave->above[HISTORY + i - pixel_bytes];
        __m256i carried = _mm256_inserti128_si256(_mm256_set1_epi8((char)top[i]),
                                                  _mm256_castsi256_si128(left), 1);
        __m256i above = _mm256_alignr_epi8(left, carried, 15);
        wave->above[HISTORY + i] = above;
        wave->done[HISTORY + i] =
            _mm256_add_epi8(_mm256_add_epi8(residuals[i], average(left, above) & is_average),
                            paeth(left & uses_left, above & uses_above, corner & is_paeth));
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < TILE; i++)
        tile[i] = wave->done[HISTORY + i];
    transpose_tile(tile);
#pragma GCC unroll 16
    for (ptrdiff_t i = 0; i < TILE; i++, target += target_stride)
        _mm256_storeu2_m128i((__m128i *)(target + TILE * target_stride), (__m128i *)target,
                             tile[i]);
}

// Copies between `piece` and as much of row[x, x + TILE) as exists.
SHARED_INLINE void copy_clipped(uint8_t *piece, uint8_t *row, ptrdiff_t x, size_t row_bytes,
                                bool into_row) {
    ptrdiff_t first = x < 0 ? 0 : x;
    ptrdiff_t count = (x + TILE < (ptrdiff_t)row_bytes ? x + TILE : (ptrdiff_t)row_bytes) - first;
    if (count <= 0)
        return;
    uint8_t *to = into_row ? row + first : piece + (first - x);
    const uint8_t *from = into_row ? piece + (first - x) : row + first;
    if (count == TILE)
        memcpy(to, from, TILE);
    else
        memcpy(to, from, (size_t)count);
}

// Unfilters up to LANES rows. A tile that overhangs the rows goes through a copy that is padded
// with zeros. Every filter turns that padding into the zeros that PNG assumes to the left of a row.
static void unfilter_band(FilteredRows band, uint8_t *top, uint8_t *target, size_t pitch) {
    static const uint8_t zeros[TILE];
    size_t stride = band.row_bytes + 1, step = band.pixel_bytes, lag = (band.rows - 1) * step;
    uint8_t *source = (uint8_t *)band.stream + 1;
    Wavefront wave;
    start_wavefront(&wave, band.stream, stride, band.rows);
    for (size_t x = 0; x < band.row_bytes + lag; x += TILE) {
        // The hardware prefetcher cannot follow 64 streams, so each stream is prefetched here, once
        // for every cache line.
        for (size_t lane = x / TILE % TILES_PER_LINE; lane < band.rows; lane += TILES_PER_LINE) {
            __builtin_prefetch(source + lane * (stride - step) + x + PREFETCH_BYTES, 0, 2);
            __builtin_prefetch(target + lane * (pitch - step) + x + PREFETCH_BYTES, 1, 2);
        }
        if (band.rows == LANES && x >= lag && x + TILE <= band.row_bytes) {
            unfilter_tile(&wave, step, top ? top + x : zeros, source + x,
                          (ptrdiff_t)(stride - step), target + x, (ptrdiff_t)(pitch - step));
            continue;
        }
        uint8_t padded[LANES * TILE] = {0}, padded_top[TILE] = {0};
        if (top)
            copy_clipped(padded_top, top, (ptrdiff_t)x, band.row_bytes, false);
        for (size_t lane = 0; lane < band.rows; lane++)
            copy_clipped(padded + lane * TILE, source + lane * stride, (ptrdiff_t)(x - lane * step),
                         band.row_bytes, false);
        unfilter_tile(&wave, step, padded_top, padded, TILE, padded, TILE);
        for (size_t lane = 0; lane < band.rows; lane++)
            copy_clipped(padded + lane * TILE, target + lane * pitch, (ptrdiff_t)(x - lane * step),
                         band.row_bytes, true);
    }
}

static void unfilter(FilteredRows filtered, uint8_t *target, size_t pitch) {
    for (size_t y = 0; y < filtered.rows; y += LANES) {
        FilteredRows band = filtered;
        band.stream += y * (filtered.row_bytes + 1);
        band.rows = min_size(LANES, filtered.rows - y);
        unfilter_band(band, y ? target + (y - 1) * pitch : NULL, target + y * pitch, pitch);
    }
}

const PngUnfilterKernels png_unfilter_avx2 = {unfilter};
