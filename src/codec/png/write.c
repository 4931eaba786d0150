#include "codec/png/write.h"

#include <stdlib.h>
#include <string.h>

#include "codec/icc.h"
#include "codec/png/chunks.h"
#include "codec/png/fast.h"
#include "codec/png/small.h"
#include "kernels/extremes.h"

enum {
    COLOURS_PART = 1,
    PARTS_BEFORE_PIXELS = 2,
    FULL_PALETTE_BYTES = 3 * 256,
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
        parts[COLOURS_PART] = colours;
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

typedef struct {
    const Extremes *indices;
    size_t palette_size;
    Bytes padded, *part;
} PaletteCheck;

static void choose_palette(Executor *exec, const void *context) {
    (void)exec;
    const PaletteCheck *check = context;
    if (check->indices->greatest >= check->palette_size)
        *check->part = check->padded;
}

// PNG allows no index past the palette. A file that has one gets a palette that is filled up with
// black, which is how such pixels are shown.
static void cover_all_indices(Executor *exec, Metadata metadata, const Image *images, size_t count,
                              EncodedFile *files) {
    Executor *host = exec_host(exec);
    Bytes colours = metadata.palette.colours;
    if (!png_is_indexed(images[0].shape, &metadata) || colours.size >= FULL_PALETTE_BYTES)
        return;
    uint8_t table[FULL_PALETTE_BYTES] = {0};
    metadata.palette.colours =
        (Bytes){.data = memcpy(table, colours.data, colours.size), .size = sizeof table};
    Bytes padded = colour_chunks(host, images[0].shape, metadata);
    size_t bytes = count * sizeof(Extremes);
    Extremes *found = exec_alloc(exec, bytes), *fetched = exec_alloc(host, bytes);
    exec_set_bytes(exec, found, 0, bytes);
    for (size_t i = 0; i < count; i++)
        KERNELS(exec, extremes)->find(exec, &images[i], &found[i]);
    exec_copy(exec, fetched, found, bytes);
    for (size_t i = 0; i < count; i++) {
        PaletteCheck check = {.indices = &fetched[i],
                              .palette_size = colours.size / 3,
                              .padded = padded,
                              .part = (Bytes *)files[i].parts + COLOURS_PART};
        exec_finally(exec, choose_palette, &check, sizeof check);
    }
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
        cover_all_indices(exec, *metadata, images, count, files);
        return;
    }
    PngBatch batch = png_fast_encode(exec, images, count);
    for (size_t i = 0, first_strip = 0; i < count; i++) {
        size_t strips = png_strip_count(images[i].shape, false);
        Bytes *pixels = frame_file(host, images[i].shape, metadata, colours, strips, &files[i]);
        png_fast_join(exec, &batch, first_strip, images[i].shape, pixels);
        first_strip += strips;
    }
    cover_all_indices(exec, *metadata, images, count, files);
}
