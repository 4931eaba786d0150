// stb decodes a GIF's first frame. The frame is checked here first, because stb would leave blank
// whatever a damaged one lacks.
#include "codec/flaws.h"
#include "codec/joined.h"
#include "codec/stb/read.h"

enum {
    SCREEN_BYTES = 13,
    SCREEN_FLAGS = 10,
    SCREEN_BACKGROUND = 11,
    FRAME_BYTES = 10,
    CONTROL_FLAGS = 3,
    CONTROL_TRANSPARENT_INDEX = 6,
    MAX_CODE_BITS = 12,
    MAX_CODES = 1 << MAX_CODE_BITS,
};

// Returns the size of the colour table that these flags announce.
static size_t table_bytes(uint32_t flags) {
    return flags & 0x80 ? 6U << (flags & 7) : 0;
}

// Skips a series of sub-blocks. Each starts with its length, and an empty one ends the series.
// Returns false if the file ends first.
static bool skip_blocks(Bytes *rest) {
    while (rest->size && rest->data[0])
        *rest = bytes_from(*rest, 1U + rest->data[0]);
    bool is_ended = rest->size > 0;
    *rest = bytes_from(*rest, 1);
    return is_ended;
}

typedef struct {
    // This points into sub-blocks that skip_blocks has already checked.
    const uint8_t *next;
    size_t left_in_block;
    uint32_t bits, bit_count;
} LzwReader;

static bool take_code(LzwReader *codes, uint32_t width, uint32_t *code) {
    for (; codes->bit_count < width; codes->bit_count += 8, codes->left_in_block--) {
        if (codes->left_in_block == 0)
            codes->left_in_block = *codes->next++;
        if (codes->left_in_block == 0)
            return false;
        codes->bits |= (uint32_t)*codes->next++ << codes->bit_count;
    }
    *code = codes->bits & ((1U << width) - 1);
    codes->bits >>= width;
    codes->bit_count -= width;
    return true;
}

// Returns how many pixels an LZW stream holds. Only the strings' lengths are tracked, as each new
// string is one longer than the last one used.
static size_t count_pixels(const uint8_t *stream) {
    uint32_t root_bits = stream[0];
    if (root_bits >= MAX_CODE_BITS)
        return 0;
    LzwReader codes = {.next = stream + 1};
    uint32_t clear = 1U << root_bits, known = clear + 2, width = root_bits + 1, code = 0;
    uint16_t lengths[MAX_CODES], last_length = 0;
    size_t pixels = 0;
    while (take_code(&codes, width, &code) && code != clear + 1) {
        if (code == clear) {
            known = clear + 2, width = root_bits + 1, last_length = 0;
            continue;
        }
        if (last_length && known < MAX_CODES)
            lengths[known++] = last_length + 1;
        if (code >= known)
            break;
        last_length = code < clear ? 1 : lengths[code];
        pixels += last_length;
        width += known >> width && width < MAX_CODE_BITS;
    }
    return pixels;
}

// Sets `trailer` to what follows the file, if its end is found.
static bool check_blocks(Bytes file, size_t *frames, Bytes *trailer, Report *report) {
    Bytes rest = bytes_from(file, SCREEN_BYTES + table_bytes(big_endian_at(file, SCREEN_FLAGS, 1)));
    for (*frames = 0; rest.size;) {
        Bytes block = rest;
        if (HAS_AT(block, 0, ";")) {
            *trailer = bytes_from(block, 1);
            return *frames > 0 || fail_corrupt(report, "gif", "it has no frame");
        }
        bool is_frame = HAS_AT(block, 0, ",");
        if (!is_frame && !HAS_AT(block, 0, "!"))
            return fail_corrupt(report, "gif", "it has a block of an unknown kind");
        // After `lead` bytes comes one byte, which is a frame's code size or an extension's label,
        // and then the sub-blocks.
        size_t lead =
            is_frame ? FRAME_BYTES + table_bytes(big_endian_at(block, FRAME_BYTES - 1, 1)) : 1;
        rest = bytes_from(block, lead + 1);
        if (!skip_blocks(&rest))
            break;
        size_t pixels = (size_t)little_endian_at(block, 5, 2) * little_endian_at(block, 7, 2);
        if (is_frame && (*frames)++ == 0 && count_pixels(block.data + lead) < pixels)
            return fail_corrupt(report, "gif", "its first frame has too few pixels");
    }
    return fail_truncated(report, "gif");
}

