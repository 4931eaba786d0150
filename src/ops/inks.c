#include "ops/inks.h"

#include "kernels/conversion.h"

static bool is_light(const PixelValue *pixel, Shape shape, double white) {
    double levels[MAX_CHANNELS] = {0};
    for (size_t c = 0; c < shape.channels; c++)
        levels[c] = sample_as_double(shape.type, pixel->bytes + c * sample_bytes(shape.type));
    double luma = colour_channels(shape) == 1
                      ? levels[0]
                      : 0.299 * levels[0] + 0.587 * levels[1] + 0.114 * levels[2];
    return luma > 0.54 * white;
}

bool mix_inks(const Value *value, Shape shape, unsigned maxval, uint8_t *inks, Report *report) {
    PixelValue pixel;
    if (!value_to_pixel(value, shape, maxval, &pixel, report))
        return false;
    memcpy(inks, pixel.bytes, pixel_bytes(shape));
    size_t bytes = sample_bytes(shape.type);
    double white = maxval ? maxval : sample_full_range(shape.type);
    bool has_black_text = is_light(&pixel, shape, white);
    for (size_t c = 0; c < shape.channels; c++) {
        double from = sample_as_double(shape.type, pixel.bytes + c * bytes);
        double to = has_black_text && c < colour_channels(shape) ? 0 : white;
        for (size_t level = 1; level < COVERAGE_LEVELS; level++) {
            double share = (double)level / (COVERAGE_LEVELS - 1);
            uint64_t clamped = 0;
            store_bits(inks, level * shape.channels + c, bytes,
                       rounded_bits(shape.type, from * (1 - share) + to * share, &clamped));
        }
    }
    return true;
}
