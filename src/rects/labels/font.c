#include "rects/labels/font.h"

#include <math.h>
#include <stb/stb_truetype.h>
#include <stdatomic.h>

#include "base/array.h"
#include "base/file.h"

enum {
    BUCKET_COUNT = 4096,
    // At most this much coverage is cached. Further glyphs are rendered each time they are used.
    MAX_KEPT_BYTES = 4 << 20,
    // A glyph can start at this many positions within a pixel, which keeps small text evenly
    // spaced.
    PHASE_COUNT = 4,
    // From this size on, glyphs start on whole pixels.
    MIN_UNPHASED_SIZE = 24,
};

typedef struct Glyph {
    struct Glyph *next;
    int32_t character;
    int size, phase;
    float advance;
    // This is the bitmap's box, relative to the pen's position on the baseline.
    int left, top, width, height;
    bool is_rendered;
    uint8_t coverage[];
} Glyph;

struct Font {
    FileBuffer file;
    stbtt_fontinfo info;
    int ascent, descent;
    atomic_size_t kept_bytes;
    // These lists only grow, at the head, so that readers need no lock.
    _Atomic(Glyph *) buckets[BUCKET_COUNT];
};

extern const uint8_t embedded_font[];

static size_t big_endian(const uint8_t *bytes, size_t count) {
    size_t value = 0;
    for (size_t i = 0; i < count; i++)
        value = value << 8 | bytes[i];
    return value;
}

// stb_truetype checks no bounds. This catches a file that is not a font or was cut short.
static bool has_whole_tables(Bytes file) {
    enum {
        HEADER_BYTES = 12,
        RECORD_BYTES = 16
    };
    int start = file.size < HEADER_BYTES + 4 ? -1 : stbtt_GetFontOffsetForIndex(file.data, 0);
    if (start < 0 || (size_t)start + HEADER_BYTES > file.size)
        return false;
    size_t tables = big_endian(file.data + start + 4, 2), at = (size_t)start + HEADER_BYTES;
    for (size_t i = 0; i < tables; i++, at += RECORD_BYTES)
        if (at + RECORD_BYTES > file.size ||
            big_endian(file.data + at + 8, 4) + big_endian(file.data + at + 12, 4) > file.size)
            return false;
    return true;
}

static bool load(Font *font, const char *path, Report *report) {
    if (path && !file_read(&font->file, path, report))
        return false;
    const uint8_t *data = path ? font->file.bytes.data : embedded_font;
    if ((!path || has_whole_tables(font->file.bytes)) &&
        stbtt_InitFont(&font->info, data, stbtt_GetFontOffsetForIndex(data, 0)))
        stbtt_GetFontVMetrics(&font->info, &font->ascent, &font->descent, NULL);
    // An em of 0 makes the scale infinite, and fails this too.
    float height = (float)(font->ascent - font->descent);
    if (height > 0 && height * stbtt_ScaleForMappingEmToPixels(&font->info, 1) < 16)
        return true;
    return fail(report,
                "this is not a whole TrueType or OpenType font; give --font a .ttf or .otf file");
}

Font *font_open(const char *path, Report *report) {
    Font *font = array_of_zeros(1, sizeof *font, report);
    Report own = {0};
    if (!font || load(font, path, &own))
        return font;
    report_merge(report, &own, path);
    font_close(font);
    return NULL;
}

void font_close(Font *font) {
    if (!font)
        return;
    for (size_t i = 0; i < BUCKET_COUNT; i++)
        for (Glyph *glyph = font->buckets[i], *next; glyph; glyph = next) {
            next = glyph->next;
            free(glyph);
        }
    file_release(&font->file);
    free(font);
}

static float scale_of(const Font *font, int size) {
    return stbtt_ScaleForMappingEmToPixels(&font->info, (float)size);
}

static int baseline_of(const Font *font, int size) {
    return (int)ceilf((float)font->ascent * scale_of(font, size));
}

size_t font_line_height(const Font *font, int size) {
    int below = (int)ceilf((float)-font->descent * scale_of(font, size));
    return (size_t)baseline_of(font, size) + (size_t)below;
}

static void render(const Font *font, const Glyph *glyph, uint8_t *coverage, Report *report) {
    float scale = scale_of(font, glyph->size);
    stbtt_fontinfo reporting = font->info;
    reporting.userdata = report; // see truetype_library.c
    stbtt_MakeGlyphBitmapSubpixel(&reporting, coverage, glyph->width, glyph->height, glyph->width,
                                  scale, scale, (float)glyph->phase / PHASE_COUNT, 0,
                                  stbtt_FindGlyphIndex(&font->info, glyph->character));
    // Unhinted strokes thinner than a pixel look pale, so partial cover counts for a little more.
    for (size_t i = 0; i < (size_t)glyph->width * (size_t)glyph->height; i++) {
        int cover = coverage[i] + coverage[i] * (255 - coverage[i]) / 512;
        coverage[i] = (uint8_t)((cover * (COVERAGE_LEVELS - 1) + 127) / 255);
    }
}

