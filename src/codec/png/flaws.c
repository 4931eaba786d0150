#include "codec/png/flaws.h"

#include "codec/flaws.h"
#include "codec/png/filter.h"

bool png_filters_are_known(FilteredRows rows, Report *report) {
    for (size_t y = 0; y < rows.rows; y++)
        if (rows.stream[y * (rows.row_bytes + 1)] > PNG_PAETH)
            return fail_corrupt(report, "png", "a row has an unknown filter");
    return true;
}

bool png_fail_to_inflate(const PngFile *png, bool is_damaged, Report *report) {
    if (png->lacks_end)
        return fail_truncated(report, "png");
    return fail_corrupt(report, "png", "%s",
                        is_damaged ? "its compressed pixels are damaged or fail their checksum"
                                   : "its pixels are more or fewer than its header says");
}

void png_note_ending(const Source *source, bool has_surplus, Report *report) {
    if (PARSED(source, const PngFile)->lacks_end)
        note_damage(&source->options, report, "png", "its IEND chunk is missing");
    if (has_surplus)
        note_damage(&source->options, report, "png", "surplus data follow its pixels");
}

void png_note_missing_colours(const Source *source, Report *report) {
    note_damage(&source->options, report, "png",
                "pixels name colours that its palette lacks, and so are black");
}
