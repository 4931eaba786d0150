#include "outputs/files/finished.h"

#include "base/file.h"
#include "codec/encode.h"
#include "codec/source.h"
#include "codec/tiff/storage.h"

static bool reads_back_as(const Source *source, const WriteOptions *options, const Frame *planned) {
    Shape shape = source_upright_shape(source);
    if (!source->codec->holds_mask)
        return source->metadata.roles.has_mask == planned->metadata.roles.has_mask &&
               format_reads_back_as(source->codec, planned->whole, shape);
    TiffStorage storage = tiff_storage(options, planned->whole, planned->metadata.roles);
    shape.channels = band_count(shape, source->metadata.roles);
    return same_shape(shape, storage.shape) && source->metadata.roles.has_mask == storage.has_mask;
}

static bool has_levels(const Source *source, const TileGrid *grid) {
    StripPlan plan = source->codec->plan_strips(source, 1);
    bool has_all = plan.cell_width == grid->tiling->tile && plan.rows == grid->tiling->tile &&
                   source->overview_count + 1 == grid->level_count;
    for (size_t i = 0; has_all && i < source->overview_count; i++)
        has_all = source->overviews[i].width == grid->levels[i + 1].width &&
                  source->overviews[i].height == grid->levels[i + 1].height;
    return has_all;
}

// `grid` is NULL unless the file has to be a pyramid of tiles.
static bool is_finished(const char *path, const Codec *format, const WriteOptions *write,
                        const Frame *planned, const TileGrid *grid) {
    ReadOptions options = {.max_pixels = UINT64_MAX,
                           .page_choice = PAGE_FIRST,
                           .palette_index = palette_size(planned),
                           .is_strict = true};
    Report report = {0};
    FileBuffer file = {0};
    Source source = {0};
    bool is_there = file_map(&file, path, &report) &&
                    source_open(&source, file.bytes, &options, &report) && source.codec == format &&
                    reads_back_as(&source, write, planned) && (!grid || has_levels(&source, grid));
    source_close(&source);
    file_release(&file);
    return is_there;
}

bool is_finished_image(const char *path, const Codec *format, const WriteOptions *options,
                       const Frame *planned) {
    return is_finished(path, format, options, planned, NULL);
}

bool is_finished_cog(const char *path, const TileGrid *grid, const WriteOptions *options,
                     const Frame *planned) {
    return is_finished(path, codec_for_extension("tif"), options, planned, grid);
}
