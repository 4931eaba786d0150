#include "codec/jpeg2000/parameters.h"

#include <math.h>

enum {
    MAX_SIDE = 1 << 14,
    MAX_LEVELS = 10,
    MAX_SUBSAMPLING = 4,
    MAX_BLOCK_SIDE_LOG = 6,
    WAVELET_REVERSIBLE = 1,
    MAY_MARK_PACKETS = 2,
    MARKS_HEADER_ENDS = 4,
    // The first byte of a quantisation has the guard bits above these bits, and one of these kinds.
    KIND_BITS = 5,
    STEPS_NONE = 0,
    STEPS_DERIVED = 1,
    STEPS_LISTED = 2,
};

static unsigned kind_of_steps(Bytes quantisation) {
    return big_endian_at(quantisation, 0, 1) % (1 << KIND_BITS);
}

// Returns for how many subbands a quantisation holds, which is 0 if it is damaged.
static size_t subbands_with_steps(Bytes quantisation) {
    size_t bytes = bytes_from(quantisation, 1).size, most = 3 * J2K_MAX_LEVELS + 1;
    switch (kind_of_steps(quantisation)) {
    case STEPS_NONE:
        return bytes <= most ? bytes : 0;
    case STEPS_DERIVED:
        return bytes == 2 ? most : 0;
    case STEPS_LISTED:
        return bytes % 2 == 0 && bytes / 2 <= most ? bytes / 2 : 0;
    default:
        return 0;
    }
}

// OpenJPEG leaves the subband's gain out of the step, and has the wavelet make up for that.
Quantiser quantiser_of(const ComponentCoding *component, unsigned number, unsigned bits) {
    Bytes stated = component->quantisation;
    unsigned kind = kind_of_steps(stated);
    unsigned step = kind == STEPS_NONE
                        ? big_endian_at(stated, 1 + number, 1) >> 3 << 11
                        : big_endian_at(stated, kind == STEPS_LISTED ? 1 + 2 * number : 1, 2);
    int exponent = (int)(step >> 11),
        lowered = kind == STEPS_DERIVED && number ? ((int)number - 1) / 3 : 0;
    exponent = exponent > lowered ? exponent - lowered : 0;
    return (Quantiser){.planes = (stated.data[0] >> KIND_BITS) + exponent - 1,
                       .half_step = ldexpf((float)(2048 + step % 2048), (int)bits - exponent - 12)};
}

static bool read_shared_style(Bytes payload, CodingParameters *coding) {
    unsigned flags = payload.data[0];
    coding->progression = payload.data[1];
    coding->layers = big_endian_at(payload, 2, 2);
    coding->has_colour_transform = payload.data[4];
    coding->may_mark_packets = flags & MAY_MARK_PACKETS;
    coding->marks_header_ends = flags & MARKS_HEADER_ENDS;
    return flags < 2 * MARKS_HEADER_ENDS && coding->progression <= ORDER_CPRL && coding->layers &&
           payload.data[4] <= 1;
}

// A segment for all components has to come first and only once, and then at most one for each.
static bool read_main_header(const Codestream *stream, CodingParameters *coding) {
    size_t count = stream->shape.channels;
    unsigned all = 1u << count, seen_styles = 0, seen_steps = 0;
    Bytes rest = stream->main_header;
    for (MarkerSegment segment; take_marker_segment(&rest, &segment);) {
        if (marker_is_informative(segment.marker))
            continue;
        bool is_style = segment.marker == J2K_COD || segment.marker == J2K_COC,
             is_for_one = segment.marker == J2K_COC || segment.marker == J2K_QCC;
        size_t first = is_for_one ? big_endian_at(segment.payload, 0, 1) : 0;
        unsigned *seen = is_style ? &seen_styles : &seen_steps;
        if ((!is_style && !is_for_one && segment.marker != J2K_QCD) || first >= count ||
            (is_for_one ? !(*seen & all) || *seen >> first & 1 : *seen))
            return false;
        *seen |= is_for_one ? 1u << first : all;
        CodingStyle style;
        Bytes steps = bytes_from(segment.payload, is_for_one);
        if (is_style ? !read_coding_style(segment, count, &style) : !subbands_with_steps(steps))
            return false;
        // OpenJPEG refuses some options even in a segment that a later one overrides.
        if (is_style &&
            (style.block_options || (!is_for_one && !read_shared_style(segment.payload, coding))))
            return false;
        for (size_t i = first; i < (is_for_one ? first + 1 : count); i++)
            if (is_style)
                coding->components[i].style = style;
            else
                coding->components[i].quantisation = steps;
    }
    return seen_styles && seen_steps;
}

static bool has_plain_tile(const Codestream *stream) {
    for (size_t i = 0; i < stream->part_count; i++) {
        Bytes rest = stream->parts[i].header;
        for (MarkerSegment segment; take_marker_segment(&rest, &segment);)
            if (!marker_is_informative(segment.marker))
                return false;
    }
    return stream->tiles_across * stream->tiles_down == 1 && !stream->image.left &&
           !stream->image.top && max_size(stream->shape.width, stream->shape.height) <= MAX_SIDE &&
           stream->shape.channels <= MAX_CHANNELS;
}

static bool read_subsampling(size_t step, unsigned *log) {
    *log = (unsigned)__builtin_ctzl(step);
    return step <= MAX_SUBSAMPLING && step == 1u << *log;
}

bool read_coding_parameters(const Codestream *stream, CodingParameters *coding) {
    *coding = (CodingParameters){0};
    if (!has_plain_tile(stream) || !read_main_header(stream, coding))
        return false;
    CodingStyle first = coding->components->style;
    coding->levels = first.levels;
    coding->is_reversible = first.wavelet == WAVELET_REVERSIBLE;
    for (size_t i = 0; i < stream->shape.channels; i++) {
        ComponentCoding *it = &coding->components[i];
        if (!read_subsampling(codestream_step_across(stream, i), &it->across_log) ||
            !read_subsampling(codestream_step_down(stream, i), &it->down_log) ||
            (coding->has_colour_transform && i < 3 && it->across_log + it->down_log) ||
            it->style.levels != first.levels || it->style.wavelet != first.wavelet ||
            max_size(it->style.block_width_log, it->style.block_height_log) > MAX_BLOCK_SIDE_LOG ||
            subbands_with_steps(it->quantisation) < 3 * first.levels + 1)
            return false;
    }
    return first.levels <= MAX_LEVELS &&
           (!coding->has_colour_transform || stream->shape.channels >= 3);
}
