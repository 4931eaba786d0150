#include "codec/bmp/runs.h"

#include "codec/flaws.h"

// These escape codes follow a count of 0. A larger value is the number of literal pixels that
// follow.
enum {
    END_OF_ROW,
    END_OF_IMAGE,
    MOVE,
};

typedef struct {
    const BmpRuns *runs;
    const Image *image;
    uint8_t colours[UINT8_MAX + 1][3];
    size_t x, y;
} Painter;

// Paints the next pixel. Writers also encode a row's padding, so pixels outside the image are
// ignored.
static void paint(Painter *painter, size_t index) {
    Shape shape = painter->image->shape;
    size_t y = painter->runs->is_top_down ? painter->y : shape.height - 1 - painter->y;
    if (painter->x < shape.width && painter->y < shape.height)
        memcpy(image_row(painter->image, y) + 3 * painter->x, painter->colours[index], 3);
    painter->x++;
}

static size_t index_in(uint8_t byte, size_t pixel, size_t bits) {
    return bits == 8 ? byte : pixel % 2 ? byte & 15 : byte >> 4;
}

// Paints the pixels that the codes describe. Returns false if the codes stop without an
// end-of-image code.
static bool follow_codes(Painter *painter) {
    size_t bits = painter->runs->bits;
    for (Bytes rest = painter->runs->codes; rest.size >= 2;) {
        uint8_t count = rest.data[0], value = rest.data[1];
        size_t more = count || value < MOVE ? 0
                      : value == MOVE       ? 2
                                            : 2 * divide_up(value * bits, 16);
        if (rest.size < 2 + more)
            return false;
        if (count) {
            for (size_t i = 0; i < count; i++)
                paint(painter, index_in(value, i, bits));
        } else if (value == END_OF_IMAGE) {
            return true;
        } else if (value == END_OF_ROW) {
            painter->x = 0;
            painter->y++;
        } else if (value == MOVE) {
            painter->x += rest.data[2];
            painter->y += rest.data[3];
        } else {
            for (size_t i = 0; i < value; i++)
                paint(painter, index_in(rest.data[2 + i * bits / 8], i, bits));
        }
        rest = bytes_from(rest, 2 + more);
    }
    return false;
}

void bmp_read_runs(const BmpRuns *runs, const ReadOptions *options, const Image *image,
                   Report *report) {
    Shape shape = image->shape;
    // The first pass paints nothing, so that a truncated file is refused before the image's memory
    // is touched.
    Painter painter = {.runs = runs, .image = &(Image){.data = NULL}};
    if (!follow_codes(&painter)) {
        if (painter.y + (painter.x >= shape.width) < shape.height)
            fail_truncated(report, "bmp");
        else
            note_damage(options, report, "bmp",
                        "the mark that ends its run-length data is missing");
    }
    if (failed(report))
        return;
    painter = (Painter){.runs = runs, .image = image};
    for (size_t i = 0; i <= UINT8_MAX; i++)
        for (size_t c = 0; c < 3; c++)
            painter.colours[i][c] =
                (uint8_t)little_endian_at(runs->palette, i * runs->entry_bytes + 2 - c, 1);
    for (size_t y = 0; y < shape.height; y++)
        for (size_t x = 0; x < shape.width; x++)
            memcpy(image_row(image, y) + 3 * x, painter.colours[0], 3);
    follow_codes(&painter);
}
