// This does Pillow's arithmetic, two taps at a time. A weight has too many bits for a 16-bit
// multiply, so its high and low parts have sums of their own.
#include "kernels/resize.h"

#include "cpu/vectors_avx2.h"

enum {
    LOW_BITS = 16,
    // The pass across takes this many rows at once, one in each word of a vector.
    ROWS = 8,
    PIXELS_PER_STORE = 16,
    // A task needs this many multiplications to be worth a thread.
    MIN_TASK_WORK = 1 << 20,
};

typedef struct {
    int16_t high[2], low[2];
} WeightPair;

// The ranges within one output's weight pairs. The small weights at either end have no high part.
typedef struct {
    uint32_t first_high, end_high, end;
} PairRange;

typedef struct {
    const ResizePass *pass;
    WeightPair *pairs;
    size_t stride; // in pairs
    PairRange *ranges;
    __m256i *columns;
    size_t columns_per_worker, rows_per_task;
} Job;

// Splits the weights of one output into high and low parts, and stores them after `lead` zeros.
static void split_weights(const ResizePass *pass, size_t output, size_t lead, WeightPair *pairs) {
    const int32_t *weights = (const int32_t *)pass->weights + output * pass->stride;
    size_t count = pass->taps[output].count;
    pairs[0] = pairs[(lead + count) / 2] = (WeightPair){0};
    for (size_t i = 0, position = lead; i < count; i++, position++) {
        pairs[position / 2].low[position % 2] = (int16_t)weights[i];
        pairs[position / 2].high[position % 2] =
            (int16_t)((weights[i] - (int16_t)weights[i]) >> LOW_BITS);
    }
}

SHARED_INLINE __m256i repeat_pair(const int16_t *pair) {
    int32_t both;
    memcpy(&both, pair, sizeof both);
    return _mm256_set1_epi32(both);
}

// If the sums were __m256i, GCC would copy each to another register in every iteration.
typedef uint32_t Words __attribute__((vector_size(VECTOR_BYTES)));

typedef struct {
    Words high, low;
} Sums;

SHARED_INLINE Sums no_sums(void) {
    return (Sums){{0}, (Words)_mm256_set1_epi32(RESIZE_HALF)};
}

SHARED_INLINE void add_products(Sums *sums, __m256i samples, const WeightPair *pair,
                                bool has_high) {
    if (has_high)
        sums->high += (Words)_mm256_madd_epi16(samples, repeat_pair(pair->high));
    sums->low += (Words)_mm256_madd_epi16(samples, repeat_pair(pair->low));
}

SHARED_INLINE __m256i total_of(Sums sums) {
    return _mm256_srai_epi32((__m256i)((sums.high << LOW_BITS) + sums.low), RESIZE_WEIGHT_BITS);
}

SHARED_INLINE __m256i clamped_bytes(const __m256i totals[4]) {
    return _mm256_packus_epi16(_mm256_packs_epi32(totals[0], totals[1]),
                               _mm256_packs_epi32(totals[2], totals[3]));
}

SHARED_INLINE __m256i premultiply(__m256i pixels, size_t channels) {
    __m256i alpha = _mm256_shuffle_epi8(
        pixels,
        _mm256_broadcastsi128_si256(
            channels == 2 ? _mm_setr_epi8(1, 1, 3, 3, 5, 5, 7, 7, 9, 9, 11, 11, 13, 13, 15, 15)
                          : _mm_setr_epi8(3, 3, 3, 3, 7, 7, 7, 7, 11, 11, 11, 11, 15, 15, 15, 15)));
    alpha |= channels == 2 ? _mm256_set1_epi16(-256)
                           : _mm256_set1_epi32(-(1 << 24)); // so that alpha keeps its value
    __m256i zero = _mm256_setzero_si256(),
            products[] = {_mm256_mullo_epi16(_mm256_unpacklo_epi8(pixels, zero),
                                             _mm256_unpacklo_epi8(alpha, zero)),
                          _mm256_mullo_epi16(_mm256_unpackhi_epi8(pixels, zero),
                                             _mm256_unpackhi_epi8(alpha, zero))};
    for (size_t i = 0; i < 2; i++)
        products[i] = _mm256_mulhi_epu16(_mm256_add_epi16(products[i], _mm256_set1_epi16(128)),
                                         _mm256_set1_epi16(257));
    return _mm256_packus_epi16(products[0], products[1]);
}

