#include "codec/raster.h"

#include <string.h>

#include "base/array.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "samples in memory are little-endian");

enum {
    // Shorter rows are quicker to copy into one buffer than to write as separate parts.
    MIN_PART_BYTES = 2048,
    // Gathering this many rows at once uses whole cache lines of a column-major source.
    GATHERED_ROWS = 64,
};

size_t raster_bytes(Shape shape) {
    return saturating_product(saturating_product(shape.width, shape.height), pixel_bytes(shape));
}

// Swaps each pair of neighbouring groups of `bits` bits. `low` masks the lower group of every pair.
static inline uint64_t swap_groups(uint64_t word, uint64_t low, unsigned bits) {
    return (word & low) << bits | (word >> bits & low);
}

static inline void swap_word(uint8_t *target, const uint8_t *source, size_t bytes, size_t size) {
    uint64_t word = 0;
    memcpy(&word, source, bytes);
    word = size == 2   ? swap_groups(word, 0x00ff00ff00ff00ff, 8)
           : size == 4 ? swap_groups(__builtin_bswap64(word), UINT32_MAX, 32)
                       : __builtin_bswap64(word);
    memcpy(target, &word, bytes);
}

void copy_swapped(uint8_t *target, const uint8_t *source, size_t bytes, size_t size) {
    size_t x = 0;
    for (; x + 8 <= bytes; x += 8)
        swap_word(target + x, source + x, 8, size);
    swap_word(target + x, source + x, bytes - x, size);
}

typedef struct {
    Raster raster;
    const Image *image;
} RasterCopy;

static bool needs_swap(Raster raster, Shape shape) {
    return raster.big_endian && sample_bytes(shape.type) > 1;
}

static void copy_row(const RasterCopy *copy, uint8_t *target, const uint8_t *source) {
    Shape shape = copy->image->shape;
    if (needs_swap(copy->raster, shape))
        copy_swapped(target, source, row_bytes(shape), sample_bytes(shape.type));
    else if (target != source)
        memcpy(target, source, row_bytes(shape));
}

static size_t stored_row(Raster raster, Shape shape, size_t y) {
    return raster.bottom_up ? shape.height - 1 - y : y;
}

static const uint8_t *raster_row(const RasterCopy *copy, size_t y) {
    Shape shape = copy->image->shape;
    return copy->raster.samples + stored_row(copy->raster, shape, y) * row_bytes(shape);
}

static void read_rows(void *context, size_t first_row, size_t end_row) {
    const RasterCopy *copy = context;
    for (size_t y = first_row; y < end_row; y++)
        copy_row(copy, image_row(copy->image, y), raster_row(copy, y));
}

static void write_rows(void *context, size_t first_row, size_t end_row) {
    const RasterCopy *copy = context;
    for (size_t y = first_row; y < end_row; y++)
        copy_row(copy, (uint8_t *)raster_row(copy, y), image_row(copy->image, y));
}

SHARED_INLINE void gather(const RasterCopy *copy, size_t top, size_t bottom, size_t size) {
    Image image = *copy->image;
    Shape shape = image.shape;
    for (size_t x = 0; x < shape.width; x++) {
        for (size_t c = 0; c < shape.channels; c++) {
            const uint8_t *column =
                copy->raster.samples + (c * shape.width + x) * shape.height * size;
            for (size_t y = top; y < bottom; y++)
                memcpy(image_row(&image, y) + (x * shape.channels + c) * size, column + y * size,
                       size);
        }
    }
}

static void read_columns(void *context, size_t first_row, size_t end_row) {
    const RasterCopy *copy = context;
    size_t size = sample_bytes(copy->image->shape.type);
    for (size_t top = first_row; top < end_row; top += GATHERED_ROWS) {
        size_t bottom = min_size(top + GATHERED_ROWS, end_row);
        if (size == 1)
            gather(copy, top, bottom, 1);
        else if (size == 2)
            gather(copy, top, bottom, 2);
        else if (size == 4)
            gather(copy, top, bottom, 4);
        else
            gather(copy, top, bottom, 8);
        for (size_t y = top; y < bottom; y++)
            copy_row(copy, image_row(copy->image, y), image_row(copy->image, y));
    }
}

void raster_read(Executor *exec, Raster raster, const Image *image) {
    RasterCopy copy = {raster, image};
    exec_for_bands(exec, image->shape.height, 2 * row_bytes(image->shape),
                   raster.column_major ? read_columns : read_rows, &copy);
}

typedef struct {
    StripReader reader;
    Raster raster;
    Shape shape;
} RasterStrips;

static void read_strip(StripReader *reader, Executor *host, size_t top, const Image *strip) {
    const RasterStrips *strips = (const RasterStrips *)reader;
    Raster part = strips->raster;
    part.samples += row_bytes(strips->shape) *
                    (part.bottom_up ? strips->shape.height - top - strip->shape.height : top);
    raster_read(host, part, strip);
}

static void close_strips(StripReader *reader) {
    free(reader);
}

StripReader *raster_open_strips(Raster raster, Shape shape, Report *report) {
    RasterStrips *strips = array_of_zeros(1, sizeof *strips, report);
    if (!strips)
        return NULL;
    *strips = (RasterStrips){
        .reader = {.read = read_strip, .close = close_strips}, .raster = raster, .shape = shape};
    return &strips->reader;
}

void raster_write(Executor *host, Bytes heading, Raster layout, const Image *image,
                  EncodedFile *file) {
    Shape shape = image->shape;
    bool rows_serve = !needs_swap(layout, shape) && row_bytes(shape) >= MIN_PART_BYTES;
    size_t count = 1 + (rows_serve ? shape.height : 1);
    Bytes *parts = exec_alloc(host, count * sizeof *parts);
    uint8_t *text = exec_alloc(host, heading.size);
    if (!rows_serve) {
        layout.samples = exec_alloc(host, raster_bytes(shape));
        RasterCopy copy = {layout, image};
        exec_for_bands(host, shape.height, 2 * row_bytes(shape), write_rows, &copy);
    }
    if (!exec_is_live(host))
        return;
    parts[0] = (Bytes){memcpy(text, heading.data, heading.size), heading.size};
    if (rows_serve)
        for (size_t y = 0; y < shape.height; y++)
            parts[1 + stored_row(layout, shape, y)] =
                (Bytes){image_row(image, y), row_bytes(shape)};
    else
        parts[1] = (Bytes){layout.samples, packed_bytes(shape)};
    *file = (EncodedFile){.parts = parts, .part_count = count};
}
