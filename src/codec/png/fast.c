#include "codec/png/fast.h"

size_t png_fast_room(Shape shape) {
    size_t last = png_strip_count(shape, false) - 1;
    return last * png_chunk_room(PNG_STRIP_BYTES + PNG_STRIP_GROWTH) +
           png_chunk_room(png_strip_bytes(shape, false, last) + PNG_STRIP_GROWTH);
}

static PngBatch encode_batch(Executor *exec, PngBatch batch) {
    Executor *host = exec_host(exec);
    for (size_t i = 0; i < batch.image_count; i++) {
        batch.strip_count += png_strip_count(batch.images[i].shape, batch.is_bare);
        batch.room += png_fast_room(batch.images[i].shape);
    }
    batch.strips = exec_alloc(host, batch.strip_count * sizeof *batch.strips);
    batch.chunks = exec_alloc(host, batch.room);
    KERNELS(exec, png)->encode(exec, &batch);
    return batch;
}

PngBatch png_fast_encode(Executor *exec, const Image *images, size_t count) {
    return encode_batch(exec, (PngBatch){.images = images, .image_count = count});
}

PngBatch png_fast_encode_bare(Executor *exec, const Image *image, PngFilter filter) {
    return encode_batch(
        exec,
        (PngBatch){.images = image, .image_count = 1, .is_bare = true, .bare_filter = filter});
}

// Returns the Adler-32 of two parts joined. The low half of that checksum is 1 plus the sum of the
// bytes, and the high half is the sum of all running values of the low half. The front part raises
// each running value of the back part by the same amount.
static uint32_t join_adlers(uint32_t front, uint32_t back, size_t back_bytes) {
    size_t raise = (front & UINT16_MAX) + ADLER_MODULUS - 1;
    size_t sum = (back & UINT16_MAX) + raise;
    size_t sum_of_sums = (front >> 16) + (back >> 16) + raise * back_bytes;
    return (uint32_t)(sum_of_sums % ADLER_MODULUS << 16 | sum % ADLER_MODULUS);
}

typedef struct {
    PngBatch batch;
    size_t first_strip;
    Shape shape;
    Bytes *chunks;
} Joining;

static void join_strips(Executor *exec, const void *context) {
    (void)exec;
    const Joining *joining = context;
    const PngBatch *batch = &joining->batch;
    const PngStrip *strips = batch->strips + joining->first_strip;
    Bytes *chunks = joining->chunks;
    size_t count = png_strip_count(joining->shape, batch->is_bare);
    uint32_t adler = 1;
    for (size_t i = 0; i < count; i++) {
        adler =
            join_adlers(adler, strips[i].adler, png_strip_bytes(joining->shape, batch->is_bare, i));
        chunks[i] = (Bytes){batch->chunks + strips[i].offset, strips[i].size};
    }
    uint8_t *last = batch->chunks + strips[count - 1].offset;
    size_t payload = strips[count - 1].size - PNG_CHUNK_FRAME;
    store_big_endian(last + PNG_CHUNK_LEAD + payload, adler);
    png_seal_chunk(last, "IDAT", payload + ADLER_BYTES);
    chunks[count - 1].size += ADLER_BYTES;
    for (size_t i = 0; batch->is_bare && i < count; i++)
        chunks[i] = (Bytes){chunks[i].data + PNG_CHUNK_LEAD, chunks[i].size - PNG_CHUNK_FRAME};
}

void png_fast_join(Executor *exec, const PngBatch *batch, size_t first_strip, Shape shape,
                   Bytes *chunks) {
    exec_finally(
        exec, join_strips,
        &(Joining){.batch = *batch, .first_strip = first_strip, .shape = shape, .chunks = chunks},
        sizeof(Joining));
}