static Glyph *make_glyph(Font *font, int32_t character, int size, int phase, Report *report) {
    float scale = scale_of(font, size), shift = (float)phase / PHASE_COUNT;
    int index = stbtt_FindGlyphIndex(&font->info, character), advance, left, top, right, bottom;
    stbtt_GetGlyphHMetrics(&font->info, index, &advance, NULL);
    stbtt_GetGlyphBitmapBoxSubpixel(&font->info, index, scale, scale, shift, 0, &left, &top, &right,
                                    &bottom);
    int width = right > left ? right - left : 0, height = bottom > top ? bottom - top : 0;
    size_t pixels = (size_t)width * (size_t)height;
    bool is_kept =
        atomic_fetch_add(&font->kept_bytes, pixels) + pixels <= MAX_KEPT_BYTES || !pixels;
    Glyph *glyph = array_of_zeros(1, sizeof *glyph + (is_kept ? pixels : 0), report);
    if (!glyph)
        return NULL;
    *glyph = (Glyph){.next = NULL,
                     .character = character,
                     .size = size,
                     .phase = phase,
                     .advance = fmaxf((float)advance * scale, 0),
                     .left = left,
                     .top = top,
                     .width = width,
                     .height = height,
                     .is_rendered = is_kept};
    if (is_kept)
        render(font, glyph, glyph->coverage, report);
    if (!failed(report))
        return glyph;
    // The glyph may lack strokes, so it must not be cached for other images.
    free(glyph);
    return NULL;
}

// Two threads may both render a glyph. Either copy serves.
static const Glyph *take_glyph(Font *font, Span *text, int size, int phase, Report *report) {
    int32_t character = take_character(text);
    character = character < 0 ? 0xfffd : character < ' ' ? ' ' : character;
    uint32_t key = ((uint32_t)character * PHASE_COUNT + (uint32_t)phase) + (uint32_t)size * 509;
    _Atomic(Glyph *) *bucket = &font->buckets[key % BUCKET_COUNT];
    for (const Glyph *glyph = *bucket; glyph; glyph = glyph->next)
        if (glyph->character == character && glyph->size == size && glyph->phase == phase)
            return glyph;
    Glyph *glyph = make_glyph(font, character, size, phase, report);
    while (glyph && !atomic_compare_exchange_weak(bucket, &glyph->next, glyph))
        continue;
    return glyph;
}

size_t font_fit(Font *font, int size, Span *text, size_t room, Report *report) {
    double pen = 0;
    for (Span rest = *text; rest.length; *text = rest) {
        const Glyph *glyph = take_glyph(font, &rest, size, 0, report);
        if (!glyph || pen + glyph->advance > (double)room)
            break;
        pen += glyph->advance;
    }
    return (size_t)ceil(pen);
}

// Glyphs may overlap, as an accent does its letter.
static void stamp(const Glyph *glyph, const uint8_t *own, int64_t left, int64_t top,
                  uint8_t *coverage, int64_t width, int64_t height) {
    int64_t first = left < 0 ? -left : 0;
    int64_t end = glyph->width < width - left ? glyph->width : width - left;
    for (int64_t y = top < 0 ? -top : 0; y < glyph->height && top + y < height; y++) {
        const uint8_t *restrict from = own + y * glyph->width;
        uint8_t *restrict to = coverage + (top + y) * width;
        for (int64_t x = first; x < end; x++)
            to[left + x] = from[x] > to[left + x] ? from[x] : to[left + x];
    }
}

void font_write(Font *font, int size, Span text, uint8_t *coverage, size_t width, size_t left,
                Report *report) {
    int phases = size < MIN_UNPHASED_SIZE ? PHASE_COUNT : 1, baseline = baseline_of(font, size);
    int64_t height = (int64_t)font_line_height(font, size);
    for (double pen = (double)left; text.length;) {
        int64_t position = llround(pen * phases);
        const Glyph *glyph = take_glyph(font, &text, size, (int)(position % phases), report);
        uint8_t *passing =
            !glyph || glyph->is_rendered
                ? NULL
                : array_of_zeros((size_t)glyph->width, (size_t)glyph->height, report);
        if (!glyph || (!glyph->is_rendered && !passing))
            return;
        if (passing)
            render(font, glyph, passing, report);
        stamp(glyph, passing ? passing : glyph->coverage, position / phases + glyph->left,
              baseline + glyph->top, coverage, (int64_t)width, height);
        free(passing);
        pen += glyph->advance;
    }
}
