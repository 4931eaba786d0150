#include "codec/png/write.h"

#include <stdlib.h>

#include "codec/icc.h"
#include "codec/png/chunks.h"
#include "codec/png/fast.h"
#include "codec/png/small.h"

enum {
    PARTS_BEFORE_PIXELS = 2,
};

// Lays out a file's parts. Returns the first of the `pixel_parts` parts that the caller fills with
// IDAT chunks.
static Bytes *frame_file(Executor *host, Shape shape, const Metadata *metadata, Bytes colours,
                         size_t pixel_parts, EncodedFile *file) {
    size_t count = PARTS_BEFORE_PIXELS + pixel_parts + 1;
    Bytes opening = png_opening(host, shape, metadata);
    Bytes *parts = exec_alloc(host, count * sizeof *parts);
    if (exec_is_live(host)) {
        parts[0] = opening;
        parts[1] = colours;
        parts[count - 1] = png_closing;
    }
    *file = (EncodedFile){.parts = parts, .part_count = count};
    return parts + PARTS_BEFORE_PIXELS;
}

static Bytes colour_chunks(Executor *host, Shape shape, Metadata metadata) {
    Bytes icc = icc_for_png(&metadata.profile, host->report);
    if (icc.size)
        metadata.profile.png_iccp = icc;
    Bytes chunks = png_colour_chunks(host, shape, &metadata);
    free((void *)icc.data);
    return chunks;
}

void png_write_images(Executor *exec, const WriteOptions *options, const Metadata *metadata,
                      const Image *images, size_t count, EncodedFile *files) {
    Executor *host = exec_host(exec);
    Bytes colours = colour_chunks(host, images[0].shape, *metadata);
    if (options->compresses_harder) {
        for (size_t i = 0; i < count; i++) {
            Bytes *pixels = frame_file(host, images[i].shape, metadata, colours, 1, &files[i]);
            Bytes chunks =
                png_small_pixels(exec, &images[i], png_is_indexed(images[i].shape, metadata));
            exec_copy(host, pixels, &chunks, sizeof chunks);
        }
        return;
    }
    PngBatch batch = png_fast_encode(exec, images, count);
    for (size_t i = 0, first_strip = 0; i < count; i++) {
        size_t strips = png_strip_count(images[i].shape, false);
        Bytes *pixels = frame_file(host, images[i].shape, metadata, colours, strips, &files[i]);
        png_fast_join(exec, &batch, first_strip, images[i].shape, pixels);
        first_strip += strips;
    }
}
