#include "codec/png/fast.h"

size_t png_fast_room(Shape shape) {
    size_t last = png_strip_count(shape) - 1;
    return last * png_chunk_room(PNG_STRIP_BYTES + PNG_STRIP_GROWTH) +
           png_chunk_room(png_strip_bytes(shape, last) + PNG_STRIP_GROWTH);
}

PngBatch png_fast_encode(Executor *exec, const Image *images, size_t count) {
    Executor *host = exec_host(exec);
    PngBatch batch = {.images = images, .image_count = count};
    for (size_t i = 0; i < count; i++) {
        batch.strip_count += png_strip_count(images[i].shape);
        batch.room += png_fast_room(images[i].shape);
    }
    batch.strips = exec_alloc(host, batch.strip_count * sizeof *batch.strips);
    batch.chunks = exec_alloc(host, batch.room);
    KERNELS(exec, png)->encode(exec, &batch);
    return batch;
}

// Adler-32 is a sum of bytes that starts at 1, under a sum of those sums. What came before a part
// raises each of the part's sums by the same amount.
static uint32_t join_adlers(uint32_t front, uint32_t back, size_t back_bytes) {
    size_t raise = (front & UINT16_MAX) + ADLER_MODULUS - 1;
    size_t sum = (back & UINT16_MAX) + raise;
    size_t sum_of_sums = (front >> 16) + (back >> 16) + raise * back_bytes;
    return (uint32_t)(sum_of_sums % ADLER_MODULUS << 16 | sum % ADLER_MODULUS);
}

void png_fast_join(const PngBatch *batch, size_t first_strip, Shape shape, Bytes *chunks) {
    const PngStrip *strips = batch->strips + first_strip;
    size_t count = png_strip_count(shape);
    uint32_t adler = 1;
    for (size_t i = 0; i < count; i++) {
        adler = join_adlers(adler, strips[i].adler, png_strip_bytes(shape, i));
        chunks[i] = (Bytes){batch->chunks + strips[i].offset, strips[i].size};
    }
    uint8_t *last = batch->chunks + strips[count - 1].offset;
    size_t payload = strips[count - 1].size - PNG_CHUNK_FRAME;
    store_big_endian(last + PNG_CHUNK_LEAD + payload, adler);
    png_seal_chunk(last, "IDAT", payload + ADLER_BYTES);
    chunks[count - 1].size += ADLER_BYTES;
}
