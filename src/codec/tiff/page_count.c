#include "codec/tiff/page_count.h"

#include <math.h>
#include <string.h>

#include "codec/tiff/handle.h"

enum {
    // Counting stops after this many subdirectories in the whole file.
    MAX_SUBDIRECTORIES = 1 << 16,
};

typedef struct {
    uint32_t width, height, kind;
    bool is_tiled;
    bool is_from_aperio, names_label_or_macro; // according to its ImageDescription tag
} Outline;

typedef struct {
    Outline first, latest; // the first and the latest picture so far
    size_t pictures, subdirectories;
} Tally;

static Outline outline_of(TIFF *tiff) {
    Outline outline = {.is_tiled = TIFFIsTiled(tiff)};
    const char *text = "";
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &outline.width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &outline.height);
    TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &outline.kind);
    TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text);
    outline.is_from_aperio = strncmp(text, "Aperio", strlen("Aperio")) == 0;
    outline.names_label_or_macro = strstr(text, "label") || strstr(text, "Label") ||
                                   strstr(text, "macro") || strstr(text, "Macro");
    return outline;
}

// Returns whether `small` is a smaller image with the aspect ratio of `large`. Each side of an
// overview may have been rounded by up to a pixel.
static bool is_scaled_down(Outline small, Outline large) {
    double skew = (double)small.width * large.height - (double)small.height * large.width;
    return small.width <= large.width && small.height <= large.height &&
           (small.width < large.width || small.height < large.height) &&
           fabs(skew) <= (double)large.width + large.height;
}

// Returns whether `next` is an overview of `picture`. Aperio's slides mark their label and macro
// pictures as reduced, but do not mark their overviews.
static bool is_overview(Outline next, Outline picture) {
    bool is_marked = next.kind & FILETYPE_REDUCEDIMAGE;
    if (!is_scaled_down(next, picture) ||
        (next.names_label_or_macro && !picture.names_label_or_macro))
        return false;
    return picture.is_from_aperio ? next.is_tiled || !is_marked : is_marked;
}

static void count_directory(TIFF *tiff, Tally *tally) {
    Outline next = outline_of(tiff);
    if (tally->pictures == 0)
        tally->first = next;
    else if (is_overview(next, tally->first) || is_overview(next, tally->latest))
        return;
    tally->latest = next;
    tally->pictures++;
}

// Writers list every SubIFD, or link each to the next, or do both.
static void count_subdirectories(TIFF *parent, TIFF *child, Tally *tally) {
    uint16_t count = 0;
    uint64_t *offsets = NULL;
    TIFFGetField(parent, TIFFTAG_SUBIFD, &count, &offsets);
    for (size_t i = 0; i < count; i++) {
        bool is_read = tally->subdirectories++ < MAX_SUBDIRECTORIES && offsets[i] &&
                       TIFFSetSubDirectory(child, offsets[i]);
        while (is_read) {
            count_directory(child, tally);
            if (TIFFLastDirectory(child))
                break;
            is_read = tally->subdirectories++ < MAX_SUBDIRECTORIES && TIFFReadDirectory(child);
            if (is_read && i + 1 < count && TIFFCurrentDirOffset(child) == offsets[i + 1])
                break;
        }
        if (!is_read && offsets[i]) {
            tally->pictures++;
            return;
        }
    }
}

size_t tiff_count_pages(const Source *source) {
    TiffHandle parent = {.file = source->file}, child = {.file = source->file};
    Tally tally = {0};
    Report report = {0};
    bool is_read = tiff_handle_open(&parent, 0, &report) && tiff_handle_open(&child, 0, &report);
    while (is_read) {
        count_directory(parent.tiff, &tally);
        count_subdirectories(parent.tiff, child.tiff, &tally);
        if (TIFFLastDirectory(parent.tiff))
            break;
        is_read = TIFFReadDirectory(parent.tiff);
    }
    tiff_handle_close(&parent);
    tiff_handle_close(&child);
    return max_size(tally.pictures, 1) + !is_read;
}
