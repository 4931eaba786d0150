#include "codec/tiff/page_count.h"

#include "codec/tiff/layer.h"
#include "codec/tiff/parts.h"

static bool is_read(const Source *source, const Outline *it) {
    const TiffPage *page = PARSED(source, const TiffPage);
    const TiffLayer *last = tiff_layer(page, page->layer_count - 1);
    return it->offset == page->first.directory ||
           (last->file.data == source->file.data && it->offset == last->directory);
}

static bool is_picture(const Source *source, const Survey *survey, const Outline *it) {
    if (it->owner == NO_OWNER || it->part == PART_PAGE || it->is_guessed)
        return true;
    bool is_smaller_copy = is_scaled_down(it, &survey->outlines[it->owner]);
    if (it->part == PART_MASK && it->offset != PARSED(source, const TiffPage)->first.directory)
        return !is_smaller_copy && !is_read(source, it);
    // A result that is made from an overview does not stand for the page.
    return is_read(source, it) || !is_smaller_copy;
}

size_t tiff_count_pages(const Source *source) {
    Survey survey;
    bool is_whole = tiff_survey_parts(source->file, &survey, &(Report){0});
    size_t count = 0;
    for (size_t i = 0; is_whole && i < survey.count; i++)
        count += is_picture(source, &survey, &survey.outlines[i]);
    count = max_size(max_size(count, 1), source->page_count);
    count += !is_whole || survey.has_loop || survey.is_incomplete;
    tiff_survey_close(&survey);
    return count;
}
