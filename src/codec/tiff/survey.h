// A survey lists all the directories of a TIFF file. parts.h says what each of them is.
#pragma once

#include "base/array.h"
#include "codec/cursor.h"

typedef enum {
    PART_PAGE,
    PART_OVERVIEW, // It is a smaller level of its owner.
    PART_PREVIEW,  // It is a thumbnail, which is not meant to be measured.
    PART_MASK,     // It belongs to its owner, or to that page's overview of the same size.
    PART_LABEL,    // It is a slide's label, or a picture of the whole glass, which shows that too.
    PART_UNREADABLE,
} TiffPart;

#define NO_OWNER SIZE_MAX

typedef struct {
    size_t offset;
    size_t parent; // This is the index of the directory that has it as a SubIFD, or NO_OWNER.
    size_t owner;  // This is the index of the page that it belongs to, or NO_OWNER.
    Bytes description;
    uint32_t width, height;
    uint16_t samples, bits;
    TiffPart part;
    bool is_tiled, is_marked_reduced, is_marked_mask, has_subdirectories;
    bool is_guessed; // Only its size and layout suggest that it is an overview.
    float lens;      // This is NDPI's magnification, which is negative for pictures of the glass.
} Outline;

// The main chain of directories comes first, in order, and then their SubIFDs. A survey must not
// move, since it holds a single outline in itself.
typedef struct {
    Bytes file;
    Outline *outlines;
    size_t count, chain_count;
    bool has_loop;
    bool is_incomplete; // The file has more directories than the limit.
    Outline only;
    ARRAY_OF(Outline) several;
} Survey;

// It gives at least one outline. The survey must be closed even if this fails.
bool tiff_survey(Bytes file, Survey *survey, Report *report);
void tiff_survey_close(Survey *survey);

static inline bool has_same_size(const Outline *a, const Outline *b) {
    return a->width == b->width && a->height == b->height;
}

// Returns whether `small` is a smaller image with the aspect ratio of `large`.
bool is_scaled_down(const Outline *small, const Outline *large);

// Returns the mask of the directory at `index`, or NULL if it has none that can be read.
const Outline *tiff_mask_of(const Survey *survey, size_t index);

// Returns what follows the first `word` in the text, or no bytes if there is no such word.
Bytes text_after(Bytes text, const char *word);
