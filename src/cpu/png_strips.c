// Strips to IDAT chunks, on all threads.
#include <libdeflate.h>
#include <stdatomic.h>

#include "cpu/png.h"
#include "exec/executor.h"

enum {
    STRIPS_PER_TASK = 4, // neighbours share rows, and keep the prefetcher on one path
};

typedef struct {
    const PngBatch *batch;
    const StripSteps *steps;
    atomic_size_t used_room;
} Encoding;

static void filter_strip(const StripSteps *steps, const Image *image, size_t index,
                         uint8_t *target) {
    size_t width = row_bytes(image->shape), start = index * PNG_STRIP_BYTES;
    size_t column = start % (width + 1);
    PngProbes probes = png_probes(image->shape);
    size_t size = png_strip_bytes(image->shape, index);
    for (size_t y = start / (width + 1), filled = 0; filled < size; y++, column = 0) {
        PngRow row = png_row(image, y);
        PngFilter filter = png_cheapest_filter(row.above ? steps->probe_filters(row, probes) : 0);
        if (column == 0)
            target[filled++] = (uint8_t)filter;
        size_t x = column ? column - 1 : 0, count = min_size(width - x, size - filled);
        steps->filter(row, filter, x, x + count, target + filled);
        filled += count;
    }
}

void png_filter_image(const Executor *exec, const Image *image, uint8_t *stream) {
    (void)exec; // unused where there is no vector code
    for (size_t index = 0; index < png_strip_count(image->shape); index++)
        filter_strip(CPU_KERNELS(exec, png_steps), image, index, stream + index * PNG_STRIP_BYTES);
}

static void count_matches(const Strip *strip, uint32_t *counts) {
    uint32_t short_runs[SHORT_RUN] = {0};
    for (size_t run = 0; run < strip->run_count; run++) {
        uint32_t left = (uint32_t)(strip->run_edges[2 * run + 1] - strip->run_edges[2 * run]);
        while (left >= SHORT_RUN) {
            DeflateToken match = deflate_match(left);
            counts[match.symbol]++;
            left -= match.covers;
        }
        short_runs[left]++;
    }
    for (uint32_t length = DEFLATE_MIN_RUN; length < SHORT_RUN; length++)
        counts[deflate_match(length).symbol] += short_runs[length];
}

static PngStrip encode_strip(Encoding *encoding, const Image *image, size_t index) {
    const StripSteps *steps = encoding->steps;
    bool is_first = index == 0, is_last = index + 1 == png_strip_count(image->shape);
    Strip strip;
    strip.size = png_strip_bytes(image->shape, index);
    filter_strip(steps, image, index, strip.bytes);

    uint32_t counts[DEFLATE_SYMBOLS] = {[DEFLATE_END_OF_BLOCK] = 1};
    steps->count_literals(&strip, counts);
    count_matches(&strip, counts);
    DeflateBlock block;
    deflate_plan_block(&block, counts);

    PngChunkPlan plan = png_plan_chunk(strip.size, block.bits, is_first, is_last);
    size_t offset = atomic_fetch_add(&encoding->used_room, png_chunk_room(plan.size));
    uint8_t *chunk = encoding->batch->chunks + offset;
    BitWriter writer = {.next = chunk + PNG_CHUNK_LEAD};
    if (is_first)
        put_bits(&writer, ZLIB_HEADER, ZLIB_HEADER_BYTES * 8ul);
    if (plan.is_stored) {
        deflate_put_stored_header(&writer, strip.size, is_last);
        memcpy(writer.next, strip.bytes, strip.size);
    } else {
        deflate_put_header(&writer, &block, is_last);
        steps->put_symbols(&strip, block.code, &writer);
        put_codeword(&writer, block.code[DEFLATE_END_OF_BLOCK]);
        if (!is_last)
            deflate_put_stored_header(&writer, 0, false);
    }
    png_seal_chunk(chunk, "IDAT", plan.size - PNG_CHUNK_FRAME);
    return (PngStrip){offset, plan.size, libdeflate_adler32(1, strip.bytes, strip.size)};
}

static void encode_strips(void *context, size_t task, size_t worker) {
    (void)worker;
    Encoding *encoding = context;
    const PngBatch *batch = encoding->batch;
    const Image *image = batch->images;
    size_t end = min_size((task + 1) * STRIPS_PER_TASK, batch->strip_count), first_of_image = 0;
    for (size_t strip = task * STRIPS_PER_TASK; strip < end; strip++) {
        while (strip - first_of_image >= png_strip_count(image->shape))
            first_of_image += png_strip_count(image++->shape);
        batch->strips[strip] = encode_strip(encoding, image, strip - first_of_image);
    }
}

void png_encode_on_cpu(Executor *exec, const PngBatch *batch) {
    Encoding encoding = {.batch = batch, .steps = CPU_KERNELS(exec, png_steps)};
    exec_for_each(exec, divide_up(batch->strip_count, STRIPS_PER_TASK), encode_strips, &encoding);
}
