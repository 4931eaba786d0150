#include "codec/tiff/survey.h"

#include <math.h>
#include <tiffio.h>

#include "base/mapping.h"
#include "codec/tiff/tags.h"
#include "image/sample_bits.h"

enum {
    MAX_DIRECTORIES = 1 << 20, // the same limit as libtiff's
    MAX_NESTING = 3,
    TAG_NDPI_LENS = 65421,
};

typedef struct {
    Survey *survey;
    // This is a hash set of the offsets so far. It is at most half full, and 0 is a free slot.
    size_t *seen, slots;
    // Directories may overlap, so the walk ends once they have covered the file twice.
    size_t bytes_left;
    MappedWalk pages;
    Report *report;
} Walk;

static void note_entry(Bytes file, RawEntry entry, Outline *outline) {
    size_t value = tiff_value_at(file, entry.raw, 0);
    switch (entry.tag) {
    case TIFFTAG_SUBFILETYPE:
        outline->is_marked_reduced |= (value & FILETYPE_REDUCEDIMAGE) != 0;
        outline->is_marked_mask |= (value & FILETYPE_MASK) != 0;
        break;
    case TIFFTAG_OSUBFILETYPE:
        outline->is_marked_reduced |= value == OFILETYPE_REDUCEDIMAGE;
        break;
    case TIFFTAG_IMAGEWIDTH:
        outline->width = (uint32_t)value;
        break;
    case TIFFTAG_IMAGELENGTH:
        outline->height = (uint32_t)value;
        break;
    case TIFFTAG_BITSPERSAMPLE:
        outline->bits = (uint16_t)value;
        break;
    case TIFFTAG_PHOTOMETRIC:
        outline->is_marked_mask |= value == PHOTOMETRIC_MASK;
        break;
    case TIFFTAG_SAMPLESPERPIXEL:
        outline->samples = (uint16_t)value;
        break;
    case TIFFTAG_TILEWIDTH:
        outline->is_tiled = true;
        break;
    case TIFFTAG_SUBIFD:
        outline->has_subdirectories = true;
        break;
    case TAG_NDPI_LENS:
        outline->lens = entry.raw.type == TIFF_FLOAT ? f32_of_bits((uint32_t)value) : 0;
        break;
    default:
        break;
    }
}

static Outline outline_of(Bytes file, RawDirectory directory, size_t parent) {
    Outline outline = {.offset = directory.offset,
                       .parent = parent,
                       .owner = NO_OWNER,
                       .description = {.data = file.data},
                       .samples = 1,
                       .bits = 1};
    for (size_t i = 0; i < directory.entry_count; i++) {
        RawEntry entry = tiff_entry_at(file, directory, i);
        // The values of other tags may lie elsewhere in the file, and are not to be paged in.
        if (entry.tag == TIFFTAG_IMAGEDESCRIPTION && !outline.description.size)
            outline.description = entry.raw.values;
        else if (entry.tag <= TIFFTAG_PHOTOMETRIC || entry.tag == TIFFTAG_SAMPLESPERPIXEL ||
                 entry.tag == TIFFTAG_TILEWIDTH || entry.tag == TIFFTAG_SUBIFD ||
                 entry.tag == TAG_NDPI_LENS)
            note_entry(file, entry, &outline);
    }
    if (!outline.width || !outline.height)
        outline.part = PART_UNREADABLE;
    return outline;
}

static size_t *slot_for(const Walk *walk, size_t offset) {
    size_t slot = offset * 0x9e3779b97f4a7c15 >> 40;
    while (walk->seen[slot %= walk->slots] && walk->seen[slot] != offset)
        slot++;
    return &walk->seen[slot];
}

static bool make_room(Walk *walk) {
    const Survey *survey = walk->survey;
    if (2 * survey->several.count < walk->slots)
        return true;
    free(walk->seen);
    walk->slots = max_size(4 * walk->slots, 64);
    walk->seen = array_of_zeros(walk->slots, sizeof *walk->seen, walk->report);
    for (size_t i = 0; walk->seen && i < survey->several.count; i++)
        *slot_for(walk, survey->several.items[i].offset) = survey->several.items[i].offset;
    return walk->seen != NULL;
}

