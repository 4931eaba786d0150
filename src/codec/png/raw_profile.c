#include "codec/png/raw_profile.h"

#include <stdio.h>

#include "codec/cursor.h"

enum {
    BYTES_PER_LINE = 36,
};

static const char digits[16] = "0123456789abcdef";

static void skip_while(Bytes *text, bool is_blank) {
    while (text->size && is_space(text->data[0]) == is_blank)
        *text = bytes_from(*text, 1);
}

void raw_profile_decode(Bytes text, ByteArray *profile, Report *report) {
    size_t size = 0;
    skip_while(&text, true);
    skip_while(&text, false);
    skip_while(&text, true);
    take_number(&text, &size);
    for (size_t i = 0, count = 0, byte = 0; i < text.size && count / 2 < size; i++) {
        const char *digit = memchr(digits, text.data[i] | 0x20, sizeof digits);
        if (!digit)
            continue;
        byte = byte << 4 | (size_t)(digit - digits);
        if (++count % 2 == 0)
            append_big_endian(profile, byte, 1, report);
    }
}

void raw_profile_encode(const char *name, Bytes profile, ByteArray *text, Report *report) {
    char size[32];
    snprintf(size, sizeof size, "\n%8zu", profile.size);
    append_text(text, "\n", report);
    append_text(text, name, report);
    append_text(text, size, report);
    for (size_t i = 0; i < profile.size; i++) {
        char pair[] = {'\n', digits[profile.data[i] >> 4], digits[profile.data[i] & 15], '\0'};
        append_text(text, i % BYTES_PER_LINE ? pair + 1 : pair, report);
    }
    append_text(text, "\n", report);
}
