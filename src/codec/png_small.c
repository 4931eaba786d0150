#include "codec/png_small.h"

#include <libdeflate.h>
#include <string.h>

#include "codec/png_chunks.h"
#include "core/png_filter.h"
#include "core/png_frame.h"

static void filter_image(const Image *image, uint8_t *stream) {
    for (size_t y = 0; y < image->shape.height; y++) {
        PngRow row = png_row(image, y);
        *stream++ = PNG_PAETH;
        for (size_t x = 0; x < row_bytes(image->shape); x++)
            *stream++ = png_residual(png_neighbours(row, x), PNG_PAETH);
    }
}

Bytes png_small_pixels(Executor *exec, const Image *image) {
    Executor *host = exec_host(exec);
    size_t stream_bytes = png_stream_bytes(image->shape);
    size_t room = libdeflate_zlib_compress_bound(NULL, stream_bytes);
    Bytes chunks = {0};
    uint8_t *target = exec_alloc(host, room + PNG_CHUNK_FRAME);
    size_t mark = exec_mark(host);
    Image pixels = exec_download_image(exec, image);
    uint8_t *stream = exec_alloc(host, stream_bytes);
    if (exec_wait(exec)) {
        filter_image(&pixels, stream);
        struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(6);
        if (compressor) {
            size_t size = libdeflate_zlib_compress(compressor, stream, stream_bytes,
                                                   target + PNG_CHUNK_LEAD, room);
            chunks = (Bytes){target, (size_t)(png_seal_chunk(target, "IDAT", size) - target)};
        } else {
            fail_out_of_memory(host->report);
        }
        libdeflate_free_compressor(compressor);
    }
    exec_release(host, mark);
    return chunks;
}
