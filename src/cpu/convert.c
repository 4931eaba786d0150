#include "cpu/convert.h"

#include "core/channels.h"
#include "exec/executor.h"

static size_t start_row(const ConvertJob *job, size_t y, void *tally) {
    uint8_t *target = job->target ? image_row(job->target, y) : NULL;
    return job->start ? job->start(job, image_row(job->source, y), target, tally) : 0;
}

static void run_bands(Executor *exec, ConvertJob *job, BandBody body) {
    size_t written = job->target ? row_bytes(job->target->shape) : 0;
    exec_for_bands(exec, job->source->shape.height, row_bytes(job->source->shape) + written, body,
                   job);
}

static void convert_band(void *context, size_t first_row, size_t end_row) {
    const ConvertJob *job = context;
    const Conversion conversion = *job->conversion;
    SampleType from = job->source->shape.type, to = job->target->shape.type;
    size_t samples = row_samples(job->source->shape);
    uint64_t clamped = 0;
    for (size_t y = first_row; y < end_row; y++) {
        const uint8_t *source = image_row(job->source, y);
        uint8_t *target = image_row(job->target, y);
        for (size_t i = start_row(job, y, &clamped); i < samples; i++) {
            uint64_t bits = load_bits(source, i, sample_bytes(from));
            store_bits(target, i, sample_bytes(to),
                       convert_sample(&conversion, from, to, i, bits, &clamped));
        }
    }
    __atomic_fetch_add((uint64_t *)job->tally, clamped, __ATOMIC_RELAXED);
}

void convert_rows(Executor *exec, ConvertJob job) {
    run_bands(exec, &job, convert_band);
}

static void raise_atomically(uint64_t *shared, uint64_t value) {
    uint64_t seen = 0;
    while (seen < value && !__atomic_compare_exchange_n(shared, &seen, value, false,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

static void find_extremes_in_band(void *context, size_t first_row, size_t end_row) {
    const ConvertJob *job = context;
    Shape shape = job->source->shape;
    Extremes found = {0}, *all = job->tally;
    for (size_t y = first_row; y < end_row; y++) {
        const uint8_t *source = image_row(job->source, y);
        for (size_t i = start_row(job, y, &found); i < row_samples(shape); i++) {
            uint64_t bits = load_bits(source, i, sample_bytes(shape.type));
            if (!is_alpha_sample(shape, i) && bits_are_finite(shape.type, bits))
                widen_extremes(&found, order_key(shape.type, bits), order_key(shape.type, bits));
        }
    }
    raise_atomically(&all->not_least, found.not_least);
    raise_atomically(&all->greatest, found.greatest);
}

void find_extremes_in_rows(Executor *exec, ConvertJob job) {
    run_bands(exec, &job, find_extremes_in_band);
}

static void rechannel_band(void *context, size_t first_row, size_t end_row) {
    const ConvertJob *job = context;
    Shape from = job->source->shape, to = job->target->shape;
    for (size_t y = first_row; y < end_row; y++) {
        const uint8_t *source = image_row(job->source, y);
        uint8_t *target = image_row(job->target, y);
        for (size_t x = start_row(job, y, NULL); x < from.width; x++)
            rechannel_pixel(from.type, source + x * pixel_bytes(from), from.channels,
                            target + x * pixel_bytes(to), to.channels);
    }
}

void rechannel_rows(Executor *exec, ConvertJob job) {
    run_bands(exec, &job, rechannel_band);
}

static void convert(Executor *exec, const Image *source, const Image *target,
                    const Conversion *conversion, uint64_t *clamped) {
    convert_rows(exec, (ConvertJob){source, target, conversion, .tally = clamped});
}

static void find_extremes(Executor *exec, const Image *source, Extremes *extremes) {
    find_extremes_in_rows(exec, (ConvertJob){source, .tally = extremes});
}

static void rechannel(Executor *exec, const Image *source, const Image *target) {
    rechannel_rows(exec, (ConvertJob){source, .target = target});
}

const ConvertKernels convert_plain = {convert, find_extremes, rechannel};