// Returns how many of a lane's bytes hold whole pairs of pixels.
SHARED_INLINE size_t bytes_per_step(size_t channels) {
    return channels == 3 ? 12 : LANE_BYTES;
}

// A column is one channel of two neighbouring pixels, as 16-bit numbers, in each of the rows.
SHARED_INLINE void make_columns(const uint8_t *const rows[ROWS], size_t at, size_t channels,
                                bool premultiplies, __m256i *columns) {
    __m256i pairing = _mm256_broadcastsi128_si256(
        channels == 2   ? _mm_setr_epi8(0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15)
        : channels == 3 ? _mm_setr_epi8(0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11, 0, 0, 0, 0)
                        : _mm_setr_epi8(0, 4, 1, 5, 2, 6, 3, 7, 8, 12, 9, 13, 10, 14, 11, 15));
    __m256i lanes[4], zero = _mm256_setzero_si256();
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        lanes[i] = _mm256_loadu2_m128i((const __m128i *)(rows[i + 4] + at),
                                       (const __m128i *)(rows[i] + at));
        if (channels % 2 == 0 && premultiplies)
            lanes[i] = premultiply(lanes[i], channels);
        if (channels > 1)
            lanes[i] = _mm256_shuffle_epi8(lanes[i], pairing);
    }
    __m256i twos[] = {
        _mm256_unpacklo_epi16(lanes[0], lanes[1]), _mm256_unpacklo_epi16(lanes[2], lanes[3]),
        _mm256_unpackhi_epi16(lanes[0], lanes[1]), _mm256_unpackhi_epi16(lanes[2], lanes[3])};
    __m256i fours[] = {
        _mm256_unpacklo_epi32(twos[0], twos[1]), _mm256_unpackhi_epi32(twos[0], twos[1]),
        _mm256_unpacklo_epi32(twos[2], twos[3]), _mm256_unpackhi_epi32(twos[2], twos[3])};
#pragma GCC unroll 4
    for (size_t i = 0; i < bytes_per_step(channels) / 4; i++) {
        columns[2 * i] = _mm256_unpacklo_epi8(fours[i], zero);
        columns[2 * i + 1] = _mm256_unpackhi_epi8(fours[i], zero);
    }
}

SHARED_INLINE size_t make_columns_up_to(const uint8_t *const given[ROWS], size_t at, size_t end,
                                        size_t channels, bool premultiplies, __m256i *columns) {
    const uint8_t *rows[ROWS] = {given[0], given[1], given[2], given[3],
                                 given[4], given[5], given[6], given[7]};
    for (size_t turn = 0; at < end; at += bytes_per_step(channels), turn += 2) {
        prefetch_ahead(given[turn % ROWS] + at);
        prefetch_ahead(given[turn % ROWS + 1] + at);
        make_columns(rows, at, channels, premultiplies, columns + at / 2);
    }
    return at;
}

// This is not inlined, so that there are enough registers for all rows. Returns the offset that it
// reached.
static __attribute__((noinline)) size_t make_whole_columns(const uint8_t *const rows[ROWS],
                                                           size_t at, size_t end, size_t channels,
                                                           bool premultiplies, __m256i *columns) {
    return channels == 1   ? make_columns_up_to(rows, at, end, 1, false, columns)
           : channels == 2 ? make_columns_up_to(rows, at, end, 2, premultiplies, columns)
           : channels == 3 ? make_columns_up_to(rows, at, end, 3, false, columns)
                           : make_columns_up_to(rows, at, end, 4, premultiplies, columns);
}

