#include "outputs/pages/web_page.h"

#include <stdlib.h>

#include "base/memory_stream.h"
#include "harness/test.h"

TEST(no_text_ends_an_html_comment) {
    MemoryStream page;
    FILE *out = memory_stream_open(&page);
    put_html_comment(out, "> a --> b --!> c <!-- d ---> BSD-2 -");
    fputc('\0', out);
    CHECK(memory_stream_close(out, &page));
    CHECK_CONTAINS(page.bytes, "<!--\n> a - -> b - -!> c <!- - d - - -> BSD-2 -\n-->\n");
    free(page.bytes);
}
