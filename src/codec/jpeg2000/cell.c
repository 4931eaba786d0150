#include "codec/jpeg2000/cell.h"

#include "codec/jpeg2000/container.h"
#include "codec/jpeg2000/packets.h"
#include "codec/regions.h"

bool jpeg2000_open_cell(const Jpeg2000Cell *cell, Codestream *stream, TileParts *parts,
                        YcbcrRule *ycbcr, Report *report) {
    Jp2Container container;
    if (!jp2_unwrap(cell->stored, &container, report) ||
        !codestream_open(stream, container.codestream, parts, report))
        return false;
    Shape own = stream->shape, wanted = cell->shape;
    if (own.width < cell->visible_width || own.width > wanted.width ||
        own.height < cell->visible_height || own.height > wanted.height ||
        own.channels != wanted.channels || own.type != wanted.type)
        return fail_corrupt_codestream(report, "its size or its samples are not those of the TIFF");
    bool is_ycbcr =
        cell->is_ycbcr || stream->has_subsampled_chroma || container.colour_space == JP2_SPACE_SYCC;
    *ycbcr =
        is_ycbcr && own.channels >= 3 && !sample_is_signed(own.type) ? YCBCR_OF_SLIDES : YCBCR_NONE;
    return true;
}

// OpenJPEG does not notice if a damaged header leaves bytes of the tile unread.
static bool check_packets(const Codestream *stream, Report *report) {
    PacketParser parser = {0};
    if (parse_packets(&parser, stream, report) == PACKETS_DAMAGED)
        fail_corrupt_codestream(report, "the lengths of its packets do not add up");
    packet_parser_release(&parser);
    return !failed(report);
}

bool jpeg2000_decode_cell(const Jpeg2000Cell *cell, uint8_t *target, size_t pitch, Report *report) {
    Codestream stream;
    TileParts parts = {0};
    PixelRecipe recipe = {0};
    Image whole = {.shape = cell->shape, .pitch = pitch};
    whole.data = target;
    bool is_sound = jpeg2000_open_cell(cell, &stream, &parts, &recipe.ycbcr, report) &&
                    check_packets(&stream, report);
    for (size_t i = 0; is_sound && i < stream.tiles_across * stream.tiles_down; i++) {
        Area area = codestream_tile_area(&stream, i), corner = stream.image;
        Image window =
            window_of_area(&whole, (Area){area.left - corner.left, area.top - corner.top,
                                          area.right - corner.left, area.bottom - corner.top});
        OpenJpegTile *tile = openjpeg_open_tile(&stream, i, 1, report);
        is_sound = tile && openjpeg_decode(tile, area, &recipe, &window, report);
        openjpeg_close_tile(tile);
    }
    free(parts.items);
    return is_sound;
}

// The AVX2 decoder keeps four planes of floats, the cell's codes and its tables.
static size_t own_decoder_bytes(Shape cell) {
    return max_size(cell.width, cell.height) > J2K_MAX_AVX2_SIDE
               ? 0
               : 4 * (cell.width + 8) * cell.height * sizeof(float) + packed_bytes(cell) +
                     (64 << 10);
}

// Damage is left for decoding to report. Another cell may be as large as its pixels.
size_t jpeg2000_cell_heap_bytes(const Jpeg2000Cell *cell) {
    Codestream stream;
    TileParts parts = {0};
    if (!jpeg2000_open_cell(cell, &stream, &parts, &(YcbcrRule){0}, &(Report){0}))
        stream = (Codestream){0};
    free(parts.items);
    stream.max_tile_bytes = max_size(stream.max_tile_bytes, packed_bytes(cell->shape));
    return own_decoder_bytes(cell->shape) +
           openjpeg_heap_bytes(&stream, row_samples(cell->shape) * cell->shape.height, true, 1);
}
