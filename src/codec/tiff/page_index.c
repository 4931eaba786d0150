#include "codec/tiff/page_index.h"

#include "codec/tiff/parts.h"

enum {
    MIN_INDEXED_DIRECTORIES = 32,
};

typedef struct {
    // The descriptions pointed into the file as it was mapped then, at this address.
    uintptr_t file_address;
    size_t file_size, count, chain_count;
    Outline outlines[];
} PageIndex;

static bool restore(const PageIndex *index, Bytes file, Survey *survey, Report *report) {
    *survey = (Survey){.file = file, .count = index->count, .chain_count = index->chain_count};
    if (!ARRAY_RESERVE(survey->several, index->count, report))
        return false;
    survey->outlines = survey->several.items;
    for (size_t i = 0; i < index->count; i++) {
        Outline outline = index->outlines[i];
        outline.description.data =
            file.data + ((uintptr_t)outline.description.data - index->file_address);
        survey->outlines[i] = outline;
    }
    return true;
}

static bool save(const Survey *survey, Source *source, Report *report) {
    size_t outline_bytes = survey->count * sizeof(Outline),
           size = sizeof(PageIndex) + outline_bytes;
    PageIndex *index = source_alloc(source, size, 1, report);
    if (!index)
        return false;
    *index = (PageIndex){.file_address = (uintptr_t)survey->file.data,
                         .file_size = survey->file.size,
                         .count = survey->count,
                         .chain_count = survey->chain_count};
    memcpy(index->outlines, survey->outlines, outline_bytes);
    source->page_index = (Bytes){.data = (const uint8_t *)index, .size = size};
    source->heap_bytes += size;
    return true;
}

bool tiff_survey_source(Source *source, Survey *survey, Report *report) {
    const PageIndex *index = source->options.page_index;
    if (index && index->file_size == source->file.size)
        return restore(index, source->file, survey, report);
    if (!tiff_survey_parts(source->file, survey, report))
        return false;
    return source->options.page_choice != PAGE_FIRST || survey->count < MIN_INDEXED_DIRECTORIES ||
           survey->has_loop || survey->is_incomplete || save(survey, source, report);
}
