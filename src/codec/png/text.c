#include "codec/png/text.h"

#include <libdeflate.h>
#include <stdlib.h>

#include "codec/cursor.h"

enum {
    MAX_KEYWORD_BYTES = 79,
    MAX_DEFLATE_RATIO = 1032,
};

// Skips a keyword or a language tag, which ends with a NUL. Returns false if it is too long or has
// no end.
static bool skip_name(Bytes *rest) {
    size_t length = strnlen((const char *)rest->data, rest->size);
    bool is_ended = length < rest->size;
    *rest = bytes_from(*rest, length + 1);
    // A translated keyword is in UTF-8, which takes up to four bytes for a character.
    return is_ended && length <= (size_t)4 * MAX_KEYWORD_BYTES;
}

static bool inflate_text(Bytes packed, size_t *room, PngText *text, Report *report) {
    size_t most = min_size(*room, packed.size * MAX_DEFLATE_RATIO), size = 0;
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    text->inflated = malloc(most + 1);
    bool is_inflated =
        decompressor && text->inflated
            ? libdeflate_zlib_decompress(decompressor, packed.data, packed.size, text->inflated,
                                         most, &size) == LIBDEFLATE_SUCCESS
            : fail_out_of_memory(report);
    libdeflate_free_decompressor(decompressor);
    text->text = (Bytes){text->inflated, size};
    *room -= is_inflated ? size : 0;
    return is_inflated;
}

bool png_read_text(const PngChunk *chunk, size_t *room, PngText *text, Report *report) {
    Bytes rest = chunk->payload;
    *text = (PngText){.keyword = (const char *)rest.data};
    if (!skip_name(&rest))
        return false;
    bool is_packed = png_chunk_is(chunk, "zTXt");
    if (is_packed) {
        // This skips the compression method, of which there is only one.
        rest = bytes_from(rest, 1);
    } else if (png_chunk_is(chunk, "iTXt")) {
        is_packed = big_endian_at(rest, 0, 1);
        rest = bytes_from(rest, 2);
        // This skips the language tag and the translated keyword.
        for (size_t i = 0; i < 2; i++)
            if (!skip_name(&rest))
                return false;
    }
    text->text = rest;
    return !is_packed || inflate_text(rest, room, text, report);
}
