#include "codec/deflate/zlib_gpu.h"

#include "codec/cursor.h"
#include "codec/deflate/symbols.h"

bool zlib_header_is_sound(Bytes stream) {
    size_t header = big_endian_at(stream, 0, ZLIB_HEADER_BYTES);
    // The header must specify deflate, a window of at most 32 KiB, and no preset dictionary.
    return stream.size > ZLIB_HEADER_BYTES + ADLER_BYTES && header % 31 == 0 &&
           (header & 0x8f20) == 0x0800;
}

// Each byte counts into the sum of sums once for every byte from it to the end.
uint32_t adler_after(uint32_t adler, const InflateVerdict *verdict) {
    uint64_t sum = ((adler & UINT16_MAX) + verdict->sum) % ADLER_MODULUS;
    uint64_t sum_of_sums =
        (adler >> 16) + sum * verdict->size + ADLER_MODULUS - verdict->weighted_sum % ADLER_MODULUS;
    return (uint32_t)(sum_of_sums % ADLER_MODULUS << 16 | sum);
}

bool zlib_ends_soundly(Bytes staged, const InflateVerdict *verdict, uint32_t adler) {
    size_t end = divide_up(verdict->end_bit, 8);
    return verdict->has_ended && !verdict->is_unsound && end + ADLER_BYTES == staged.size &&
           big_endian_at(staged, end, ADLER_BYTES) == adler;
}

typedef struct {
    Bytes staged;
    const InflateVerdict *verdict;
    size_t size;
} Expectation;

static void judge(Executor *exec, const void *context) {
    const Expectation *expected = context;
    const InflateVerdict *verdict = expected->verdict;
    if (!zlib_header_is_sound(expected->staged) || verdict->size != expected->size ||
        !zlib_ends_soundly(expected->staged, verdict, adler_after(1, verdict)))
        fail_as(exec->report, FAILURE_DECLINED, "the GPU cannot inflate this stream");
}

void gpu_inflate_zlib(Executor *exec, Bytes staged, uint8_t *target, size_t size) {
    InflateVerdict *verdict = exec_alloc(exec->host, sizeof *verdict);
    size_t mark = exec_mark(exec);
    Inflation job = {.staged = staged,
                     .first_bit = 8 * ZLIB_HEADER_BYTES,
                     .target = target,
                     .capacity = size,
                     .cells = exec_alloc(exec, size * sizeof(uint32_t))};
    gpu_inflate(exec, &job, verdict);
    exec_release(exec, mark);
    exec_finally(exec, judge, &(Expectation){.staged = staged, .verdict = verdict, .size = size},
                 sizeof(Expectation));
}
