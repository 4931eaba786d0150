#include "base/text.h"

#include <string.h>
#include <wchar.h>
#include <wctype.h>

void put_escaped(const char *text, bool keeps_controls, FILE *out) {
    for (size_t left = strlen(text); left > 0;) {
        wchar_t character = 0;
        size_t length = mbrtowc(&character, text, left, &(mbstate_t){0});
        bool is_text = length <= left && character <= 0x10ffff &&
                       (keeps_controls || !iswcntrl((wint_t)character));
        length = is_text ? length : 1;
        if (is_text)
            fwrite(text, 1, length, out);
        else
            fprintf(out, "\\x%02x", (uint8_t)*text);
        text += length;
        left -= length;
    }
}
