#include "outputs/pages/web_page.h"

#include <ctype.h>
#include <string.h>

#include "rects/span.h"

// Every way to end or nest a comment has two hyphens in a row, so a space is put between those.
void put_html_comment(FILE *out, const char *text) {
    fputs("<!--\n", out);
    for (const char *at = text; *at; at++) {
        fputc(*at, out);
        if (at[0] == '-' && at[1] == '-')
            fputc(' ', out);
    }
    fputs("\n-->\n", out);
}

void put_percent_encoded(FILE *out, const char *text, const char *kept) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if ((*at < 128 && isalnum(*at)) || strchr("-._~", *at) || strchr(kept, *at))
            fputc(*at, out);
        else
            fprintf(out, "%%%02X", *at);
    }
}

bool browsers_show(const char *extension) {
    return index_among(span_of(extension), "png jpg jpeg webp bmp") >= 0;
}
