#include "codec/tiff/jpeg2000.h"

#include "codec/flaws.h"
#include "codec/tiff/handle.h"
#include "codec/tiff/tags.h"

// Aperio and libvips store YCbCr under tags that say RGB. Bio-Formats and tifffile store RGB under
// the same two compressions, but unlike libvips they name themselves in the Software tag.
static bool hides_ycbcr(TIFF *tiff, const TiffLayer *layer) {
    Bytes file = layer->file;
    size_t first = tiff_first_directory(file);
    if (layer->compression == COMPRESSION_APERIO_YCBCR)
        return HAS_AT(tiff_find_tag(file, first, TIFFTAG_IMAGEDESCRIPTION).values, 0, "Aperio");
    return layer->compression == COMPRESSION_JP2000_LOSSY && layer->samples == 3 &&
           layer->is_tiled && !tiff_find_tag(file, first, TIFFTAG_SOFTWARE).values.size &&
           starts_codestream(tiff_chunk_bytes(file, tiff, 0));
}

size_t tiff_jpeg2000_photometric(TIFF *tiff, TiffLayer *layer, size_t stated) {
    layer->is_ycbcr_jpeg2000 =
        layer->planes == 1 && layer->samples >= 3 &&
        (stated == PHOTOMETRIC_YCBCR || (stated == PHOTOMETRIC_RGB && hides_ycbcr(tiff, layer)));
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
