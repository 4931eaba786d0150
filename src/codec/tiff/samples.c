#include "codec/tiff/samples.h"

#include "codec/colour.h"
#include "image/sample_bits.h"

enum {
    // A row is converted in runs of pixels that take at most this much, and so stay in the cache.
    RUN_BYTES = 32 << 10,
    // Palettes and CMYK give no more than RGB, alpha and a mask, in 16 bits.
    MAX_COLOUR_BYTES = 8,
    MAX_RUN_PIXELS = 1024,
    INKS = 4,
};

static uint64_t top_of(const TiffLayer *layer) {
    return UINT64_MAX >> (64 - layer->bits);
}

static void look_up_colours(const TiffLayer *layer, const uint8_t *samples, size_t count,
                            uint8_t *target) {
    size_t bytes = sample_bytes(layer->unpacked_type), channels = layer->shape.channels,
           step = layer->samples;
    uint64_t top = top_of(layer);
    const uint8_t *colours = layer->palette.data;
    // A sparse tile holds the no-data value, which may be larger than any index.
    for (size_t x = 0; x < count; x++)
        memcpy(target + x * channels,
               colours + 3 * min_size(load_bits(samples, x * step, bytes), top), 3);
    for (size_t x = 0; step > 1 && x < count; x++)
        target[x * channels + 3] =
            (uint8_t)(load_bits(samples, x * step + 1, bytes) * UINT8_MAX / top);
    if (!layer->roles.has_mask)
        return;
    uint64_t nodata = (uint64_t)layer->nodata.value;
    for (size_t x = 0; x < count; x++)
        target[(x + 1) * channels - 1] =
            load_bits(samples, x * step, bytes) == nodata ? 0 : UINT8_MAX;
}

static void convert_cmyk(const TiffLayer *layer, const uint8_t *samples, size_t count,
                         uint8_t *target) {
    size_t bytes = sample_bytes(layer->unpacked_type), channels = layer->shape.channels;
    uint32_t top = (uint32_t)top_of(layer);
    for (size_t x = 0; x < count; x++) {
        const uint8_t *inks = samples + x * layer->samples * bytes;
        uint32_t light = top - (uint32_t)load_bits(inks, 3, bytes);
        for (size_t c = 0; c < 3; c++)
            store_bits(target, x * channels + c, bytes,
                       ((top - (uint32_t)load_bits(inks, c, bytes)) * light + top / 2) / top);
        if (channels > 3)
            store_bits(target, x * channels + 3, bytes, load_bits(inks, 4, bytes));
    }
}

// Returns false if the layer has no usable profile. Premultiplied alpha is divided out of the inks.
static bool convert_by_profile(const TiffLayer *layer, const uint8_t *samples, size_t count,
                               uint8_t *target) {
    if (!layer->colour || layer->samples == INKS)
        return cmyk_to_srgb(layer->colour, samples, target, count);
    size_t bytes = sample_bytes(layer->unpacked_type), channels = layer->shape.channels;
    uint64_t top = top_of(layer);
    _Alignas(uint16_t) uint8_t inks[MAX_RUN_PIXELS * INKS * 2] = {0}, rgb[MAX_RUN_PIXELS * 3 * 2];
    for (size_t x = 0; x < count; x++) {
        uint64_t alpha = load_bits(samples, x * layer->samples + INKS, bytes);
        for (size_t i = 0; i < INKS; i++) {
            uint64_t ink = load_bits(samples, x * layer->samples + i, bytes);
            if (layer->is_premultiplied && alpha)
                ink = min_size((ink * top + alpha / 2) / alpha, top);
            store_bits(inks, x * INKS + i, bytes, ink);
        }
        store_bits(target, x * channels + 3, bytes, alpha);
    }
    if (!cmyk_to_srgb(layer->colour, inks, rgb, count))
        return false;
    spread_pixels(rgb, 3 * bytes, count, target, channels * bytes);
    return true;
}

// Scales every `step`th sample to the full range of its type.
static void expand(const TiffLayer *layer, uint8_t *samples, size_t count, size_t step) {
    size_t bytes = sample_bytes(layer->shape.type);
    uint64_t top = top_of(layer), full = integer_greatest(layer->shape.type);
    if (bytes == 1 && full % top == 0) {
        uint8_t factor = (uint8_t)(full / top);
        for (size_t i = 0; i < count; i++)
            samples[i * step] = (uint8_t)(samples[i * step] * factor);
        return;
    }
    for (size_t i = 0; i < count * step; i += step)
        store_bits(samples, i, bytes,
                   (min_size(load_bits(samples, i, bytes), top) * full + top / 2) / top);
}

