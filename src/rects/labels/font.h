// Renders lines of text as coverage: how much of each pixel the glyphs cover. Glyphs are rendered
// once and shared by all threads.
#pragma once

#include "base/report.h"
#include "rects/span.h"

enum {
    COVERAGE_LEVELS = 16, // 0 is the background, and the last is the text
};

typedef struct Font Font;

// Opens a font, or the embedded DejaVu Sans if `path` is NULL. Returns NULL on failure.
Font *font_open(const char *path, Report *report);
// Does nothing if `font` is NULL.
void font_close(Font *font);

// `size` is the em, in pixels.
size_t font_line_height(const Font *font, int size);

// Takes characters off `text` for as long as they fit in `room` pixels, and returns their width.
size_t font_fit(Font *font, int size, Span *text, size_t room, Report *report);

// Writes `text` from column `left` on, into zeroed rows of `width`, one line high.
void font_write(Font *font, int size, Span text, uint8_t *coverage, size_t width, size_t left,
                Report *report);