static bool spend(Walk *walk, size_t bytes) {
    walk->survey->is_incomplete |=
        bytes > walk->bytes_left || walk->survey->several.count == MAX_DIRECTORIES;
    walk->bytes_left -= min_size(bytes, walk->bytes_left);
    return !walk->survey->is_incomplete && !failed(walk->report);
}

// Returns false if the chain ends in a directory that cannot be read.
static bool walk_chain(Walk *walk, size_t offset, size_t parent) {
    Survey *survey = walk->survey;
    while (offset && spend(walk, 1) && make_room(walk)) {
        size_t *slot = slot_for(walk, offset);
        // Writers list every SubIFD, or link each to the next, or do both.
        if (*slot) {
            survey->has_loop |= parent == NO_OWNER;
            return true;
        }
        *slot = offset;
        mapped_walk_to(&walk->pages, bytes_from(survey->file, offset).data);
        RawDirectory directory = tiff_directory_at(survey->file, offset);
        Outline outline = outline_of(survey->file, directory, parent);
        if (!ARRAY_APPEND(survey->several, outline, walk->report) ||
            outline.part == PART_UNREADABLE)
            return false;
        offset = spend(walk, directory.end - offset) ? directory.next : 0;
    }
    return true;
}

static void walk_subdirectories(Walk *walk, size_t parent) {
    Bytes file = walk->survey->file;
    RawTag list = tiff_find_tag(file, walk->survey->several.items[parent].offset, TIFFTAG_SUBIFD);
    for (size_t i = 0; i < tiff_value_count(list) && spend(walk, 1); i++)
        if (!walk_chain(walk, tiff_value_at(file, list, i), parent))
            return;
}

static void walk_file(Survey *survey, Report *report) {
    Walk walk = {.survey = survey, .bytes_left = 2 * survey->file.size, .report = report};
    walk_chain(&walk, survey->only.offset, NO_OWNER);
    survey->chain_count = survey->several.count;
    for (size_t nesting = 0, next = 0; nesting < MAX_NESTING; nesting++)
        for (size_t end = survey->several.count; next < end; next++)
            if (survey->several.items[next].has_subdirectories)
                walk_subdirectories(&walk, next);
    free(walk.seen);
    survey->outlines = survey->several.items;
    survey->count = survey->several.count;
}

bool tiff_survey(Bytes file, Survey *survey, Report *report) {
    RawDirectory first = tiff_directory_at(file, tiff_first_directory(file));
    *survey = (Survey){.file = file,
                       .outlines = &survey->only,
                       .count = 1,
                       .chain_count = 1,
                       .only = outline_of(file, first, NO_OWNER)};
    if (!first.offset || survey->only.part == PART_UNREADABLE ||
        (!first.next && !survey->only.has_subdirectories))
        return true;
    walk_file(survey, report);
    return !failed(report);
}

void tiff_survey_close(Survey *survey) {
    free(survey->several.items);
}

// Each side of an overview may have been rounded by up to a pixel.
bool is_scaled_down(const Outline *small, const Outline *large) {
    double skew = (double)small->width * large->height - (double)small->height * large->width;
    return small->width <= large->width && small->height <= large->height &&
           !has_same_size(small, large) && fabs(skew) <= (double)large->width + large->height;
}

const Outline *tiff_mask_of(const Survey *survey, size_t index) {
    const Outline *picture = &survey->outlines[index];
    if (picture->part != PART_PAGE && picture->part != PART_OVERVIEW)
        return NULL;
    size_t page = picture->part == PART_PAGE ? index : picture->owner;
    for (const Outline *it = survey->outlines; it < survey->outlines + survey->count; it++)
        if (it->part == PART_MASK && it->owner == page && has_same_size(it, picture) &&
            it->bits <= 8 && (it->samples == 1 || it->samples == picture->samples))
            return it;
    return NULL;
}

Bytes text_after(Bytes text, const char *word) {
    const uint8_t *found = text.size ? memmem(text.data, text.size, word, strlen(word)) : NULL;
    return bytes_from(text, found ? (size_t)(found - text.data) + strlen(word) : text.size);
}
