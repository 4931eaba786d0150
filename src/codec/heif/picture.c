#include "codec/heif/picture.h"

#include <math.h>

#include "codec/colour_space.h"
#include "codec/flaws.h"
#include "codec/heif/range.h"
#include "codec/icc.h"

enum {
    MAX_SIDE = 32767,  // This is libheif's limit.
    MAX_PADDING = 128, // A picture is coded in whole blocks of up to this side.
    MAX_DERIVATIONS = 8,
    // For each pixel of a picture or tile, a decoder takes about this many samples. They are its
    // own frames, libheif's copy of one, and that copy as RGB.
    DECODER_SAMPLES = 11,
    DECODER_STATE_BYTES = 4 << 20,
    // libheif holds the coded bytes twice, and the decoder twice more.
    FILE_COPIES = 4,
};

// The picture is transposed first, and then flipped.
typedef struct {
    bool transposes, flips_across, flips_down;
} Turn;

typedef struct {
    Size full, cropped; // Neither is turned.
    Turn turn;
    bool is_turned, crops_after_turning;
} Geometry;

static Orientation orientation_of(Turn turn) {
    static const Orientation table[2][2][2] = {
        {{ORIENT_KEEP, ORIENT_FLIP_V}, {ORIENT_FLIP_H, ORIENT_ROT180}},
        {{ORIENT_TRANSPOSE, ORIENT_ROT270}, {ORIENT_ROT90, ORIENT_TRANSVERSE}}};
    return table[turn.transposes][turn.flips_across][turn.flips_down];
}

static Turn undone(Turn turn) {
    return turn.transposes ? (Turn){.transposes = true,
                                    .flips_across = turn.flips_down,
                                    .flips_down = turn.flips_across}
                           : turn;
}

static Turn turned_anticlockwise(Turn turn) {
    return (Turn){.transposes = !turn.transposes,
                  .flips_across = turn.flips_down,
                  .flips_down = !turn.flips_across};
}

static Size swapped_if(bool swaps, Size size) {
    return swaps ? (Size){.width = size.height, .height = size.width} : size;
}

static size_t rounded_fraction(Bytes clap, size_t offset) {
    double divisor = fmax(big_endian_at(clap, offset + 4, 4), 1);
    return (size_t)(big_endian_at(clap, offset, 4) / divisor + 0.5);
}

static Geometry geometry_of(const HeifItems *items, const HeifItem *item) {
    Bytes ispe = bytes_from(heif_property(items, item, "ispe", ""), FULL_BOX_BYTES);
    Size full = {.width = big_endian_at(ispe, 0, 4), .height = big_endian_at(ispe, 4, 4)};
    Geometry geometry = {.full = full, .cropped = full};
    Turn *turn = &geometry.turn;
    Box box;
    for (Bytes rest = item->associations; heif_take_property(items, item, &rest, &box);) {
        uint32_t value = big_endian_at(box.payload, 0, 1);
        if (BOX_IS(box, "irot")) {
            for (uint32_t quarters = value % 4; quarters; quarters--)
                *turn = turned_anticlockwise(*turn);
        } else if (BOX_IS(box, "imir")) {
            *(value & 1 ? &turn->flips_across : &turn->flips_down) ^= true;
        } else if (BOX_IS(box, "clap")) {
            Size size = swapped_if(turn->transposes, (Size){rounded_fraction(box.payload, 0),
                                                            rounded_fraction(box.payload, 8)});
            geometry.cropped = (Size){.width = min_size(size.width, geometry.cropped.width),
                                      .height = min_size(size.height, geometry.cropped.height)};
            geometry.crops_after_turning |= geometry.is_turned;
        }
        geometry.is_turned = orientation_of(*turn) != ORIENT_KEEP;
    }
    return geometry;
}

// The other properties move up, and the number 0, which means no property, fills the list.
static void hide_turns(Source *source, const HeifItems *items, const HeifItem *item,
                       Report *report) {
    HeifPicture *picture = PARSED(source, HeifPicture);
    Bytes list = item->associations;
    uint8_t *kept = list.size ? source_alloc(source, list.size, 1, report) : NULL;
    if (!kept)
        return;
    picture->edits[picture->edit_count++] =
        (FileEdit){.offset = (size_t)(list.data - source->file.data),
                   .removed = list.size,
                   .added = {kept, list.size}};
    for (Box box; heif_take_property(items, item, &list, &box);)
        if (!BOX_IS(box, "irot") && !BOX_IS(box, "imir"))
            kept = mempcpy(kept, list.data - item->association_bytes, item->association_bytes);
}

