// JPEG files that libjpeg-turbo writes, damage to them, and its pixels for them.
#pragma once

#include "content.h"
#include "exec/executor.h"

enum {
    SAMPLINGS = 4, // grey, 4:4:4, 4:2:2 and 4:2:0
};

typedef enum {
    SCRIPT_SEQUENTIAL,
    SCRIPT_OF_LIBJPEG,
    SCRIPT_SEEDED,     // any legal progression
    SCRIPT_UNFINISHED, // libjpeg's, without its last scan
} ScanScript;

typedef struct {
    size_t width, height, sampling;
    Content content; // CONTENT_ANY is waves
    int quality;
    unsigned restart_interval;
    bool has_own_codes, is_grey_2x2;
    size_t stripe_width; // unless 0, stripes take the place of `content`
    ScanScript script;
    bool restarts_in_rows; // Each scan then has an interval of its own.
    bool is_rgb;           // This applies only to 4:4:4.
} Recipe;

Recipe any_recipe(size_t kind, size_t most_side, uint64_t *random);
// The file is from malloc.
Bytes cook_jpeg(Recipe recipe, uint64_t seed);

// Waves that differ between the channels, so that chroma has something to interpolate.
void paint_waves(const Image *image, uint64_t random);

typedef enum {
    CUT_IN_CODES,
    FLIP_IN_CODES,
    FLIP_IN_HEADERS,
    HUGE_QUANTIZERS,
    ROWS_TO_SPARE,
    LONGER_RUN,
    DAMAGE_KINDS,
    // These are only for progressive files.
    FLIP_IN_SCAN_HEADER = DAMAGE_KINDS,
    FLIP_IN_LATER_TABLE,
    SCAN_LEFT_OUT,
    PROGRESSIVE_DAMAGE_KINDS,
} Damage;

// Returns the new size.
size_t damage_jpeg(uint8_t *file, size_t size, Damage how, uint64_t *random);

// The greatest difference between libjpeg-turbo's pixels for `file` and those of `image`.
int distance_from_libjpeg(Bytes file, const Image *image, Report *report);
