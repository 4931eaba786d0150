#include "run/web_page.h"

#include <ctype.h>
#include <string.h>

void put_percent_encoded(FILE *out, const char *text, const char *kept) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if ((*at < 128 && isalnum(*at)) || strchr("-._~", *at) || strchr(kept, *at))
            fputc(*at, out);
        else
            fprintf(out, "%%%02X", *at);
    }
}
