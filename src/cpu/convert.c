#include "cpu/convert.h"

#include "exec/executor.h"

static void convert_band(void *context, size_t first_row, size_t end_row) {
    const ConvertJob *job = context;
    const Conversion conversion = *job->conversion;
    SampleType from = job->source->shape.type, to = job->target->shape.type;
    size_t samples = row_samples(job->source->shape);
    uint64_t clamped = 0;
    for (size_t y = first_row; y < end_row; y++) {
        const uint8_t *source = image_row(job->source, y);
        uint8_t *target = image_row(job->target, y);
        for (size_t i = job->start ? job->start(job, source, target, &clamped) : 0; i < samples;
             i++) {
            uint64_t bits = load_bits(source, i, sample_bytes(from));
            store_bits(target, i, sample_bytes(to),
                       convert_sample(&conversion, from, to, i, bits, &clamped));
        }
    }
    __atomic_fetch_add(job->clamped, clamped, __ATOMIC_RELAXED);
}

void convert_rows(Executor *exec, ConvertJob job) {
    Shape from = job.source->shape, to = job.target->shape;
    exec_for_bands(exec, from.height, row_bytes(from) + row_bytes(to), convert_band, &job);
}

static void convert(Executor *exec, const Image *source, const Image *target,
                    const Conversion *conversion, uint64_t *clamped) {
    convert_rows(exec, (ConvertJob){.source = source,
                                    .target = target,
                                    .conversion = conversion,
                                    .clamped = clamped});
}

const ConvertKernels convert_plain = {convert};