SHARED_INLINE void make_last_columns(const uint8_t *const rows[ROWS], size_t at, size_t bytes,
                                     size_t channels, bool premultiplies, __m256i *columns) {
    uint8_t padded[ROWS][LANE_BYTES] = {0};
    const uint8_t *starts[ROWS];
    for (size_t i = 0; i < ROWS; i++)
        starts[i] = memcpy(padded[i], rows[i] + at, bytes);
    make_columns(starts, 0, channels, premultiplies, columns);
}

// `totals` has a vector for each byte of the rows.
SHARED_INLINE void store_totals(uint8_t *const rows[ROWS], size_t at, const __m256i *totals,
                                size_t channels, size_t bytes) {
    __m256i by_row = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15));
    for (size_t lane = 0; lane < channels && lane * LANE_BYTES < bytes; lane++) {
        __m256i words[4];
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++)
            words[i] =
                _mm256_shuffle_epi8(clamped_bytes(totals + lane * LANE_BYTES + 4 * i), by_row);
        __m256i twos[] = {
            _mm256_unpacklo_epi32(words[0], words[1]), _mm256_unpacklo_epi32(words[2], words[3]),
            _mm256_unpackhi_epi32(words[0], words[1]), _mm256_unpackhi_epi32(words[2], words[3])};
        __m256i lanes[] = {
            _mm256_unpacklo_epi64(twos[0], twos[1]), _mm256_unpackhi_epi64(twos[0], twos[1]),
            _mm256_unpacklo_epi64(twos[2], twos[3]), _mm256_unpackhi_epi64(twos[2], twos[3])};
        size_t done = lane * LANE_BYTES;
#pragma GCC unroll 8
        for (size_t i = 0; i < ROWS; i++) {
            const uint8_t *own = (const uint8_t *)&lanes[i % 4] + i / 4 * LANE_BYTES;
            if (bytes - done >= LANE_BYTES)
                memcpy(rows[i] + at + done, own, LANE_BYTES);
            else
                memcpy(rows[i] + at + done, own, bytes - done);
        }
    }
}

SHARED_INLINE void add_columns(Sums *sums, const __m256i *columns, size_t channels,
                               const WeightPair *pairs, size_t first, size_t end, bool has_high) {
    const __m256i *column = columns + first * channels;
    for (const WeightPair *pair = pairs + first; pair < pairs + end; pair++, column += channels)
#pragma GCC unroll 4
        for (size_t c = 0; c < channels; c++)
            add_products(&sums[c], column[c], pair, has_high);
}

// Columns are made just ahead of their use, so that they are still in the L1 cache.
SHARED_INLINE void eight_rows_across(const Job *job, size_t top, size_t channels,
                                     __m256i *columns) {
    const ResizePass *pass = job->pass;
    const uint8_t *sources[ROWS];
    uint8_t *targets[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        size_t y = min_size(top + i, pass->target.shape.height - 1);
        sources[i] = image_row(&pass->source, y);
        targets[i] = image_row(&pass->target, y);
    }
    size_t bytes = row_bytes(pass->source.shape), width = pass->target.shape.width, made = 0;
    __m256i totals[PIXELS_PER_STORE * MAX_CHANNELS] = {0};
    for (size_t left = 0; left < width; left += PIXELS_PER_STORE) {
        size_t count = min_size(width - left, PIXELS_PER_STORE);
        Taps last = pass->taps[left + count - 1];
        size_t due = (last.first + last.count) * channels;
        made = make_whole_columns(sources, made,
                                  min_size(due, bytes - min_size(bytes, LANE_BYTES - 1)), channels,
                                  pass->weighs_alpha, columns);
        for (; made < due; made += bytes_per_step(channels))
            make_last_columns(sources, made, bytes - made, channels, pass->weighs_alpha,
                              columns + made / 2);
        for (size_t x = 0; x < count; x++) {
            Taps taps = pass->taps[left + x];
            const __m256i *column = columns + taps.first / 2 * channels;
            const WeightPair *pair = job->pairs + (left + x) * job->stride;
            Sums sums[MAX_CHANNELS] = {no_sums(), no_sums(), no_sums(), no_sums()};
            PairRange range = job->ranges[left + x];
            add_columns(sums, column, channels, pair, 0, range.first_high, false);
            add_columns(sums, column, channels, pair, range.first_high, range.end_high, true);
            add_columns(sums, column, channels, pair, range.end_high, range.end, false);
#pragma GCC unroll 4
            for (size_t c = 0; c < channels; c++)
                totals[x * channels + c] = total_of(sums[c]);
        }
        store_totals(targets, left * channels, totals, channels, count * channels);
    }
}