static Bytes after_end(Bytes bytes) {
    Bytes trailer = {0};
    check_blocks(bytes, &(size_t){0}, &trailer, &(Report){0});
    return trailer;
}

static bool open_gif(Source *source, Report *report) {
    Bytes file = source->file;
    Shape shape = {little_endian_at(file, 6, 2), little_endian_at(file, 8, 2), 4, SAMPLE_U8};
    source->shape = shape;
    source->metadata.is_categorical = true;
    source->heap_bytes = 3 * stb_heap_bytes(source->shape);
    Bytes trailer = {0};
    return check_blocks(file, &source->page_count, &trailer, report) &&
           check_not_joined(trailer, report) &&
           check_stated_size(source, shape.width * shape.height / MAX_CODES, file.size, report);
}

// Returns the colour that the first frame's table has for transparent pixels, or the table's first
// colour if it has none. The result is empty if the table is too short. check_blocks has passed.
static Bytes hidden_colour(Bytes file) {
    size_t size = table_bytes(big_endian_at(file, SCREEN_FLAGS, 1)), index = 0;
    Bytes table = bytes_from(file, SCREEN_BYTES), rest = bytes_from(table, size);
    while (HAS_AT(rest, 0, "!")) {
        if (HAS_AT(rest, 1, "\xf9\4"))
            index = big_endian_at(rest, CONTROL_FLAGS, 1) & 1
                        ? big_endian_at(rest, CONTROL_TRANSPARENT_INDEX, 1)
                        : 0;
        rest = bytes_from(rest, 2);
        skip_blocks(&rest);
    }
    size_t own_size = table_bytes(big_endian_at(rest, FRAME_BYTES - 1, 1));
    if (own_size)
        table = bytes_from(rest, FRAME_BYTES), size = own_size;
    return 3 * index < size ? bytes_from(table, 3 * index) : (Bytes){0};
}

// stb leaves transparent pixels black, which would show once alpha is dropped.
static void restore_hidden_colour(Bytes file, const Image *image) {
    Bytes colour = hidden_colour(file);
    for (size_t y = 0; colour.size >= 3 && y < image->shape.height; y++) {
        uint8_t *pixel = image_row(image, y);
        for (size_t x = 0; x < image->shape.width; x++, pixel += 4)
            if (!pixel[3])
                memcpy(pixel, colour.data, 3);
    }
}

// Browsers leave transparent whatever the frame does not cover. stb does the same only if the
// background index is 0, and otherwise paints that colour with red and blue swapped.
static void decode_gif(Executor *exec, const Source *source, const Image *image) {
    Bytes file = source->file;
    uint8_t screen[SCREEN_BYTES];
    memcpy(screen, file.data, sizeof screen);
    screen[SCREEN_BACKGROUND] = 0;
    stb_decode(exec, (Bytes){screen, sizeof screen}, bytes_from(file, sizeof screen), "gif", image);
    if (exec_is_live(exec))
        restore_hidden_colour(file, image);
}

static bool has_signature(Bytes file) {
    return HAS_AT(file, 0, "GIF87a") || HAS_AT(file, 0, "GIF89a");
}

static const Codec gif_codec = {
    .name = "gif",
    .title = "GIF",
    .rank = 90,
    .has_signature = has_signature,
    .after_end = after_end,
    .open = open_gif,
    .decode = decode_gif,
};
REGISTER_CODEC(gif_codec);
