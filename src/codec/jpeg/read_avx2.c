#include "codec/jpeg/read_avx2.h"

#include <stdlib.h>

#include "codec/jpeg/bands_avx2.h"
#include "codec/jpeg/tables.h"

static bool decode_bands(JpegBandDecoder *decoder, JpegWindow window, void *scratch,
                         const Image *image) {
    const JpegBands *bands = decoder->bands;
    size_t across = decoder->layout.mcus_across, passed = 0;
    for (size_t count = 1, y = 0; count <= bands->layout.mcus_down; count++) {
        size_t first = (window.top + count - 1) * across + window.left;
        if (!jpeg_skip_mcus(decoder, first - passed) ||
            !jpeg_decode_mcus(decoder, count * bands->layout.mcus_across))
            return false;
        passed = first + bands->layout.mcus_across;
        for (size_t end = jpeg_rows_given_by(bands, count); y < end; y++)
            jpeg_write_row(bands, y, scratch, image_row(image, y));
    }
    return jpeg_skip_mcus(decoder, jpeg_mcu_count(decoder->layout) - passed);
}

bool jpeg_read_window_avx2(Bytes file, const JpegFile *jpeg, const JpegTarget *target) {
    if (!jpeg_is_usual(jpeg))
        return false;
    JpegTables tables;
    Bytes coded = jpeg_read_tables(file, jpeg, &tables);
    JpegLayout layout = jpeg_layout_of(jpeg);
    JpegWindow window = jpeg_window_of(layout, target);
    JpegBands bands = jpeg_bands_of(window.layout, target->image.shape, 2);
    // This memory comes from the heap, as libjpeg-turbo's rows do, so that --max-memory admits the
    // same files with either decoder.
    size_t planes_bytes = jpeg_planes_bytes(&bands);
    uint8_t *memory = coded.size ? calloc(1, planes_bytes + jpeg_scratch_bytes(&bands)) : NULL;
    if (!memory)
        return false;
    jpeg_place_planes(&bands, memory);
    JpegBandDecoder decoder = {0};
    jpeg_open_decoder(&decoder, layout, &bands, &tables);
    jpeg_seek(&decoder, (JpegCheckpoint){.rest = coded});
    bool is_decoded =
        decode_bands(&decoder, window, bands.planes[0] + planes_bytes - CACHE_LINE, &target->image);
    free(memory);
    return is_decoded;
}