static void task_across(void *context, size_t task, size_t worker) {
    const Job *job = context;
    Shape shape = job->pass->target.shape;
    __m256i *columns = job->columns + worker * job->columns_per_worker;
    for (size_t y = task * job->rows_per_task;
         y < min_size((task + 1) * job->rows_per_task, shape.height); y += ROWS)
        if (shape.channels == 1)
            eight_rows_across(job, y, 1, columns);
        else if (shape.channels == 2)
            eight_rows_across(job, y, 2, columns);
        else if (shape.channels == 3)
            eight_rows_across(job, y, 3, columns);
        else
            eight_rows_across(job, y, 4, columns);
}

static PairRange join_ranges(PairRange a, PairRange b) {
    return (PairRange){.first_high = (uint32_t)min_size(a.first_high, b.first_high),
                       .end_high = (uint32_t)max_size(a.end_high, b.end_high),
                       .end = (uint32_t)max_size(a.end, b.end)};
}

// All outputs get at least the range of those away from the edges, so that the processor can
// predict where their loops end.
static void split_all_weights(const Job *job) {
    size_t width = job->pass->target.shape.width;
    PairRange usual = {.first_high = UINT32_MAX, .end_high = 0, .end = 0};
    memset(job->pairs, 0, width * job->stride * sizeof *job->pairs);
    for (size_t x = 0; x < width; x++) {
        Taps taps = job->pass->taps[x];
        WeightPair *pairs = job->pairs + x * job->stride;
        split_weights(job->pass, x, taps.first % 2, pairs);
        uint32_t end = (taps.first % 2 + taps.count + 1) / 2;
        PairRange range = {.first_high = 0, .end_high = end, .end = end};
        while (range.first_high < end &&
               !(pairs[range.first_high].high[0] | pairs[range.first_high].high[1]))
            range.first_high++;
        while (range.end_high > range.first_high &&
               !(pairs[range.end_high - 1].high[0] | pairs[range.end_high - 1].high[1]))
            range.end_high--;
        job->ranges[x] = range;
        if (taps.first > 0)
            usual = join_ranges(usual, range);
    }
    for (size_t x = 0; x < width; x++)
        job->ranges[x] = join_ranges(usual, job->ranges[x]);
}

static void across(Executor *exec, const ResizePass *pass) {
    if (pass->arithmetic != RESIZE_FIXED || pass->source.shape.channels > MAX_CHANNELS) {
        resize_plain.across(exec, pass);
        return;
    }
    Shape shape = pass->target.shape;
    size_t mark = exec_mark(exec);
    Job job = {.pass = pass, .stride = pass->stride / 2 + 1};
    job.pairs = exec_alloc(exec, shape.width * job.stride * sizeof *job.pairs);
    job.ranges = exec_alloc(exec, shape.width * sizeof *job.ranges);
    if (exec_is_live(exec))
        split_all_weights(&job);
    job.rows_per_task = round_up(divide_up(MIN_TASK_WORK, pass->stride * row_samples(shape)), ROWS);
    job.columns_per_worker =
        row_bytes(pass->source.shape) / 2 + LANE_BYTES + job.stride * shape.channels;
    size_t tasks = divide_up(shape.height, job.rows_per_task);
    job.columns =
        exec_alloc(exec, exec_workers(exec, tasks) * job.columns_per_worker * sizeof *job.columns);
    exec_for_each(exec, tasks, task_across, &job);
    exec_release(exec, mark);
}

