// BMP, TGA and HDR through stb_image_write, into memory.
#include <stb/stb_image_write.h>
#include <stdio.h>

#include "base/memory_stream.h"
#include "codec/raster.h"
#include "codec/writer.h"

_Thread_local void *stb_hdr_row; // see stb_library.c

static void append(void *stream, void *bytes, int size) {
    fwrite_unlocked(bytes, 1, (size_t)size, stream);
}

// The shared exponent ends at 2^127.
static bool fits_hdr(const Image *packed, Report *report) {
    const float *samples = (const float *)packed->data;
    for (size_t i = 0; i < row_samples(packed->shape) * packed->shape.height; i++)
        if (!(samples[i] >= 0 && samples[i] < 0x1p127F))
            return fail(
                report,
                "hdr cannot hold the sample %g; write pfm, or use `ncvtool convert --normalize`",
                (double)samples[i]);
    return true;
}

static void write_to_stream(FILE *stream, Format format, const Image *packed) {
    // TGA's only signature, which stb leaves out. Pillow cannot open a file shorter than it.
    static const char tga_footer[] = "\0\0\0\0\0\0\0\0TRUEVISION-XFILE.";
    Shape shape = packed->shape;
    int width = (int)shape.width, height = (int)shape.height, channels = (int)shape.channels;
    if (format == FORMAT_BMP) {
        stbi_write_bmp_to_func(append, stream, width, height, channels, packed->data);
    } else if (format == FORMAT_TGA) {
        stbi_write_tga_to_func(append, stream, width, height, channels, packed->data);
        fwrite(tga_footer, 1, sizeof tga_footer, stream);
    } else {
        stbi_write_hdr_to_func(append, stream, width, height, channels, (float *)packed->data);
    }
}

void stb_write(Executor *host, Format format, const Image *image, EncodedFile *file) {
    Shape shape = image->shape;
    Bytes *piece = single_piece(host, file);
    size_t mark = exec_mark(host);
    Image packed = {shape, exec_alloc(host, raster_bytes(shape)), row_bytes(shape), image->memory};
    exec_copy_image(host, &packed, image);
    stb_hdr_row = format == FORMAT_HDR ? exec_alloc(host, 4 * shape.width) : NULL;
    if (exec_is_live(host) && (format != FORMAT_HDR || fits_hdr(&packed, host->report))) {
        MemoryStream memory;
        FILE *stream = memory_stream_open(&memory);
        if (stream)
            write_to_stream(stream, format, &packed);
        if (!memory_stream_close(stream, &memory))
            fail_out_of_memory(host->report);
        file->heap = memory.bytes;
        *piece = (Bytes){file->heap, memory.size};
    }
    exec_release(host, mark);
}
