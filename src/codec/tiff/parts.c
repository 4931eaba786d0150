#include "codec/tiff/parts.h"

#include <strings.h>
#include <tiff.h>

#include "codec/tiff/leica.h"
#include "codec/tiff/tags.h"

enum {
    // A description says what its directory is within this many bytes, if at all.
    MAX_HEADING_BYTES = 1024,
    TAG_ARGOS_METADATA = 65000,
};

static Bytes heading_of(const Outline *outline) {
    return (Bytes){.data = outline->description.data,
                   .size = min_size(outline->description.size, MAX_HEADING_BYTES)};
}

static bool starts_with(Bytes text, const char *word) {
    return text.size >= strlen(word) &&
           strncasecmp((const char *)text.data, word, strlen(word)) == 0;
}

bool is_from_aperio(const Outline *outline) {
    return HAS_AT(outline->description, 0, "Aperio");
}

bool is_from_qptiff(const Outline *outline) {
    return text_after(heading_of(outline), "<PerkinElmer-QPI-ImageDescription").size > 0;
}

// Returns what a slide scanner says that the directory is, or PART_PAGE if it says nothing.
static TiffPart named_part(const Outline *outline) {
    Bytes name = heading_of(outline);
    if (is_from_aperio(outline))
        name = text_after(name, "\n");
    else if (is_from_qptiff(outline))
        name = text_after(name, "<ImageType>");
    if (outline->lens < 0 || starts_with(name, "label") || starts_with(name, "macro") ||
        starts_with(name, "overview<"))
        return PART_LABEL;
    if (starts_with(name, "thumbnail") || starts_with(name, "probability_image"))
        return PART_PREVIEW;
    if (starts_with(name, "ReducedResolution") ||
        (starts_with(name, "level=") && !starts_with(name, "level=0")))
        return PART_OVERVIEW;
    return PART_PAGE;
}

// Other files use the same words in other senses, as in "labels of cells". So names count only
// beside a picture that has no such name, and that is tiled or comes from a scanner.
static bool is_slide(const Survey *survey) {
    for (const Outline *it = survey->outlines; it < survey->outlines + survey->count; it++)
        if ((it->is_tiled || it->lens > 0 || is_from_aperio(it) || is_from_qptiff(it)) &&
            it->part == PART_PAGE && !it->is_marked_reduced && !it->is_marked_mask &&
            named_part(it) == PART_PAGE)
            return true;
    return false;
}

// Huron's and ARGOS's scanners tile their levels, and give no names to their other pictures.
static bool has_labels_in_strips(const Survey *survey) {
    const Outline *first = survey->outlines;
    if (!first->is_tiled)
        return false;
    Bytes make = tiff_find_tag(survey->file, first->offset, TIFFTAG_MAKE).values,
          argos = tiff_find_tag(survey->file, first->offset, TAG_ARGOS_METADATA).values;
    return HAS_AT(make, 0, "Huron") || text_after(argos, "<Argos.Scan.Metadata").size > 0;
}

static void apply_marks(Survey *survey) {
    bool has_names = is_slide(survey), strips_are_labels = has_labels_in_strips(survey);
    for (Outline *it = survey->outlines; it < survey->outlines + survey->count; it++) {
        if (it->part == PART_PAGE && strips_are_labels && !it->is_tiled)
            it->part = PART_LABEL;
        if (it->part == PART_PAGE && (has_names || it->is_marked_reduced))
            it->part = named_part(it);
        if (it->part == PART_PAGE && it->is_marked_mask)
            it->part = PART_MASK;
        // Aperio marks its label and macro pictures as reduced, and not its stripped thumbnail.
        if (it->part == PART_PAGE && it->is_marked_reduced)
            it->part =
                is_from_aperio(survey->outlines) && !it->is_tiled ? PART_LABEL : PART_OVERVIEW;
    }
}

// Returns the first page. If all directories are marked as something else, the largest is made one.
static size_t find_first_page(Survey *survey) {
    size_t largest = NO_OWNER, most_pixels = 0;
    for (size_t i = 0; i < survey->count; i++) {
        const Outline *it = &survey->outlines[i];
        if (it->part == PART_PAGE)
            return i;
        if (it->part != PART_LABEL && it->part != PART_UNREADABLE &&
            (size_t)it->width * it->height > most_pixels) {
            largest = i;
            most_pixels = (size_t)it->width * it->height;
        }
    }
    if (largest != NO_OWNER)
        survey->outlines[largest].part = PART_PAGE;
    return largest;
}

// Aperio and Hamamatsu do not mark their levels, and neither do some other writers of pyramids.
// The pages of a scanned document are in strips, and stay pages whatever their sizes.
static void find_unmarked_level(Outline *it, const Outline *page) {
    // The thumbnail of a very small slide is as large as the slide.
    if (is_from_aperio(it) && page->is_tiled && !it->is_tiled && has_same_size(it, page))
        it->part = PART_PREVIEW;
    if (!is_scaled_down(it, page))
        return;
    if (is_from_aperio(page)) {
        it->part = it->is_tiled ? PART_OVERVIEW : PART_PREVIEW;
    } else if (it->lens > 0 && it->lens < page->lens) {
        it->part = PART_OVERVIEW;
    } else if (((it->is_tiled && page->is_tiled) || it->parent != NO_OWNER) &&
               it->samples == page->samples && it->bits == page->bits) {
        it->part = PART_OVERVIEW;
        it->is_guessed = true;
    }
}

// A level of a slide may be padded to whole tiles, which changes its aspect ratio.
static bool is_level_of(const Outline *it, const Outline *page) {
    return is_scaled_down(it, page) ||
           (it->is_tiled && page->is_tiled && it->width < page->width && it->height < page->height);
}

static void find_owners(Survey *survey, size_t first) {
    Outline *outlines = survey->outlines;
    for (size_t i = 0, latest = first; i < survey->count; i++) {
        Outline *it = &outlines[i];
        size_t owner = latest;
        if (it->parent != NO_OWNER && outlines[it->parent].owner != NO_OWNER)
            owner = outlines[it->parent].owner;
        if (it->part == PART_PAGE && i != first)
            find_unmarked_level(it, &outlines[owner]);
        if (it->part == PART_OVERVIEW && !is_level_of(it, &outlines[owner]))
            owner = first;
        if (it->part == PART_OVERVIEW && (i < owner || !is_level_of(it, &outlines[owner])))
            it->part = PART_PREVIEW;
        if (it->part == PART_PAGE)
            owner = latest = i;
        it->owner = it->part == PART_LABEL || it->part == PART_UNREADABLE ? NO_OWNER : owner;
    }
}

bool tiff_survey_parts(Bytes file, Survey *survey, Report *report) {
    if (!tiff_survey(file, survey, report))
        return false;
    if (survey->outlines == &survey->only)
        return true;
    if (!tiff_mark_leica_parts(survey, report))
        return false;
    apply_marks(survey);
    size_t first = find_first_page(survey);
    if (first != NO_OWNER)
        find_owners(survey, first);
    return true;
}
