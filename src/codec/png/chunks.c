#include "codec/png/chunks.h"

#include <string.h>

#include "codec/density.h"
#include "codec/png/file.h"
#include "codec/png/frame.h"

enum {
    HEADER_BYTES = 13,
    COLOUR_TYPE_INDEXED = 1,
    COLOUR_TYPE_RGB = 2,
    COLOUR_TYPE_ALPHA = 4,
};

static const uint8_t signature[] = {0x89, 'P', 'N', 'G', '\r', '\n', 0x1a, '\n'};
static const uint8_t end_chunk[] = {0, 0, 0, 0, 'I', 'E', 'N', 'D', 0xae, 0x42, 0x60, 0x82};

const Bytes png_closing = {end_chunk, sizeof end_chunk};

bool png_is_indexed(Shape shape, const Metadata *metadata) {
    return metadata->palette.colours.size && shape.channels == 1 && shape.type == SAMPLE_U8;
}

static uint8_t colour_type(Shape shape, const Metadata *metadata) {
    if (png_is_indexed(shape, metadata))
        return COLOUR_TYPE_INDEXED | COLOUR_TYPE_RGB;
    return (colour_channels(shape) == 3 ? COLOUR_TYPE_RGB : 0) |
           (has_extra_channel(shape) ? COLOUR_TYPE_ALPHA : 0);
}

Bytes png_opening(Executor *host, Shape shape, const Metadata *metadata) {
    size_t size = sizeof signature + PNG_CHUNK_FRAME + HEADER_BYTES;
    uint8_t *opening = exec_alloc(host, size);
    if (exec_is_live(host)) {
        memcpy(opening, signature, sizeof signature);
        uint8_t *chunk = opening + sizeof signature, *header = chunk + PNG_CHUNK_LEAD;
        memset(header, 0, HEADER_BYTES);
        store_big_endian(header, (uint32_t)shape.width);
        store_big_endian(header + 4, (uint32_t)shape.height);
        header[8] = (uint8_t)(8 * sample_bytes(shape.type));
        header[9] = colour_type(shape, metadata);
        png_seal_chunk(chunk, "IHDR", HEADER_BYTES);
    }
    return (Bytes){opening, size};
}

// Fills `payload` for a pHYs chunk and returns it, or returns nothing if there is nothing to state.
static Bytes density_payload(uint8_t payload[PNG_PHYS_BYTES], Resolution resolution,
                             Report *report) {
    static const DensityFormat phys = {
        .title = "PNG", .max_number = INT32_MAX, .unit_count = 1, .units_per_metre = {1}};
    if (!states_resolution(resolution))
        return (Bytes){0};
    Density density = density_for(resolution, &phys, report);
    store_big_endian(payload, density.across);
    store_big_endian(payload + 4, density.down);
    payload[8] = (uint8_t)density.unit;
    return (Bytes){.data = payload,
                   .size = density.unit || density.across != density.down ? PNG_PHYS_BYTES : 0};
}

Bytes png_colour_chunks(Executor *host, Shape shape, const Metadata *metadata) {
    const ColourProfile *profile = &metadata->profile;
    const Bytes nothing = {0};
    bool is_grey = !(colour_type(shape, metadata) & COLOUR_TYPE_RGB);
    bool is_indexed = png_is_indexed(shape, metadata);
    Bytes icc = profile->is_grey == is_grey ? profile->png_iccp : nothing;
    uint8_t density[PNG_PHYS_BYTES];
    const struct {
        const char *type;
        Bytes payload;
    } chunks[] = {
        {"iCCP", icc},
        {"sRGB", icc.size ? nothing : profile->png_srgb}, // PNG allows only one of the two.
        {"gAMA", profile->png_gama},
        {"cHRM", profile->png_chrm},
        {"cICP", profile->png_cicp},
        {"pHYs", density_payload(density, metadata->resolution, host->report)},
        {"PLTE", is_indexed ? metadata->palette.colours : nothing},
        {"tRNS", is_indexed ? metadata->palette.alphas : nothing},
    };
    size_t room = 0;
    for (size_t i = 0; i < COUNT_OF(chunks); i++)
        room += PNG_CHUNK_FRAME + chunks[i].payload.size;
    uint8_t *start = exec_alloc(host, room), *end = start;
    for (size_t i = 0; i < COUNT_OF(chunks) && exec_is_live(host); i++) {
        Bytes payload = chunks[i].payload;
        if (payload.size) {
            memcpy(end + PNG_CHUNK_LEAD, payload.data, payload.size);
            end = png_seal_chunk(end, chunks[i].type, payload.size);
        }
    }
    return (Bytes){start, (size_t)(end - start)};
}
