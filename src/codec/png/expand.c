#include "codec/png/expand.h"

#include <string.h>

#include "codec/cursor.h"
#include "codec/raster.h"

void png_prepare_expansion(Expansion *expansion) {
    const PngFile *png = expansion->png;
    if (png->channels != 1 || png->depth > 8)
        return;
    Bytes alphas = png->transparency;
    size_t size = png->is_indexed ? png->palette.size / 3 : (size_t)1 << png->depth;
    for (size_t value = 0; value < size; value++) {
        uint8_t *pixel = expansion->table[value];
        if (!png->is_indexed) {
            pixel[0] = (uint8_t)(png->keeps_few_bits ? value : value * UINT8_MAX / (size - 1));
            pixel[1] = value == (big_endian_at(alphas, 0, 2) & (size - 1)) ? 0 : UINT8_MAX;
        } else if (expansion->image->shape.channels == 1) {
            pixel[0] = (uint8_t)value;
        } else {
            memcpy(pixel, png->palette.data + 3 * value, 3);
            pixel[3] = value < alphas.size ? alphas.data[value] : UINT8_MAX;
        }
    }
    // The standard asks for opaque black where an index is past the palette.
    for (size_t value = size; png->is_indexed && value <= UINT8_MAX; value++) {
        expansion->table[value][0] = expansion->image->shape.channels == 1 ? (uint8_t)value : 0;
        expansion->table[value][3] = UINT8_MAX;
    }
    expansion->table_size = size;
}

// Expands one row through the table, and returns the greatest stored value in it.
SHARED_INLINE size_t look_up_row(const Expansion *expansion, uint8_t *target, const uint8_t *row,
                                 size_t channels) {
    size_t depth = expansion->png->depth, step = expansion->pass.x_step * channels, greatest = 0;
    for (size_t bit = 0, end = expansion->pass.width * depth; bit < end; bit += depth) {
        size_t value = depth == 8 ? row[bit / 8]
                                  : ((size_t)row[bit / 8] << bit % 8 & UINT8_MAX) >> (8 - depth);
        greatest = max_size(greatest, value);
        memcpy(target, expansion->table[value], channels);
        target += step;
    }
    return greatest;
}

// Copies a row of bytes that the table would leave as they are, and returns the greatest, or 0 if
// the table has room for any.
static size_t copy_row(const Expansion *expansion, uint8_t *target, const uint8_t *row) {
    size_t width = expansion->pass.width;
    memcpy(target, row, width);
    uint8_t greatest = 0;
    for (size_t x = 0; x < width && expansion->table_size <= UINT8_MAX; x++)
        greatest = row[x] > greatest ? row[x] : greatest;
    return greatest;
}

// Copies a row's pixels to their positions in the image. If there is a tRNS chunk, whose samples
// always have two bytes, the pixels that equal it become transparent.
static void spread_row(const Expansion *expansion, uint8_t *target, const uint8_t *row) {
    const PngFile *png = expansion->png;
    Bytes key = png->transparency;
    size_t size = png->depth / 8, stored = png->channels * size;
    size_t step = expansion->pass.x_step * pixel_bytes(expansion->image->shape);
    for (size_t x = 0; x < expansion->pass.width; x++, row += stored, target += step) {
        bool is_key = key.size > 0;
        for (size_t i = 0; i < stored; i++) {
            target[i ^ (size - 1)] = row[i];
            is_key = is_key && row[i] == key.data[size == 2 ? i : 2 * i + 1];
        }
        if (key.size)
            target[stored] = target[stored + size - 1] = is_key ? 0 : UINT8_MAX;
    }
}

void png_expand_rows(void *context, size_t first_row, size_t end_row) {
    Expansion *expansion = context;
    const InterlacePass *pass = &expansion->pass;
    Shape shape = expansion->image->shape;
    bool keeps_bytes = shape.channels == 1 && expansion->png->depth == 8 && pass->x_step == 1;
    for (size_t y = first_row; y < end_row; y++) {
        const uint8_t *row = expansion->rows + y * expansion->pitch;
        uint8_t *target = image_row(expansion->image, pass->top + y * pass->y_step) +
                          pass->left * pixel_bytes(shape);
        if (expansion->table_size) {
            size_t greatest = keeps_bytes           ? copy_row(expansion, target, row)
                              : shape.channels == 1 ? look_up_row(expansion, target, row, 1)
                              : shape.channels == 2 ? look_up_row(expansion, target, row, 2)
                              : shape.channels == 3 ? look_up_row(expansion, target, row, 3)
                                                    : look_up_row(expansion, target, row, 4);
            if (greatest >= expansion->table_size)
                expansion->has_index_past_table = true;
        } else if (expansion->png->is_interlaced || expansion->png->transparency.size) {
            spread_row(expansion, target, row);
        } else if (shape.type == SAMPLE_U8) {
            memcpy(target, row, pass->row_bytes);
        } else {
            copy_swapped(target, row, pass->row_bytes, sizeof(uint16_t));
        }
    }
}
