#include "codec/tiff/jpeg2000.h"

#include "codec/flaws.h"
#include "codec/tiff/tags.h"

// Bio-Formats uses Aperio's number for YCbCr too, but stores RGB under it.
size_t tiff_jpeg2000_photometric(TiffLayer *layer, size_t stated) {
    Bytes description =
        tiff_find_tag(layer->file, tiff_first_directory(layer->file), TIFFTAG_IMAGEDESCRIPTION)
            .values;
    layer->is_ycbcr_jpeg2000 =
        layer->planes == 1 && layer->samples >= 3 &&
        (stated == PHOTOMETRIC_YCBCR ||
         (layer->compression == COMPRESSION_APERIO_YCBCR && HAS_AT(description, 0, "Aperio")));
    return layer->is_ycbcr_jpeg2000 ? PHOTOMETRIC_RGB : stated;
}

bool tiff_settle_jpeg2000_samples(TiffLayer *layer, Report *report) {
    if (layer->pixels == PIXELS_RGBA || layer->bits < 8 || sample_bytes(layer->unpacked_type) > 2 ||
        (layer->bits % 8 && layer->pixels != PIXELS_PLAIN) ||
        (layer->bits % 8 && layer->roles.alpha))
        return fail_unsupported(report, "JPEG 2000 in a TIFF of these samples or colours");
    layer->bits = round_up(layer->bits, 8);
    return true;
}

Jpeg2000Cell tiff_jpeg2000_cell(const TiffLayer *layer, Bytes stored, size_t left, size_t top) {
    return (Jpeg2000Cell){.stored = stored,
                          .is_ycbcr = layer->is_ycbcr_jpeg2000,
                          .shape = {layer->chunk_width, layer->chunk_height,
                                    layer->samples / layer->planes, layer->unpacked_type},
                          .visible_width = min_size(layer->chunk_width, layer->shape.width - left),
                          .visible_height =
                              min_size(layer->chunk_height, layer->shape.height - top)};
}
