// This encoder keeps the smallest of three results: the fast encoder's, libdeflate's on the same
// filtered rows, and libdeflate's on unfiltered rows, which suits pictures of few colours.
#include "codec/png/small.h"

#include <libdeflate.h>
#include <string.h>

#include "codec/png/encode_steps.h"
#include "codec/png/fast.h"

enum {
    CHUNK_BYTES = 1 << 20,
    // A picture that shrinks by this factor is taken to be a drawing. A harder search, or no
    // filtering, can pay off for a drawing, but only wastes time on a photo.
    DRAWING_RATIO = 4,
    PHOTO_LEVEL = 6,
    DRAWING_LEVEL = 9,
};

// This holds the smallest IDAT chunks found so far.
typedef struct {
    uint8_t *chunks;
    size_t size;
} Best;

static void start_with_fast(Executor *host, const Image *image, Best *best) {
    size_t mark = exec_mark(host), count = png_strip_count(image->shape, false);
    PngBatch batch = png_fast_encode(host, image, 1);
    Bytes *chunks = exec_alloc(host, count * sizeof *chunks);
    if (exec_is_live(host)) {
        png_fast_join(host, &batch, 0, image->shape, chunks);
        for (size_t i = 0; i < count; best->size += chunks[i++].size)
            memcpy(best->chunks + best->size, chunks[i].data, chunks[i].size);
    }
    exec_release(host, mark);
}

static void try_libdeflate(Executor *host, Bytes stream, int level, uint8_t *packed, Best *best) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(level);
    if (!compressor) {
        fail_out_of_memory(host->report);
        return;
    }
    size_t room = best->size - divide_up(best->size, CHUNK_BYTES) * PNG_CHUNK_FRAME;
    size_t size = libdeflate_zlib_compress(compressor, stream.data, stream.size, packed, room);
    libdeflate_free_compressor(compressor);
    uint8_t *end = best->chunks;
    for (size_t done = 0; done < size; done += CHUNK_BYTES) {
        size_t part = min_size(size - done, CHUNK_BYTES);
        memcpy(end + PNG_CHUNK_LEAD, packed + done, part);
        end = png_seal_chunk(end, "IDAT", part);
        best->size = (size_t)(end - best->chunks);
    }
}

static void copy_unfiltered(const Image *image, uint8_t *stream) {
    size_t width = row_bytes(image->shape);
    for (size_t y = 0; y < image->shape.height; y++, stream += width) {
        *stream++ = PNG_NONE;
        png_filter_plain(png_row(image, y), PNG_NONE, 0, width, stream);
    }
}

Bytes png_small_pixels(Executor *exec, const Image *image, bool is_indexed) {
    Executor *host = exec_host(exec);
    size_t room = png_fast_room(image->shape), stream_bytes = png_stream_bytes(image->shape);
    Best best = {exec_alloc(host, room), 0};
    size_t mark = exec_mark(host);
    Image pixels = exec_download_image(exec, image);
    exec_wait(exec);
    start_with_fast(host, &pixels, &best);

    uint8_t *stream = exec_alloc(host, stream_bytes), *packed = exec_alloc(host, room);
    if (exec_is_live(host)) {
        Bytes rows = {stream, stream_bytes};
        png_filter_image(host, &pixels, stream);
        try_libdeflate(host, rows, PHOTO_LEVEL, packed, &best);
        if (is_indexed || best.size < stream_bytes / DRAWING_RATIO) {
            try_libdeflate(host, rows, DRAWING_LEVEL, packed, &best);
            copy_unfiltered(&pixels, stream);
            try_libdeflate(host, rows, DRAWING_LEVEL, packed, &best);
        }
    }
    exec_release(host, mark);
    return (Bytes){best.chunks, best.size};
}
