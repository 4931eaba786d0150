// Shares a scan among threads. A first pass totals each band, so that in the second every band
// knows what precedes it. Bands follow from the shape alone, so f64 sums are the same with any
// number of threads.
#include "cpu/scan_bands.h"

#include "exec/executor.h"
#include "kernels/channel_limit.h"

enum {
    USUAL_BANDS = 32,
    PREFETCH_BYTES = 3072,
    MIN_BAND_SAMPLES = 1 << 16,
    // A band adds its rows or spans without compensation. With 1024 the error stays near 1e-13.
    MAX_BAND_STEPS = 1024,
    // A result this large would leave the cache before anything read it.
    STREAMED_BYTES = 24 << 20,
};

typedef struct {
    const SpanSteps *steps;
    Image source, target;
    ScanAxis axis;
    ScanCoding coding;
    size_t spans_per_row;
    // These count spans for AXIS_FLAT, and rows for the other axes.
    size_t band_steps, all_steps;
    // This has a row for each band, with the total of the terms that precede the band.
    Image table;
    bool bypasses_cache, results_are_terms;
} BandedScan;

typedef struct {
    _Alignas(CACHE_LINE) uint8_t bytes[(SPAN_SAMPLES + SPAN_GRAIN) * sizeof(uint64_t)];
} TermBuffer;

static const TermBuffer identities;

// Running totals for each channel, which stay accurate over any number of steps.
typedef struct {
    PixelTerms total;
    double residues[MAX_CHANNELS];
} RunningPixel;

static inline uint64_t add_term(Accumulator accumulator, uint64_t total, uint64_t term,
                                double *residue) {
    if (accumulator != ACCUMULATOR_SUM_F64)
        return combine_terms(accumulator, total, term);
    return bits_of_f64(add_compensated(f64_of_bits(total), f64_of_bits(term), residue));
}

static void add_pixel(const BandedScan *job, RunningPixel *running, PixelTerms pixel) {
    for (size_t c = 0; c < job->source.shape.channels; c++)
        running->total.channel[c] = add_term(job->coding.accumulator, running->total.channel[c],
                                             pixel.channel[c], &running->residues[c]);
}

static size_t span_length(const BandedScan *job, size_t span) {
    return min_size(row_samples(job->source.shape) - span * SPAN_SAMPLES, SPAN_SAMPLES);
}

static uint8_t *span_at(const Image *image, size_t y, size_t span) {
    return image_row(image, y) + span * SPAN_SAMPLES * sample_bytes(image->shape.type);
}

static void accumulate_span(const BandedScan *job, size_t y, size_t span, const uint8_t *above,
                            uint8_t *terms) {
    // Reads come in bursts between the writes, which the processor's own prefetcher follows badly.
    size_t bytes = span_length(job, span) * sample_bytes(job->coding.source);
    for (size_t i = 0; i < bytes; i += CACHE_LINE)
        __builtin_prefetch(span_at(&job->source, y, span) + PREFETCH_BYTES + i);
    job->steps->accumulate(&job->coding, span_at(&job->source, y, span), above, terms,
                           span_length(job, span));
}

static void run_terms(const BandedScan *job, const uint8_t *terms, uint8_t *samples, size_t count,
                      RunningPixel *left) {
    TermBuffer results;
    bool is_direct = job->results_are_terms && count % SPAN_GRAIN == 0 &&
                     (!job->bypasses_cache || (uintptr_t)samples % CACHE_LINE == 0);
    add_pixel(job, left,
              job->steps->run(job->coding.accumulator, job->source.shape.channels, &left->total,
                              terms, is_direct ? samples : results.bytes, count,
                              is_direct && job->bypasses_cache));
    if (!is_direct)
        job->steps->store_terms(&job->coding, results.bytes, samples, count, job->bypasses_cache);
}

// The last few samples of a row are scanned separately, so that the rest can be written in place.
static void run_span(const BandedScan *job, size_t y, size_t span, const uint8_t *terms,
                     RunningPixel *left) {
    size_t count = span_length(job, span), whole = count - count % SPAN_GRAIN;
    uint8_t *samples = span_at(&job->target, y, span);
    if (whole)
        run_terms(job, terms, samples, whole, left);
    if (whole < count)
        run_terms(job, terms + whole * accumulator_bytes(job->coding.accumulator),
                  samples + whole * sample_bytes(job->coding.target), count - whole, left);
}

static void scan_span(const BandedScan *job, size_t y, size_t span, RunningPixel *left) {
    TermBuffer terms;
    size_t count = span_length(job, span), bytes = accumulator_bytes(job->coding.accumulator);
    memset(terms.bytes + count * bytes, 0, SPAN_GRAIN * sizeof(uint64_t));
    accumulate_span(job, y, span, identities.bytes, terms.bytes);
    run_span(job, y, span, terms.bytes, left);
}

static void scan_rows(void *context, size_t first_row, size_t end_row) {
    const BandedScan *job = context;
    for (size_t y = first_row; y < end_row; y++) {
        RunningPixel left = {0};
        for (size_t span = 0; span < job->spans_per_row; span++)
            scan_span(job, y, span, &left);
    }
}

static size_t band_end(const BandedScan *job, size_t band) {
    return min_size((band + 1) * job->band_steps, job->all_steps);
}

