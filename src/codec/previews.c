#include "codec/previews.h"

#include "codec/cursor.h"

enum {
    // Lines of encoded data are at least this long, and ordinary words are shorter.
    MIN_ENCODED_LINE = 32,
    MIN_ENCODED_LENGTH = 160,
    ESCAPE = 0x1b, // switches between the character sets of ISO 2022
};

// A backslash counts as a digit, because JSON uses one to escape the slashes and line breaks in
// base64.
static bool is_base64_digit(uint8_t byte) {
    return (uint8_t)((byte | 0x20) - 'a') < 26 || (uint8_t)(byte - '0') < 10 ||
           (byte && strchr("+/-_\\", byte));
}

// Returns whether `text` has a long stretch of base64 or hexadecimal digits. JSON's Unicode
// escapes, such as \u732b, count as ordinary text.
static bool has_encoded_stretch(Bytes text) {
    for (size_t i = 0, line = 0, stretch = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (is_base64_digit(byte) && !HAS_AT(text, i, "\\u")) {
            // A line of dashes or underscores encodes nothing, so repeats of those are not counted.
            stretch += i == 0 || byte != text.data[i - 1] || (byte != '-' && byte != '_');
            line++;
        } else {
            if (!is_space(byte) || (line && line < MIN_ENCODED_LINE))
                stretch = 0;
            line = 0;
        }
        if (stretch >= MIN_ENCODED_LENGTH)
            return true;
    }
    return false;
}

bool has_encoded_picture(Bytes value) {
    return memmem(value.data, value.size, "\xff\xd8\xff", 3) ||
           memmem(value.data, value.size, "\x89PNG", 4) || has_encoded_stretch(value);
}

bool is_free_of_pixels(Bytes value) {
    if (value.size <= MAX_SHORT_VALUE_BYTES)
        return true;
    for (size_t i = 0; i < value.size; i++) {
        uint8_t byte = value.data[i];
        if (byte && byte < ' ' && byte != ESCAPE && !is_space(byte))
            return false;
    }
    return !has_encoded_picture(value);
}
