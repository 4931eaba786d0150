#include "codec/jpeg2000/codestream.h"

#include <stdio.h>

#include "base/mapping.h"
#include "codec/flaws.h"

enum {
    SIZE_SEGMENT_BYTES = 40, // Three bytes for each component follow these.
    NEEDS_EXTENSIONS = 0x8000,
    MAX_BITS = 16,
    MAX_TILES = 65535,
    MAX_TILE_PARTS = 1 << 20,
    MAX_PARTS_OF_A_TILE = 255,
    MAX_TILE_BYTES = INT32_MAX,
    MAX_SHARED_HEADER_BYTES = 64 << 10,
    MAX_LAYERS = 1024,
    // Code-blocks and precincts are both called pieces here. A decoder visits each in every layer.
    MAX_PIECES = 1 << 22,
    FREE_VISITS = 1 << 14,
    VISITS_PER_SAMPLE = 4,
    BYTES_PER_PIECE = 640,
};

// These are the largest values that any header has stated for a tile.
typedef struct {
    size_t layers, pieces;
} Effort;

bool fail_corrupt_codestream(Report *report, const char *cause) {
    return fail(report, "corrupt JPEG 2000 data: %.500s; copy or export the file again", cause);
}

static bool fail_cut_off(Report *report) {
    return fail(report, "truncated JPEG 2000 data: it ends early; copy or export the file again");
}

void name_failed_tile(Report *report, size_t left, size_t top) {
    if (!failed(report) || report->blames_system)
        return;
    char cause[REPORT_CAUSE_BYTES];
    memcpy(cause, report->cause, sizeof cause);
    snprintf(report->cause, sizeof report->cause, "the tile at %zu,%zu: %.900s", left, top, cause);
}

size_t codestream_step_across(const Codestream *stream, size_t component) {
    return stream->size_segment.data[SIZE_SEGMENT_BYTES + 3 * component + 1];
}

size_t codestream_step_down(const Codestream *stream, size_t component) {
    return stream->size_segment.data[SIZE_SEGMENT_BYTES + 3 * component + 2];
}

static bool is_subsampled(const Codestream *stream, size_t component) {
    return codestream_step_across(stream, component) * codestream_step_down(stream, component) > 1;
}

static bool read_components(Codestream *stream, Report *report) {
    const uint8_t *formats = stream->size_segment.data + SIZE_SEGMENT_BYTES;
    size_t count = stream->shape.channels;
    for (size_t i = 0; i < count; i++) {
        if (!codestream_step_across(stream, i) || !codestream_step_down(stream, i))
            return fail_corrupt_codestream(report, "a component has no samples");
        if (formats[3 * i] != formats[0])
            return fail_unsupported(report, "JPEG 2000 with components of different depths");
    }
    bool is_signed = formats[0] >> 7;
    stream->bits = (formats[0] & 127u) + 1;
    if (stream->bits > MAX_BITS)
        return fail_unsupported(report, "JPEG 2000 of more than 16 bits");
    if (is_subsampled(stream, 0))
        return fail_unsupported(report, "JPEG 2000 whose first component is subsampled");
    stream->shape.type = stream->bits > 8 ? is_signed ? SAMPLE_S16 : SAMPLE_U16
                         : is_signed      ? SAMPLE_S8
                                          : SAMPLE_U8;
    stream->has_subsampled_chroma = count == 3 && is_subsampled(stream, 1) && !is_signed;
    return true;
}

static bool read_size(Codestream *stream, Bytes segment, Report *report) {
    stream->size_segment = segment;
    int64_t fields[8];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = big_endian_at(segment, 6 + 4 * i, 4);
    Area image = stream->image = (Area){fields[2], fields[3], fields[0], fields[1]};
    Area tile = stream->first_tile =
        (Area){fields[6], fields[7], fields[6] + fields[4], fields[7] + fields[5]};
    size_t components = big_endian_at(segment, SIZE_SEGMENT_BYTES - 2, 2);
    if (!components || segment.size != SIZE_SEGMENT_BYTES + 3 * components ||
        tile.left > image.left || tile.top > image.top || area_is_empty(area_within(tile, image)) ||
        image.right > INT32_MAX || image.bottom > INT32_MAX)
        return fail_corrupt_codestream(report, "its size, or that of its tiles, is invalid");
    if (big_endian_at(segment, 4, 2) & NEEDS_EXTENSIONS)
        return fail_unsupported(report, "JPEG 2000 with the extensions of Part 2");
    if (components > MAX_BANDS)
        return fail(report,
                    "%zu JPEG 2000 components are more than the limit of %d; save it with fewer",
                    components, MAX_BANDS);
    stream->shape = (Shape){.width = (size_t)(image.right - image.left),
                            .height = (size_t)(image.bottom - image.top),
                            .channels = components};
    stream->tiles_across = divide_up((size_t)(image.right - tile.left), (size_t)fields[4]);
    stream->tiles_down = divide_up((size_t)(image.bottom - tile.top), (size_t)fields[5]);
    if (stream->tiles_across * stream->tiles_down > MAX_TILES)
        return fail(report,
                    "%zu JPEG 2000 tiles are more than the limit of %d; save it with larger ones",
                    stream->tiles_across * stream->tiles_down, MAX_TILES);
    return read_components(stream, report);
}

