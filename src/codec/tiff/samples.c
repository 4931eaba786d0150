#include "codec/tiff/samples.h"

#include "image/sample_bits.h"

// Samples that are not whole bytes lie packed, the highest bit first.
static uint64_t stored_sample(const uint8_t *row, size_t index, size_t bits) {
    if (bits % 8 == 0)
        return load_bits(row, index, bits / 8);
    size_t first = index * bits, end = first + bits;
    uint32_t bytes = 0;
    for (size_t i = first / 8; i < divide_up(end, 8); i++)
        bytes = bytes << 8 | row[i];
    return bytes >> (-end % 8) & ((1u << bits) - 1);
}

static void divide_by_alpha(Shape shape, uint64_t *pixel) {
    double full = sample_full_range(shape.type),
           alpha = value_of_bits(shape.type, pixel[shape.channels - 1]);
    uint64_t clamped = 0;
    for (size_t c = 0; c + 1 < shape.channels && alpha > 0; c++)
        pixel[c] =
            rounded_bits(shape.type, value_of_bits(shape.type, pixel[c]) * full / alpha, &clamped);
}

static void interpret(const TiffPage *page, Shape shape, uint64_t *samples) {
    uint64_t top = UINT64_MAX >> (64 - page->bits), index = samples[0];
    if (page->pixels == PIXELS_PALETTE) {
        samples[3] = samples[1] * UINT8_MAX / top;
        for (size_t c = 0; c < 3 && shape.channels > 1; c++)
            samples[c] = page->palette[index][c];
    } else if (page->pixels == PIXELS_CMYK) {
        for (size_t c = 0; c < 3; c++)
            samples[c] = ((top - samples[c]) * (top - samples[3]) + top / 2) / top;
        samples[3] = samples[4];
    } else {
        samples[0] ^= page->pixels == PIXELS_INVERTED ? top : 0;
        for (size_t c = 0; c < shape.channels && page->bits < 8; c++)
            samples[c] = (samples[c] * UINT8_MAX + top / 2) / top;
    }
    if (page->is_premultiplied)
        divide_by_alpha(shape, samples);
}

void tiff_convert_row(const TiffPage *page, const uint8_t *row, size_t plane_bytes, Shape shape,
                      uint8_t *target) {
    if (tiff_rows_are_pixels(page)) {
        memcpy(target, row, row_bytes(shape));
        return;
    }
    for (size_t x = 0; x < shape.width; x++) {
        uint64_t samples[MAX_CHANNELS + 1] = {0};
        if (page->pixels == PIXELS_RGBA) {
            memcpy(target + 3 * x, row + 4 * x, 3);
            continue;
        }
        for (size_t i = 0; i < page->samples; i++)
            samples[i] = page->planes > 1 ? stored_sample(row + i * plane_bytes, x, page->bits)
                                          : stored_sample(row, x * page->samples + i, page->bits);
        interpret(page, shape, samples);
        for (size_t c = 0; c < shape.channels; c++)
            store_bits(target, x * shape.channels + c, sample_bytes(shape.type), samples[c]);
    }
}
