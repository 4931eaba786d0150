// The fields have the order and the sizes of section 5.5 of the AV1 specification.
#include "codec/heif/range.h"

enum {
    CONFIGURATION_BYTES = 4, // In an av1C box, OBUs may follow these.
    OBU_SEQUENCE_HEADER = 1,
    OBU_HAS_EXTENSION = 4,
    OBU_HAS_SIZE = 2,
    MAX_SIZE_BYTES = 8,
    MAX_LEVEL_WITHOUT_TIER = 7,
    PROFILE_PROFESSIONAL = 2,
    PROFILE_HIGH = 1,
    // These are BT.709's primaries, sRGB's transfer and the identity matrix, a byte each.
    CODE_POINTS_OF_RGB = 0x010d00,
};

typedef struct {
    Bytes bytes;
    size_t taken;
} Bits;

// Bits past the end read as 0. Only the last 32 are returned.
static uint32_t take_bits(Bits *bits, size_t count) {
    uint32_t value = 0;
    for (; count; count--, bits->taken++)
        value = value << 1 |
                (big_endian_at(bits->bytes, bits->taken / 8, 1) >> (7 - bits->taken % 8) & 1);
    return value;
}

static Bytes find_sequence_header(Bytes rest) {
    while (rest.size) {
        uint32_t header = take_integer(&rest, 1);
        rest = bytes_from(rest, header & OBU_HAS_EXTENSION ? 1 : 0);
        uint64_t size = header & OBU_HAS_SIZE ? 0 : rest.size;
        for (uint32_t i = 0, byte = 0x80;
             header & OBU_HAS_SIZE && byte & 0x80 && i < MAX_SIZE_BYTES; i++) {
            byte = take_integer(&rest, 1);
            size |= (uint64_t)(byte & 0x7f) << 7 * i;
        }
        if ((header >> 3 & 15) == OBU_SEQUENCE_HEADER)
            return (Bytes){rest.data, min_size(size, rest.size)};
        rest = bytes_from(rest, size);
    }
    return (Bytes){0};
}

// Returns the size of a delay in the decoder's model, or 0 if there is no model.
static size_t skip_timing(Bits *bits) {
    take_bits(bits, 64);
    if (take_bits(bits, 1)) {
        size_t zeros = 0;
        while (zeros < 32 && !take_bits(bits, 1))
            zeros++;
        take_bits(bits, zeros);
    }
    if (!take_bits(bits, 1))
        return 0;
    size_t delay_bits = take_bits(bits, 5) + 1;
    take_bits(bits, 32 + 5 + 5);
    return delay_bits;
}

static void skip_operating_points(Bits *bits) {
    size_t delay_bits = take_bits(bits, 1) ? skip_timing(bits) : 0;
    bool has_display_delays = take_bits(bits, 1);
    for (uint32_t left = take_bits(bits, 5) + 1; left; left--) {
        take_bits(bits, 12);
        if (take_bits(bits, 5) > MAX_LEVEL_WITHOUT_TIER)
            take_bits(bits, 1);
        if (delay_bits && take_bits(bits, 1))
            take_bits(bits, 2 * delay_bits + 1);
        if (has_display_delays && take_bits(bits, 1))
            take_bits(bits, 4);
    }
}

static void skip_tools_of_video(Bits *bits) {
    take_bits(bits, 4);
    bool has_order_hints = take_bits(bits, 1);
    take_bits(bits, has_order_hints ? 2 : 0);
    bool chooses_screen_tools = take_bits(bits, 1);
    if ((chooses_screen_tools || take_bits(bits, 1)) && !take_bits(bits, 1))
        take_bits(bits, 1);
    take_bits(bits, has_order_hints ? 3 : 0);
}

static bool states_limited_range(Bits *bits) {
    uint32_t profile = take_bits(bits, 3);
    bool is_reduced = take_bits(bits, 2) & 1;
    if (is_reduced)
        take_bits(bits, 5);
    else
        skip_operating_points(bits);
    size_t width_bits = take_bits(bits, 4) + 1, height_bits = take_bits(bits, 4) + 1;
    take_bits(bits, width_bits + height_bits);
    if (!is_reduced && take_bits(bits, 1))
        take_bits(bits, 7);
    take_bits(bits, 3);
    if (!is_reduced)
        skip_tools_of_video(bits);
    take_bits(bits, 3);
    if (take_bits(bits, 1) && profile == PROFILE_PROFESSIONAL)
        take_bits(bits, 1);
    bool is_grey = profile != PROFILE_HIGH && take_bits(bits, 1);
    uint32_t code_points = take_bits(bits, 1) ? take_bits(bits, 24) : 0;
    return (is_grey || code_points != CODE_POINTS_OF_RGB) && !take_bits(bits, 1) &&
           bits->taken <= 8 * bits->bytes.size;
}

bool av1_has_limited_range(const HeifItems *items, const HeifItem *coded, Bytes file) {
    if (!HAS_AT(coded->type, 0, "av01"))
        return false;
    Bytes header = find_sequence_header(
        bytes_from(heif_property(items, coded, "av1C", ""), CONFIGURATION_BYTES));
    if (!header.size)
        header = find_sequence_header(heif_first_extent(items, coded, file));
    return states_limited_range(&(Bits){.bytes = header});
}
