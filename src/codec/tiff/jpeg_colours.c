#include "codec/tiff/jpeg_colours.h"

#include "codec/jpeg/segments.h"
#include "codec/tiff/handle.h"
#include "codec/tiff/tags.h"

enum {
    ADOBE_TRANSFORM_OFFSET = 11,
    FIRST_COMPONENT_OFFSET = 6,
    COMPONENT_BYTES = 3,
};

typedef struct {
    bool has_jfif, has_adobe, adobe_says_ycbcr, names_rgb;
    uint16_t across, down; // These are the sampling factors of the first component.
    bool is_subsampled;
} Evidence;

static void read_frame_header(Bytes payload, Evidence *evidence) {
    Bytes components = bytes_from(payload, FIRST_COMPONENT_OFFSET);
    uint32_t factors = big_endian_at(components, 1, 1);
    evidence->names_rgb = HAS_AT(components, 0, "R") && HAS_AT(components, COMPONENT_BYTES, "G");
    evidence->across = (uint16_t)(factors >> 4);
    evidence->down = factors & 15;
    evidence->is_subsampled = factors != big_endian_at(components, COMPONENT_BYTES + 1, 1);
}

static void read_markers(Bytes jpeg, Evidence *evidence) {
    for (Bytes rest = bytes_from(jpeg, 2); HAS_AT(rest, 0, "\xff");
         rest = bytes_from(rest, 2 + big_endian_at(rest, 2, 2))) {
        uint32_t marker = big_endian_at(rest, 1, 1);
        Bytes payload = bytes_from(rest, 4);
        if (marker == MARKER_SCAN)
            return;
        evidence->has_jfif |= marker == MARKER_JFIF && HAS_AT(payload, 0, "JFIF");
        if (marker == MARKER_ADOBE && HAS_AT(payload, 0, "Adobe")) {
            evidence->has_adobe = true;
            evidence->adobe_says_ycbcr = big_endian_at(payload, ADOBE_TRANSFORM_OFFSET, 1) == 1;
        }
        if (marker_is_frame((uint8_t)marker))
            read_frame_header(payload, evidence);
    }
}

bool tiff_hides_ycbcr(TIFF *tiff, TiffLayer *layer) {
    Bytes chunk = {.data = layer->file.data};
    for (uint32_t i = 0; i < layer->listed_chunks && !chunk.size; i++)
        chunk = tiff_chunk_bytes(layer->file, tiff, i);
    Evidence evidence = {0};
    if (layer->jpeg_tables.size)
        read_markers(layer->jpeg_tables, &evidence);
    read_markers(chunk, &evidence);
    // Aperio's true RGB has neither marker, and numbers its components as YCbCr does.
    bool is_ycbcr = evidence.has_adobe ? evidence.adobe_says_ycbcr
                                       : evidence.has_jfif || evidence.is_subsampled;
    if (!is_ycbcr || evidence.names_rgb || !evidence.across || !evidence.down)
        return false;
    layer->true_subsampling[0] = evidence.across;
    layer->true_subsampling[1] = evidence.down;
    return true;
}