static Shape largest_tile(const Codestream *stream) {
    Area tile = stream->first_tile;
    return resized(stream->shape, min_size((size_t)(tile.right - tile.left), stream->shape.width),
                   min_size((size_t)(tile.bottom - tile.top), stream->shape.height));
}

static size_t count_cells(size_t width, size_t height, unsigned width_log, unsigned height_log) {
    return divide_up(width, (size_t)1 << width_log) * divide_up(height, (size_t)1 << height_log);
}

// It counts as if the tile lay at the origin, and all of its components had this style.
static size_t count_pieces(Shape tile, const CodingStyle *style) {
    size_t count = 0, width = tile.width, height = tile.height;
    for (unsigned resolution = style->levels + 1; resolution-- > 0;) {
        Partition cut = partition_of(style, resolution);
        count += count_cells(width, height, cut.precinct_width_log, cut.precinct_height_log);
        if (resolution) {
            width = divide_up(width, 2);
            height = divide_up(height, 2);
        }
        count += (resolution ? 3 : 1) *
                 count_cells(width, height, cut.block_width_log, cut.block_height_log);
    }
    return saturating_product(count, tile.channels);
}

static bool check_effort(const Codestream *stream, Effort effort, Report *report) {
    Shape tile = largest_tile(stream);
    if (effort.layers > MAX_LAYERS)
        return fail(report,
                    "%zu JPEG 2000 layers are more than the limit of %d; save it with fewer",
                    effort.layers, MAX_LAYERS);
    size_t samples = min_size(saturating_product(row_samples(tile), tile.height), SIZE_MAX / 8);
    size_t limit = min_size(MAX_PIECES, (FREE_VISITS + VISITS_PER_SAMPLE * samples) /
                                            max_size(effort.layers, 1));
    return effort.pieces <= limit ||
           fail(report,
                "%zu JPEG 2000 code-blocks and precincts in a tile are more than the limit of %zu "
                "for its size and layers; save it with larger ones, or with fewer layers",
                effort.pieces, limit);
}

static bool is_known(unsigned marker) {
    return marker == J2K_CAP || marker == J2K_COD || marker == J2K_COC || marker == J2K_CPF ||
           (marker >= J2K_QCD && marker <= J2K_PPT) || marker_is_informative(marker);
}

// Takes the segments that come before the marker `end`, and returns them. It checks them too.
static Bytes take_header(const Codestream *stream, Bytes *rest, unsigned end, Effort *effort,
                         Report *report) {
    const uint8_t *start = rest->data;
    bool is_shared = end == J2K_SOT && stream->tiles_across * stream->tiles_down > 1;
    size_t needed_bytes = 0;
    for (unsigned marker; !failed(report) && (marker = big_endian_at(*rest, 0, 2)) != end;) {
        MarkerSegment segment;
        CodingStyle style;
        if (rest->size >= J2K_MARKER_BYTES && !is_known(marker)) {
            fail_corrupt_codestream(report, "a header has an unknown marker");
        } else if (!take_marker_segment(rest, &segment)) {
            fail_cut_off(report);
        } else if (marker == J2K_PPM && is_shared) {
            fail_unsupported(report, "tiled JPEG 2000 whose packet headers are in its main header");
        } else if (is_shared && !marker_is_informative(marker) &&
                   (needed_bytes += segment.whole.size) > MAX_SHARED_HEADER_BYTES) {
            fail(report,
                 "the JPEG 2000 header that all tiles share is longer than the limit of %d KiB; "
                 "save it with one style for all components",
                 MAX_SHARED_HEADER_BYTES >> 10);
        } else if (marker == J2K_COD || marker == J2K_COC) {
            if (!read_coding_style(segment, stream->shape.channels, &style)) {
                fail_corrupt_codestream(report, "its coding style is invalid");
                break;
            }
            effort->pieces = max_size(effort->pieces, count_pieces(largest_tile(stream), &style));
            if (marker == J2K_COD)
                effort->layers = max_size(effort->layers, big_endian_at(segment.payload, 2, 2));
            check_effort(stream, *effort, report);
        }
    }
    return (Bytes){start, (size_t)(rest->data - start)};
}

// A last tile-part that states no length reaches to the end marker, which only padding may follow.
static size_t bytes_before_end(Bytes rest) {
    size_t size = rest.size;
    while (size && !rest.data[size - 1])
        size--;
    bool has_end = size >= J2K_MARKER_BYTES && HAS_AT(rest, size - J2K_MARKER_BYTES, "\xff\xd9");
    return has_end ? size - J2K_MARKER_BYTES : SIZE_MAX;
}