SHARED_INLINE __m256i vector_down(const uint8_t *source, size_t pitch, size_t count,
                                  const WeightPair *pair) {
    Sums sums[] = {no_sums(), no_sums(), no_sums(), no_sums()};
    __m256i zero = _mm256_setzero_si256();
    for (size_t i = 0; i < count; i += 2, pair++) {
        __m256i upper = load_vector(source + i * pitch),
                lower = load_vector(source + min_size(i + 1, count - 1) * pitch);
        __m256i front = _mm256_unpacklo_epi8(upper, lower),
                back = _mm256_unpackhi_epi8(upper, lower);
        add_products(&sums[0], _mm256_unpacklo_epi8(front, zero), pair, true);
        add_products(&sums[1], _mm256_unpackhi_epi8(front, zero), pair, true);
        add_products(&sums[2], _mm256_unpacklo_epi8(back, zero), pair, true);
        add_products(&sums[3], _mm256_unpackhi_epi8(back, zero), pair, true);
    }
    return clamped_bytes(
        (__m256i[]){total_of(sums[0]), total_of(sums[1]), total_of(sums[2]), total_of(sums[3])});
}

static void unpremultiply_row(uint8_t *row, Shape shape) {
    size_t last = shape.channels - 1;
    for (uint8_t *pixel = row; pixel < row + row_bytes(shape); pixel += shape.channels)
        for (size_t c = 0; c < last && pixel[last] < UINT8_MAX; c++)
            pixel[c] = (uint8_t)unpremultiplied(pixel[c], pixel[last]);
}

// A row's last vector overlaps the one before it.
static void task_down(void *context, size_t task, size_t worker) {
    const Job *job = context;
    const ResizePass *pass = job->pass;
    size_t bytes = row_bytes(pass->target.shape), pitch = pass->source.pitch;
    WeightPair *pairs = job->pairs + worker * job->stride;
    for (size_t y = task * job->rows_per_task;
         y < min_size((task + 1) * job->rows_per_task, pass->target.shape.height); y++) {
        Taps taps = pass->taps[y];
        const uint8_t *source = image_row(&pass->source, taps.first - pass->top);
        split_weights(pass, y, 0, pairs);
        uint8_t *target = image_row(&pass->target, y);
        for (size_t next = 0; next < bytes; next += VECTOR_BYTES) {
            size_t at = min_size(next, bytes - VECTOR_BYTES);
            store_vector(target + at, vector_down(source + at, pitch, taps.count, pairs), false);
        }
        if (pass->weighs_alpha)
            unpremultiply_row(target, pass->target.shape);
    }
}

static void down(Executor *exec, const ResizePass *pass) {
    Shape shape = pass->target.shape;
    if (pass->arithmetic != RESIZE_FIXED || row_bytes(shape) < VECTOR_BYTES) {
        resize_plain.down(exec, pass);
        return;
    }
    size_t mark = exec_mark(exec);
    Job job = {.pass = pass,
               .stride = round_up(pass->stride / 2 + 1, CACHE_LINE / sizeof(WeightPair)),
               .rows_per_task = divide_up(MIN_TASK_WORK, pass->stride * row_bytes(shape))};
    job.pairs = exec_alloc(exec, exec_workers(exec, SIZE_MAX) * job.stride * sizeof *job.pairs);
    exec_for_each(exec, divide_up(shape.height, job.rows_per_task), task_down, &job);
    exec_release(exec, mark);
}

const ResizeKernels resize_avx2 = {across, down};
