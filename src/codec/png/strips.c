// This file encodes strips as IDAT chunks, on all CPU threads.
#include <libdeflate.h>
#include <stdatomic.h>

#include "codec/png/encode_steps.h"
#include "exec/executor.h"

enum {
    // A task takes neighbouring strips, because they share rows and keep the prefetcher on one
    // stream.
    STRIPS_PER_TASK = 4,
    // A draft has room for a longest codeword for every byte, and ample room for the header and the
    // frame.
    DRAFT_BYTES = PNG_STRIP_BYTES * HUFFMAN_MAX_LENGTH / 8 + 1024,
};

typedef struct {
    const PngBatch *batch;
    const StripSteps *steps;
    atomic_size_t used_room;
} StripLoop;

static void filter_strip(const StripSteps *steps, const PngBatch *batch, const Image *image,
                         size_t index, uint8_t *target) {
    bool is_bare = batch->is_bare;
    size_t width = row_bytes(image->shape), start = index * PNG_STRIP_BYTES;
    size_t stride = width + !is_bare, column = start % stride + is_bare;
    PngProbes probes = png_probes(image->shape);
    size_t size = png_strip_bytes(image->shape, is_bare, index);
    for (size_t y = start / stride, filled = 0; filled < size; y++, column = is_bare) {
        PngRow row = png_row(image, y);
        PngFilter filter =
            is_bare ? batch->bare_filter
                    : png_cheapest_filter(row.above ? steps->probe_filters(row, probes) : 0);
        if (column == 0)
            target[filled++] = (uint8_t)filter;
        size_t x = column ? column - 1 : 0, count = min_size(width - x, size - filled);
        if (filter == PNG_NONE)
            memcpy(target + filled, row.bytes + x, count);
        else
            steps->filter(row, filter, x, x + count, target + filled);
        filled += count;
    }
}

void png_filter_image(const Executor *exec, const Image *image, uint8_t *stream) {
    (void)exec; // unused where there is no vector code
    for (size_t index = 0; index < png_strip_count(image->shape, false); index++)
        filter_strip(CPU_KERNELS(exec, png_steps), &(PngBatch){0}, image, index,
                     stream + index * PNG_STRIP_BYTES);
}

// Adds the symbols of the strip's matches to `counts`, and returns how many bytes the matches
// cover.
static uint32_t count_matches(const Strip *strip, uint32_t *counts) {
    uint32_t short_runs[SHORT_RUN] = {0}, covered = 0;
    for (size_t run = 0; run < strip->run_count; run++) {
        uint32_t left = (uint32_t)(strip->run_edges[2 * run + 1] - strip->run_edges[2 * run]);
        covered += left;
        while (left >= SHORT_RUN) {
            DeflateToken match = deflate_match(left);
            counts[match.symbol]++;
            left -= match.covers;
        }
        short_runs[left]++;
    }
    for (uint32_t length = DEFLATE_MIN_RUN; length < SHORT_RUN; length++)
        counts[deflate_match(length).symbol] += short_runs[length];
    return covered;
}

static void plan_block(const StripSteps *steps, Strip *strip, DeflateBlock *block) {
    uint32_t counts[DEFLATE_SYMBOLS] = {[DEFLATE_END_OF_BLOCK] = 1};
    steps->find_runs(strip);
    bool is_sampled = strip->size - count_matches(strip, counts) >= PNG_MIN_SAMPLED_LITERALS;
    steps->count_literals(strip, is_sampled, counts);
    for (int value = -PNG_SMALL_BIAS; is_sampled && value < PNG_SMALL_BIAS; value++)
        counts[(uint8_t)value] = png_estimate_count(counts[(uint8_t)value]);
    deflate_plan_block(block, counts);
}

// Writes the chunk's payload. Returns the chunk's size, including the frame that the caller still
// has to write.
static uint32_t deflate_strip(const StripSteps *steps, Strip *strip, bool is_first, bool is_last,
                              uint8_t chunk[DRAFT_BYTES]) {
    DeflateBlock block;
    plan_block(steps, strip, &block);
    BitWriter start = {.next = chunk + PNG_CHUNK_LEAD};
    if (is_first)
        put_bits(&start, ZLIB_HEADER, ZLIB_HEADER_BYTES * 8ul);
    BitWriter writer = start;
    deflate_put_header(&writer, &block, is_last);
    steps->put_symbols(strip, block.code, &writer);
    put_codeword(&writer, block.code[DEFLATE_END_OF_BLOCK]);

    uint32_t bits = (uint32_t)(8 * (size_t)(writer.next - start.next) + writer.pending_length);
    PngChunkPlan plan = png_plan_chunk(strip->size, bits, is_first, is_last);
    if (plan.is_stored) {
        deflate_put_stored_header(&start, strip->size, is_last);
        memcpy(start.next, strip->bytes, strip->size);
    } else if (!is_last) {
        deflate_put_stored_header(&writer, 0, false);
    }
    return plan.size;
}

static PngStrip encode_strip(StripLoop *encoding, const Image *image, size_t index) {
    Strip strip;
    bool is_bare = encoding->batch->is_bare;
    strip.size = png_strip_bytes(image->shape, is_bare, index);
    filter_strip(encoding->steps, encoding->batch, image, index, strip.bytes);
    uint32_t adler = libdeflate_adler32(1, strip.bytes, strip.size);

    uint8_t draft[DRAFT_BYTES];
    bool is_last = index + 1 == png_strip_count(image->shape, is_bare);
    uint32_t size = deflate_strip(encoding->steps, &strip, index == 0, is_last, draft);
    png_seal_chunk(draft, "IDAT", size - PNG_CHUNK_FRAME);
    size_t offset = atomic_fetch_add(&encoding->used_room, png_chunk_room(size));
    memcpy(encoding->batch->chunks + offset, draft, size);
    return (PngStrip){.offset = offset, .size = size, .adler = adler};
}

static void encode_strips(void *context, size_t task, size_t worker) {
    (void)worker;
    StripLoop *encoding = context;
    const PngBatch *batch = encoding->batch;
    const Image *image = batch->images;
    size_t end = min_size((task + 1) * STRIPS_PER_TASK, batch->strip_count), first_of_image = 0;
    for (size_t strip = task * STRIPS_PER_TASK; strip < end; strip++) {
        while (strip - first_of_image >= png_strip_count(image->shape, batch->is_bare))
            first_of_image += png_strip_count(image++->shape, batch->is_bare);
        batch->strips[strip] = encode_strip(encoding, image, strip - first_of_image);
    }
}

void png_encode_on_cpu(Executor *exec, const PngBatch *batch) {
    StripLoop encoding = {.batch = batch, .steps = CPU_KERNELS(exec, png_steps)};
    exec_for_each(exec, divide_up(batch->strip_count, STRIPS_PER_TASK), encode_strips, &encoding);
}
