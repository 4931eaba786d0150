#include "codec/jpeg/quality.h"

#include "codec/jpeg/file.h"
#include "codec/jpeg/segments.h"
#include "codec/jpeg/template.h"

enum {
    MAX_QUALITY = 100,
    MAX_TABLES = 4,
};

// The steps are in zigzag order. Those of a table that the headers do not define are 0.
typedef struct {
    uint16_t steps[MAX_TABLES][JPEG_BLOCK];
    uint8_t table_of_component[4];
} Quantizers;

static Quantizers quantizers_of(const JpegFile *jpeg) {
    Quantizers found = {0};
    Segment segment;
    for (Bytes rest = jpeg->headers; take_segment(&rest, &segment);) {
        Bytes fields = segment.payload;
        for (size_t c = 0; marker_is_frame(segment.marker) && c < jpeg->components; c++)
            found.table_of_component[c] = big_endian_at(fields, 8 + 3 * c, 1) % MAX_TABLES;
        while (segment.marker == MARKER_QUANTIZERS && fields.size) {
            size_t bytes = fields.data[0] >> 4 ? 2 : 1, table = fields.data[0] % MAX_TABLES;
            for (size_t i = 0; i < JPEG_BLOCK; i++)
                found.steps[table][i] = (uint16_t)big_endian_at(fields, 1 + i * bytes, bytes);
            fields = bytes_from(fields, 1 + JPEG_BLOCK * bytes);
        }
    }
    return found;
}

bool jpeg_keeps_quality(const Source *source, int quality) {
    if (quality >= MAX_QUALITY)
        return true;
    const JpegFile *jpeg = PARSED(source, const JpegFile);
    Quantizers old = quantizers_of(jpeg);
    const JpegTemplate *model =
        jpeg_template_for(&(WriteOptions){.jpeg_quality = quality}, source->shape, &(Report){0});
    for (size_t c = 0; model && c < jpeg->components; c++) {
        const uint16_t *steps = old.steps[old.table_of_component[c]];
        // A divisor is eight times its step.
        for (unsigned i = 0; i < JPEG_BLOCK; i++)
            if (model->codings.of[c > 0].divisors[i] >
                8U * steps[jpeg_zigzag_index(i / JPEG_BLOCK_SIDE, i % JPEG_BLOCK_SIDE)])
                return false;
    }
    return model != NULL;
}

// Returns whether some chroma has more than half of luma's samples, across or down.
static bool is_finer_than_420(const JpegFile *jpeg) {
    for (size_t c = 1; c < min_size(jpeg->components, 3); c++)
        if (2 * (jpeg->sampling[c] >> 4) > jpeg->sampling[0] >> 4 ||
            2 * (jpeg->sampling[c] & 15) > (jpeg->sampling[0] & 15))
            return true;
    return false;
}

void jpeg_match_quality(const Source *source, bool is_in_place, WriteOptions *options) {
    if (!is_in_place)
        return;
    while (!options->has_chosen_quality && !jpeg_keeps_quality(source, options->jpeg_quality))
        options->jpeg_quality++;
    if (!options->has_chosen_chroma && is_finer_than_420(PARSED(source, const JpegFile)))
        options->jpeg_full_chroma = true;
}