static bool take_tile_part(const Codestream *stream, Bytes *rest, Effort *effort, TilePart *part,
                           Report *report) {
    size_t size = big_endian_at(*rest, 6, 4);
    size = size ? size : bytes_before_end(*rest);
    *part =
        (TilePart){.tile = big_endian_at(*rest, 4, 2), .stated_count = big_endian_at(*rest, 11, 1)};
    if (size > rest->size)
        return fail_cut_off(report);
    if (!HAS_AT(*rest, 2, "\0\x0a") || size < J2K_SOT_BYTES ||
        part->tile >= stream->tiles_across * stream->tiles_down)
        return fail_corrupt_codestream(report, "a tile-part has a wrong number or length");
    Bytes content = {rest->data + J2K_SOT_BYTES, size - J2K_SOT_BYTES};
    *rest = bytes_from(*rest, size);
    part->header = content.size ? take_header(stream, &content, J2K_SOD, effort, report) : content;
    part->packets = bytes_from(content, J2K_MARKER_BYTES);
    return !failed(report);
}

static int compare_parts(const void *a, const void *b) {
    const TilePart *left = a, *right = b;
    if (left->tile != right->tile)
        return left->tile < right->tile ? -1 : 1;
    return (left->header.data > right->header.data) - (left->header.data < right->header.data);
}

// Without the end marker, only the counts that the tile-parts state show that none is missing.
static bool check_tiles(Codestream *stream, bool has_end, Report *report) {
    for (size_t tile = 0; tile < stream->tiles_across * stream->tiles_down; tile++) {
        size_t count, stated = 0, bytes = 0;
        const TilePart *parts = codestream_tile_parts(stream, tile, &count);
        for (size_t i = 0; i < count; i++) {
            stated = max_size(stated, parts[i].stated_count);
            bytes += parts[i].header.size + parts[i].packets.size;
        }
        if (!count || count < stated || (!has_end && !stated))
            return has_end ? fail_corrupt_codestream(report, "a tile, or a part of one, is missing")
                           : fail_cut_off(report);
        if (count > MAX_PARTS_OF_A_TILE)
            return fail_corrupt_codestream(report, "a tile has too many parts");
        if (bytes > MAX_TILE_BYTES)
            return fail(report, "a JPEG 2000 tile takes more than the limit of 2 GiB; save it "
                                "with smaller ones");
        stream->max_tile_bytes = max_size(stream->max_tile_bytes, bytes);
    }
    return true;
}

bool codestream_open(Codestream *stream, Bytes bytes, TileParts *parts, Report *report) {
    *stream = (Codestream){0};
    parts->count = 0;
    Bytes rest = bytes_from(bytes, J2K_MARKER_BYTES);
    MarkerSegment size;
    if (!starts_codestream(bytes))
        return fail_corrupt_codestream(report, "it does not start as a codestream does");
    if (!take_marker_segment(&rest, &size))
        return fail_cut_off(report);
    if (!read_size(stream, size.whole, report))
        return false;
    Effort effort = {0};
    stream->main_header = take_header(stream, &rest, J2K_SOT, &effort, report);
    for (MappedWalk walk = {0}; !failed(report) && big_endian_at(rest, 0, 2) == J2K_SOT;) {
        mapped_walk_to(&walk, rest.data);
        TilePart part;
        if (parts->count == MAX_TILE_PARTS)
            fail(report,
                 "it has more than the limit of %d JPEG 2000 tile-parts; save it with fewer",
                 MAX_TILE_PARTS);
        else if (take_tile_part(stream, &rest, &effort, &part, report))
            (void)ARRAY_APPEND(*parts, part, report);
    }
    if (failed(report))
        return false;
    bool has_end = big_endian_at(rest, 0, 2) == J2K_EOC;
    if (!has_end && rest.size >= J2K_MARKER_BYTES)
        return fail_corrupt_codestream(report, "a tile-part does not end where it says");
    if (parts->count > 1)
        qsort(parts->items, parts->count, sizeof *parts->items, compare_parts);
    stream->parts = parts->items;
    stream->part_count = parts->count;
    stream->trailer = bytes_from(rest, has_end ? J2K_MARKER_BYTES : 0);
    stream->structure_bytes = effort.pieces * (BYTES_PER_PIECE + 16 * effort.layers);
    return check_tiles(stream, has_end, report);
}

Area codestream_tile_area(const Codestream *stream, size_t tile) {
    Area first = stream->first_tile;
    int64_t x = (int64_t)(tile % stream->tiles_across) * (first.right - first.left),
            y = (int64_t)(tile / stream->tiles_across) * (first.bottom - first.top);
    return area_within((Area){first.left + x, first.top + y, first.right + x, first.bottom + y},
                       stream->image);
}

const TilePart *codestream_tile_parts(const Codestream *stream, size_t tile, size_t *count) {
    size_t first = 0;
    for (size_t end = stream->part_count; first < end;) {
        size_t middle = (first + end) / 2;
        if (stream->parts[middle].tile < tile)
            first = middle + 1;
        else
            end = middle;
    }
    for (*count = 0;
         first + *count < stream->part_count && stream->parts[first + *count].tile == tile;)
        ++*count;
    return stream->parts + first;
}
