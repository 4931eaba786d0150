// The one place where stb_truetype is compiled, with the font that labels use by default.
#define STB_TRUETYPE_IMPLEMENTATION
#define STBTT_assert(condition) ((void)0)
// stb silently leaves out the strokes that it has no memory for. The font's user data is a Report,
// so that such a failure is recorded.
#include "base/array.h"
#define STBTT_malloc(size, report) ((report) ? array_of_zeros(1, size, report) : malloc(size))
#define STBTT_free(block, report) free(block)
#include <stb/stb_truetype.h>

// mk/embed.mk finds the file.
__asm__(".pushsection .rodata\n"
        ".balign 4\n"
        ".globl embedded_font\n"
        "embedded_font: .incbin \"" FONT_FILE "\"\n"
        ".popsection\n");