static void adjust_levels(const TiffLayer *layer, uint8_t *samples, size_t count) {
    size_t bytes = sample_bytes(layer->shape.type), channels = layer->shape.channels;
    uint64_t top = top_of(layer);
    if (layer->pixels == PIXELS_INVERTED)
        for (size_t i = 0; i < count * channels; i += channels)
            store_bits(samples, i, bytes, load_bits(samples, i, bytes) ^ top);
    if (layer->bits < 8 && !layer->keeps_values)
        expand(layer, samples, count * channels, 1);
    // Alpha is no measurement, and would be almost clear if it kept its few bits.
    else if (layer->bits % 8 && layer->keeps_values && layer->roles.alpha)
        expand(layer, samples + layer->roles.alpha * bytes, count, channels);
}

static void divide_by_alpha(const TiffLayer *layer, uint8_t *pixels, size_t count) {
    SampleType type = layer->shape.type;
    size_t bytes = sample_bytes(type), colours = layer->roles.colours == COLOURS_RGB ? 3 : 1;
    double full = layer->maxval ? layer->maxval : sample_full_range(type);
    uint64_t clamped = 0;
    for (size_t x = 0; x < count; x++) {
        uint8_t *pixel = pixels + x * pixel_bytes(layer->shape);
        double alpha = value_of_bits(type, load_bits(pixel, layer->roles.alpha, bytes));
        for (size_t c = 0; c < colours && alpha > 0; c++) {
            double value = value_of_bits(type, load_bits(pixel, c, bytes)) * full / alpha;
            store_bits(pixel, c, bytes,
                       rounded_bits(type, layer->maxval ? fmin(value, full) : value, &clamped));
        }
    }
}

// Returns the pixels, which have replaced the samples or lie in `colours`.
static const uint8_t *interpret(const TiffLayer *layer, uint8_t *samples, size_t count,
                                uint8_t *colours) {
    uint8_t *pixels = colours;
    if (layer->pixels == PIXELS_CMYK && convert_by_profile(layer, samples, count, colours))
        return pixels;
    if (layer->pixels == PIXELS_PALETTE)
        look_up_colours(layer, samples, count, colours);
    else if (layer->pixels == PIXELS_CMYK)
        convert_cmyk(layer, samples, count, colours);
    else if (layer->pixels == PIXELS_LAB)
        lab_to_srgb(layer->lab, samples, sample_bytes(layer->unpacked_type), count, colours);
    else
        adjust_levels(layer, pixels = samples, count);
    if (layer->is_premultiplied)
        divide_by_alpha(layer, pixels, count);
    return pixels;
}

// A mask may have a sample for each band. A pixel is then valid only if all of them are.
static void store_mask(const TiffLayer *layer, const uint8_t *samples, size_t count, Shape shape,
                       uint8_t *target) {
    size_t bytes = sample_bytes(shape.type), step = layer->samples;
    uint64_t valid = full_range_bits(shape.type);
    bool fills = !layer->only_clears;
    for (size_t x = 0; x < count; x++) {
        bool is_valid = step == 1 ? samples[x] != 0 : !memchr(samples + x * step, 0, step);
        if (fills || !is_valid)
            store_bits(target, x * shape.channels, bytes, is_valid ? valid : 0);
    }
}

static void store_rgb(const TiffLayer *layer, StoredRow row, Shape shape, uint8_t *target) {
    int blank = (int)rounded_bits(SAMPLE_U8, layer->nodata.is_set ? layer->nodata.value : 0,
                                  &(uint64_t){0});
    for (size_t x = 0; x < shape.width; x++)
        if (row.is_left_out)
            memset(target + x * shape.channels, blank, 3);
        else
            memcpy(target + x * shape.channels, row.data + 4 * x, 3);
}

void tiff_convert_row(const TiffLayer *layer, StoredRow row, Shape shape, uint8_t *target) {
    size_t stride = pixel_bytes(shape), size = pixel_bytes(layer->shape);
    target += layer->first_channel * sample_bytes(shape.type);
    if (layer->pixels == PIXELS_RGBA) {
        store_rgb(layer, row, shape, target);
        return;
    }
    if (tiff_rows_are_pixels(layer) && layer->use != LAYER_MASK && !row.is_left_out) {
        spread_pixels(row.data, size, shape.width, target, stride);
        return;
    }
    _Alignas(uint64_t) uint8_t samples[RUN_BYTES], colours[MAX_RUN_PIXELS * MAX_COLOUR_BYTES];
    size_t run =
        min_size(RUN_BYTES / (layer->samples * sample_bytes(layer->unpacked_type)), MAX_RUN_PIXELS);
    bool is_direct = tiff_samples_are_final(layer) && size == stride && layer->use != LAYER_MASK;
    for (size_t x = 0; x < shape.width; x += run) {
        size_t count = min_size(run, shape.width - x);
        uint8_t *pixels = target + x * stride;
        tiff_unpack(layer, row, x, count, is_direct ? pixels : samples);
        if (layer->use == LAYER_MASK)
            store_mask(layer, samples, count, shape, pixels);
        else if (!is_direct)
            spread_pixels(interpret(layer, samples, count, colours), size, count, pixels, stride);
    }
}