// libheif turns slowly, and cannot mirror more than 8 bits. So the picture is turned like any
// other, unless a crop depends on its being turned already. libheif's own option for that would
// leave out the crop too, and in version 1.15 it still turns the alpha.
static Size settle_orientation(Source *source, const HeifItems *items, const HeifItem *item,
                               Geometry geometry, Report *report) {
    bool is_ignored = source->options.ignore_orientation;
    if (!geometry.is_turned)
        return geometry.cropped;
    if (!geometry.crops_after_turning &&
        !(item->alpha && geometry_of(items, item->alpha).crops_after_turning)) {
        hide_turns(source, items, item, report);
        if (item->alpha)
            hide_turns(source, items, item->alpha, report);
        source->orientation = is_ignored ? ORIENT_KEEP : orientation_of(geometry.turn);
        return geometry.cropped;
    }
    source->orientation = is_ignored ? orientation_of(undone(geometry.turn)) : ORIENT_KEEP;
    return swapped_if(geometry.turn.transposes, geometry.cropped);
}

// Reads the depth and the channels from the configuration of a coded item's decoder.
static bool read_coding(Source *source, const HeifItems *items, const HeifItem *coded,
                        Report *report) {
    enum {
        AV1_FLAGS = 2,
        AV1_IS_DEEP = 0x40,
        AV1_HAS_12_BITS = 0x20,
        AV1_IS_GREY = 0x10,
        HEVC_CHROMA = 16,
        HEVC_EXTRA_BITS = 17,
    };
    static const char *const names[2][3] = {{"HEVC", "10-bit HEVC", "12-bit HEVC"},
                                            {"AV1", "10-bit AV1", "12-bit AV1"}};
    bool is_av1 = PARSED(source, HeifPicture)->is_av1 = HAS_AT(coded->type, 0, "av01");
    if (!is_av1 && !HAS_AT(coded->type, 0, "hvc1"))
        return fail_unsupported(report, "HEIF that is coded in neither HEVC nor AV1");
    Bytes configuration = heif_property(items, coded, is_av1 ? "av1C" : "hvcC", "");
    if (configuration.size <= (is_av1 ? AV1_FLAGS : HEVC_EXTRA_BITS))
        return fail_corrupt(report, source->codec->name, "it does not say how it is coded");
    uint8_t flags = configuration.data[is_av1 ? AV1_FLAGS : HEVC_CHROMA];
    unsigned extra_bits = !is_av1                   ? configuration.data[HEVC_EXTRA_BITS] & 7
                          : !(flags & AV1_IS_DEEP)  ? 0
                          : flags & AV1_HAS_12_BITS ? 4
                                                    : 2;
    bool is_grey = is_av1 ? flags & AV1_IS_GREY : flags % 4 == 0;
    source->shape.channels = is_grey ? 1 : 3;
    source->shape.type = extra_bits ? SAMPLE_U16 : SAMPLE_U8;
    source->compression = names[is_av1][extra_bits == 2 ? 1 : extra_bits == 4 ? 2 : 0];
    return true;
}

// A grid that says nothing of its colours has those of its tiles.
static Bytes colour_property(const HeifItems *items, const HeifItem *item, const HeifItem *coded,
                             const char *kind) {
    Bytes own = heif_property(items, item, "colr", kind);
    return bytes_from(own.size ? own : heif_property(items, coded, "colr", kind), 4);
}

static bool read_colours(Source *source, const HeifItems *items, const HeifItem *item,
                         const HeifItem *coded, Report *report) {
    Bytes icc = colour_property(items, item, coded, "prof");
    Bytes nclx = colour_property(items, item, coded, "nclx");
    source->metadata.profile = profile_from_icc(
        icc.size ? icc : colour_property(items, item, coded, "rICC"), source->shape);
    return !nclx.size || colour_adopt_code_points(source, (uint8_t)big_endian_at(nclx, 0, 2),
                                                  (uint8_t)big_endian_at(nclx, 2, 2), report);
}

