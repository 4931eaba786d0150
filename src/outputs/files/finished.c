#include "outputs/files/finished.h"

#include "base/file.h"
#include "codec/encode.h"
#include "codec/source.h"

// With a `tile` other than 0, the page has to be stored in square tiles of that side.
static bool has_page(const char *path, const Codec *format, size_t page, Shape shape,
                     bool has_palette, size_t tile) {
    ReadOptions options = {.max_pixels = UINT64_MAX,
                           .page_choice = PAGE_AS_GIVEN,
                           .page = page,
                           .palette_index = has_palette,
                           .is_strict = true};
    Report report = {0};
    FileBuffer file = {0};
    Source source = {0};
    bool is_there = file_map(&file, path, &report) &&
                    source_open(&source, file.bytes, &options, &report) && source.codec == format &&
                    format_reads_back_as(format, shape, source_upright_shape(&source));
    if (is_there && tile) {
        StripPlan plan = format->plan_strips(&source, 1);
        is_there = plan.cell_width == tile && plan.rows == tile;
    }
    source_close(&source);
    file_release(&file);
    return is_there;
}

bool is_finished_image(const char *path, const Codec *format, const Frame *planned) {
    return has_page(path, format, 0, planned->whole, palette_size(planned), 0);
}

bool is_finished_cog(const char *path, const TileGrid *grid, const Frame *planned) {
    for (size_t level = 0; level < grid->level_count; level++)
        if (!has_page(path, codec_for_extension("tif"), level, grid->levels[level],
                      palette_size(planned), grid->tiling->tile))
            return false;
    return true;
}