// Every span starts on a whole pixel, so the spans are added term by term and scanned only once.
static void total_spans(void *context, size_t band, size_t worker) {
    (void)worker;
    const BandedScan *job = context;
    TermBuffer terms = identities;
    for (size_t i = band * job->band_steps; i < band_end(job, band); i++)
        accumulate_span(job, i / job->spans_per_row, i % job->spans_per_row, terms.bytes,
                        terms.bytes);
    size_t channels = job->source.shape.channels;
    PixelTerms total = job->steps->run(job->coding.accumulator, channels, &(PixelTerms){{0}},
                                       terms.bytes, terms.bytes, SPAN_SAMPLES, false);
    for (size_t c = 0; c < channels; c++)
        store_bits(image_row(&job->table, band + 1), c, accumulator_bytes(job->coding.accumulator),
                   total.channel[c]);
}

static void scan_spans(void *context, size_t band, size_t worker) {
    (void)worker;
    const BandedScan *job = context;
    RunningPixel before = {0};
    for (size_t c = 0; c < job->source.shape.channels; c++)
        before.total.channel[c] =
            load_bits(image_row(&job->table, band), c, accumulator_bytes(job->coding.accumulator));
    for (size_t i = band * job->band_steps; i < band_end(job, band); i++)
        scan_span(job, i / job->spans_per_row, i % job->spans_per_row, &before);
}

static void total_columns(void *context, size_t band, size_t worker) {
    (void)worker;
    const BandedScan *job = context;
    memset(image_row(&job->table, band + 1), 0, row_bytes(job->table.shape));
    for (size_t y = band * job->band_steps; y < band_end(job, band); y++)
        for (size_t span = 0; span < job->spans_per_row; span++) {
            uint8_t *columns = span_at(&job->table, band + 1, span);
            accumulate_span(job, y, span, columns, columns);
        }
}

static void scan_columns(void *context, size_t band, size_t worker) {
    (void)worker;
    const BandedScan *job = context;
    for (size_t y = band * job->band_steps; y < band_end(job, band); y++) {
        RunningPixel left = {0};
        for (size_t span = 0; span < job->spans_per_row; span++) {
            uint8_t *columns = span_at(&job->table, band, span);
            accumulate_span(job, y, span, columns, columns);
            if (job->axis == AXIS_XY)
                run_span(job, y, span, columns, &left);
            else
                job->steps->store_terms(&job->coding, columns, span_at(&job->target, y, span),
                                        span_length(job, span), job->bypasses_cache);
        }
    }
}

static void scan_table(void *context, size_t first_column, size_t end_column) {
    const BandedScan *job = context;
    Accumulator accumulator = job->coding.accumulator;
    for (size_t x = first_column; x < end_column; x++) {
        uint64_t total = 0;
        double residue = 0;
        for (size_t band = 1; band < job->table.shape.height; band++) {
            uint8_t *row = image_row(&job->table, band);
            total = add_term(accumulator, total, load_bits(row, x, accumulator_bytes(accumulator)),
                             &residue);
            store_bits(row, x, accumulator_bytes(accumulator), total);
        }
    }
}

static void scan_in_two_passes(Executor *exec, BandedScan *job) {
    Shape shape = job->source.shape;
    bool is_flat = job->axis == AXIS_FLAT;
    size_t step_samples = is_flat ? span_length(job, 0) : row_samples(shape);
    job->all_steps = shape.height * (is_flat ? job->spans_per_row : 1);
    job->band_steps =
        max_size(divide_up(job->all_steps, USUAL_BANDS), divide_up(MIN_BAND_SAMPLES, step_samples));
    if (job->coding.accumulator == ACCUMULATOR_SUM_F64)
        job->band_steps = min_size(job->band_steps, MAX_BAND_STEPS);
    size_t bands = divide_up(job->all_steps, job->band_steps);
    size_t columns = is_flat ? shape.channels : round_up(row_samples(shape), SPAN_GRAIN) + 1;

    size_t mark = exec_mark(exec);
    job->table = exec_alloc_image(
        exec, (Shape){columns, bands, 1, coding_of_terms(job->coding.accumulator).source});
    exec_set_bytes(exec, job->table.data, 0, row_bytes(job->table.shape));
    // One thread needs no first pass, except for f64 sums, which depend on the order of additions.
    if (job->coding.accumulator != ACCUMULATOR_SUM_F64 && exec_workers(exec, bands) == 1) {
        job->band_steps = job->all_steps;
        bands = 1;
    } else {
        exec_for_each(exec, bands - 1, is_flat ? total_spans : total_columns, job);
        exec_for_bands(exec, columns, 4 * bands * sizeof(uint64_t), scan_table, job);
    }
    exec_for_each(exec, bands, is_flat ? scan_spans : scan_columns, job);
    exec_release(exec, mark);
}

void scan_in_bands(const SpanSteps *steps, Executor *exec, const Image *source, const Image *target,
                   ScanAxis axis, ScanOperation operation) {
    if (!has_few_channels(exec, source->shape))
        return;
    ScanCoding coding = scan_coding(operation, source->shape.type, target->shape.type);
    BandedScan job = {
        .steps = steps,
        .source = *source,
        .target = *target,
        .axis = axis,
        .coding = coding,
        .spans_per_row = divide_up(row_samples(source->shape), SPAN_SAMPLES),
        .bypasses_cache = packed_bytes(target->shape) >= STREAMED_BYTES,
        .results_are_terms =
            !accumulates_keys(coding.accumulator) && sample_bytes(coding.target) >= 4,
    };
    if (axis == AXIS_X)
        exec_for_bands(exec, source->shape.height,
                       row_bytes(source->shape) + row_bytes(target->shape), scan_rows, &job);
    else
        scan_in_two_passes(exec, &job);
}
