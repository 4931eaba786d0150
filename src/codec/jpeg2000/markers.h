// A header of a JPEG 2000 codestream is a list of marker segments (ITU-T T.800, annex A).
#pragma once

#include "codec/cursor.h"

enum {
    J2K_SOC = 0xff4f, // This starts a codestream.
    J2K_CAP = 0xff50,
    J2K_SIZ = 0xff51,
    J2K_COD = 0xff52, // This gives the coding style, and COC overrides it for one component.
    J2K_COC = 0xff53,
    J2K_TLM = 0xff55,
    J2K_PRF = 0xff56,
    J2K_PLM = 0xff57,
    J2K_PLT = 0xff58,
    J2K_CPF = 0xff59,
    J2K_QCD = 0xff5c, // This gives the quantisation, and QCC overrides it for one component.
    J2K_QCC = 0xff5d,
    J2K_RGN = 0xff5e,
    J2K_POC = 0xff5f,
    J2K_PPM = 0xff60,
    J2K_PPT = 0xff61,
    J2K_CRG = 0xff63,
    J2K_COM = 0xff64,
    J2K_SOT = 0xff90, // This starts a tile-part.
    J2K_SOD = 0xff93, // This starts a tile-part's packets.
    J2K_EOC = 0xffd9, // This ends a codestream.

    J2K_MARKER_BYTES = 2,
    J2K_SOT_BYTES = 12,
    J2K_MAX_LEVELS = 32,
    J2K_STATES_PRECINCTS = 1, // This is a flag in the first byte of COD, and in that of COC.
};

typedef struct {
    unsigned marker;
    Bytes whole, payload;
} MarkerSegment;

// Returns false, and takes nothing, unless a whole segment comes next.
static inline bool take_marker_segment(Bytes *rest, MarkerSegment *segment) {
    size_t size = J2K_MARKER_BYTES + big_endian_at(*rest, J2K_MARKER_BYTES, 2);
    if (size < 4 || size > rest->size)
        return false;
    *segment = (MarkerSegment){.marker = big_endian_at(*rest, 0, J2K_MARKER_BYTES),
                               .whole = {rest->data, size},
                               .payload = {rest->data + 4, size - 4}};
    *rest = bytes_from(*rest, size);
    return true;
}

// Comments and indices have no effect on the pixels.
static inline bool marker_is_informative(unsigned marker) {
    return marker == J2K_COM || marker == J2K_TLM || marker == J2K_PLM || marker == J2K_PLT ||
           marker == J2K_CRG || marker == J2K_PRF;
}

// This is the part of COD and COC that describes a component. Sizes are given as powers of two.
typedef struct {
    unsigned levels, block_width_log, block_height_log, block_options, wavelet;
    Bytes precincts; // It has a byte for each resolution, or none if precincts are as large as can
                     // be.
} CodingStyle;

// Returns false if the segment has the wrong length, or a value that the standard does not allow.
static inline bool read_coding_style(MarkerSegment segment, size_t components, CodingStyle *style) {
    size_t flags_at = segment.marker == J2K_COD ? 0 : components > 256 ? 2 : 1;
    bool has_precincts = big_endian_at(segment.payload, flags_at, 1) & J2K_STATES_PRECINCTS;
    Bytes fields = bytes_from(segment.payload, segment.marker == J2K_COD ? 5 : flags_at + 1);
    if (fields.size < 5)
        return false;
    *style = (CodingStyle){.levels = fields.data[0],
                           .block_width_log = fields.data[1] + 2u,
                           .block_height_log = fields.data[2] + 2u,
                           .block_options = fields.data[3],
                           .wavelet = fields.data[4],
                           .precincts = bytes_from(fields, 5)};
    for (size_t i = 1; i < style->precincts.size; i++)
        if (!(style->precincts.data[i] & 15) || !(style->precincts.data[i] >> 4))
            return false;
    return style->levels <= J2K_MAX_LEVELS && style->wavelet <= 1 &&
           style->block_width_log + style->block_height_log <= 12 &&
           style->precincts.size == (has_precincts ? style->levels + 1 : 0);
}

// This describes how one resolution is divided. Resolution 0 is the smallest.
typedef struct {
    unsigned precinct_width_log, precinct_height_log;
    // These are measured in the resolution's subbands, which have half its size unless it is 0.
    unsigned band_precinct_width_log, band_precinct_height_log, block_width_log, block_height_log;
} Partition;

static inline Partition partition_of(const CodingStyle *style, unsigned resolution) {
    unsigned sizes = style->precincts.size ? style->precincts.data[resolution] : 0xff;
    unsigned across = (sizes & 15) - (resolution > 0), down = (sizes >> 4) - (resolution > 0);
    return (Partition){.precinct_width_log = sizes & 15,
                       .precinct_height_log = sizes >> 4,
                       .band_precinct_width_log = across,
                       .band_precinct_height_log = down,
                       .block_width_log = (unsigned)min_size(style->block_width_log, across),
                       .block_height_log = (unsigned)min_size(style->block_height_log, down)};
}
