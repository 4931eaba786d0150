#include "outputs/files/finished.h"

#include "base/file.h"
#include "codec/encode.h"
#include "codec/source.h"
#include "codec/tiff/page.h"

static bool has_tiles(const Source *source, size_t side) {
    const TiffPage *page = PARSED(source, const TiffPage);
    return page->is_tiled && page->chunk_width == side && page->chunk_height == side;
}

bool is_finished_image(const char *path, PlannedImage planned) {
    ReadOptions options = {.max_pixels = UINT64_MAX,
                           .page = planned.page,
                           .palette_index = planned.has_palette,
                           .is_strict = true};
    Report report = {0};
    FileBuffer file = {0};
    Source source;
    bool is_finished =
        file_map(&file, path, &report) && source_open(&source, file.bytes, &options, &report) &&
        source.codec == planned.format &&
        format_reads_back_as(planned.format, planned.shape, source_upright_shape(&source)) &&
        (!planned.tile || has_tiles(&source, planned.tile));
    file_release(&file);
    return is_finished;
}