// A picture's own statement counts for more than its coder's, but alpha makes none.
static void read_ranges(Source *source, const HeifItems *items, const HeifItem *item,
                        const HeifItem *coded, const HeifItem *alpha) {
    enum {
        NCLX_FLAGS = 6,
        IS_FULL_RANGE = 0x80,
    };
    HeifPicture *picture = PARSED(source, HeifPicture);
    Bytes nclx = colour_property(items, item, coded, "nclx");
    picture->has_limited_grey =
        colour_channels(source->shape) == 1 &&
        (nclx.size > NCLX_FLAGS ? !(nclx.data[NCLX_FLAGS] & IS_FULL_RANGE)
                                : av1_has_limited_range(items, coded, picture->file));
    for (size_t depth = 0; alpha && alpha->first_input && depth < MAX_DERIVATIONS; depth++)
        alpha = alpha->first_input;
    picture->has_limited_alpha = alpha && av1_has_limited_range(items, alpha, picture->file);
}

static void count_memory(Source *source, Size full, Size coded, size_t canvases) {
    const HeifPicture *picture = PARSED(source, const HeifPicture);
    size_t bytes = sample_bytes(source->shape.type), has_alpha = has_extra_channel(source->shape);
    size_t decoder = coded.width * coded.height * bytes * (DECODER_SAMPLES + 3 * has_alpha) +
                     DECODER_STATE_BYTES;
    source->heap_bytes = decoder + FILE_COPIES * picture->file.size +
                         full.width * full.height * bytes * canvases * (has_alpha ? 6 : 3);
    source->helper_bytes = picture->tile_count > 1 ? decoder : DECODER_STATE_BYTES / 4;
    source->max_helpers = picture->tile_count > 1 ? picture->tile_count - 1
                          : picture->is_av1       ? SIZE_MAX
                                                  : 0;
}

static bool check_full_size(Source *source, Size size, Report *report) {
    source->shape = resized(source->shape, size.width, size.height);
    return check_stated_size(source, 0, 0, report) &&
           (max_size(size.width, size.height) <= MAX_SIDE ||
            fail(report, "%zux%zu is more than libheif reads, which is %d pixels a side",
                 size.width, size.height, MAX_SIDE));
}

bool heif_describe(Source *source, const HeifItems *items, const HeifItem *item, Report *report) {
    HeifPicture *picture = PARSED(source, HeifPicture);
    Geometry geometry = geometry_of(items, item);
    const HeifItem *coded = item, *alpha = NULL;
    Size largest = {0};
    size_t canvases = 0; // libheif makes so many whole pictures besides the decoder's.
    picture->id = item->id;
    picture->is_primary = item == items->primary;
    picture->tile_count = 1;
    for (size_t depth = 0;; depth++, coded = coded->first_input) {
        Geometry own = geometry_of(items, coded);
        if (!check_full_size(source, own.full, report))
            return false;
        largest = (Size){.width = max_size(largest.width, own.full.width),
                         .height = max_size(largest.height, own.full.height)};
        canvases += own.cropped.width * own.cropped.height < own.full.width * own.full.height;
        if (!alpha && (alpha = coded->alpha))
            picture->is_premultiplied = coded->is_premultiplied;
        if (!coded->first_input)
            break;
        if (depth == MAX_DERIVATIONS)
            return fail_corrupt(report, source->codec->name, "its picture is derived from itself");
        if (HAS_AT(coded->type, 0, "grid"))
            picture->tile_count = coded->input_count;
        canvases++;
    }
    if ((alpha && !check_full_size(source, geometry_of(items, alpha).full, report)) ||
        !read_coding(source, items, coded, report))
        return false;
    Size size = settle_orientation(source, items, item, geometry, report);
    source->shape = resized(source->shape, size.width, size.height);
    source->shape.channels += alpha != NULL;
    read_ranges(source, items, item, coded, alpha);
    picture->max_side = max_size(largest.width, largest.height) + MAX_PADDING;
    count_memory(source, largest, geometry_of(items, coded).full,
                 canvases + (geometry.is_turned && !picture->edit_count));
    return read_colours(source, items, item, coded, report) &&
           check_stated_size(source, 0, 0, report);
}
