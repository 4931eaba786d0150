#include "codec/tiff/storage.h"

#include <tiffio.h>

enum {
    MAX_JPEG_SIDE = 65500,
};

TiffStorage tiff_storage(const WriteOptions *options, Shape shape, Roles roles) {
    bool is_jpeg = options->tiff_compression == TIFF_JPEG;
    size_t bands = band_count(shape, roles);
    // JPEG has no room for alpha, so that becomes a mask, as it does in GDAL.
    if (is_jpeg && roles.alpha && roles.alpha + 1 == bands) {
        roles.alpha = 0;
        bands--;
    }
    // The three channels of a JPEG are always coded as colour.
    bool is_rgb = roles.colours == COLOURS_RGB || (is_jpeg && bands == 3) ||
                  (roles.colours == COLOURS_UNSTATED && bands <= MAX_CHANNELS);
    is_rgb &= bands >= 3 && (!roles.alpha || roles.alpha >= 3);
    TiffStorage storage = {
        .shape = shape,
        .roles = {.colours = is_rgb ? COLOURS_RGB : COLOURS_GREY, .alpha = roles.alpha},
        .has_mask = bands < shape.channels};
    storage.shape.channels = bands;
    return storage;
}

bool tiff_can_hold(const WriteOptions *options, Shape shape, Roles roles, Report *report) {
    TiffStorage storage = tiff_storage(options, shape, roles);
    return options->tiff_compression != TIFF_JPEG ||
           (shape.type == SAMPLE_U8 && !has_extra_channel(storage.shape) && !storage.roles.alpha &&
            shape.width <= MAX_JPEG_SIDE) ||
           fail(
               report,
               "--tiff-compression jpeg holds only u8 samples in one or three bands, with or without alpha, and images up to %d pixels wide; use --tiff-compression deflate",
               MAX_JPEG_SIDE);
}

bool tiff_is_lossy(const WriteOptions *options) {
    return options->tiff_compression == TIFF_JPEG;
}

unsigned tiff_compression_code(const WriteOptions *options) {
    static const unsigned codes[] = {[TIFF_DEFLATE] = COMPRESSION_ADOBE_DEFLATE,
                                     [TIFF_ZSTD] = COMPRESSION_ZSTD,
                                     [TIFF_LZW] = COMPRESSION_LZW,
                                     [TIFF_JPEG] = COMPRESSION_JPEG,
                                     [TIFF_UNCOMPRESSED] = COMPRESSION_NONE};
    return codes[options->tiff_compression];
}

// Many readers have no predictor for integers of 64 bits.
unsigned tiff_predictor(const WriteOptions *options, SampleType type) {
    if (options->tiff_compression >= TIFF_JPEG || sample_is_integer64(type))
        return PREDICTOR_NONE;
    return sample_is_float(type) ? PREDICTOR_FLOATINGPOINT : PREDICTOR_HORIZONTAL;
}

unsigned tiff_sample_format(SampleType type) {
    return sample_is_float(type)    ? SAMPLEFORMAT_IEEEFP
           : sample_is_signed(type) ? SAMPLEFORMAT_INT
                                    : SAMPLEFORMAT_UINT;
}
