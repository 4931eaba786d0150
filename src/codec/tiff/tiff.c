// TIFF 6.0 and BigTIFF, through libtiff.
#include "codec/tiff/page.h"
#include "codec/tiff/page_count.h"
#include "codec/tiff/read_page.h"
#include "codec/tiff/storage.h"
#include "codec/tiff/tags.h"
#include "codec/tiff/truncation.h"
#include "codec/tiff/write.h"

static unsigned heeded_options(const WriteOptions *options) {
    TiffCompression method = options->tiff_compression;
    return WRITE_TIFF_COMPRESSION | (method == TIFF_JPEG ? WRITE_QUALITY | WRITE_SUBSAMPLING : 0) |
           (method == TIFF_DEFLATE || method == TIFF_ZSTD ? WRITE_EFFORT : 0);
}

static const Codec tiff_codec = {
    .name = "tif",
    .title = "TIFF",
    .other_extensions = (const char *const[]){"tiff", "svs", "qptiff", NULL},
    .rank = 44,
    .has_signature = tiff_has_signature,
    .after_end = tiff_after_end,
    .open = tiff_open,
    .decode = tiff_decode,
    .plan_strips = tiff_plan_strips,
    .open_strips = tiff_open_strips,
    .count_pages = tiff_count_pages,
    .has_pages = true,
    .holds_bands = true,
    .holds_mask = true,
    .holds_descriptions = true,
    .max_palette_size = MAX_TIFF_PALETTE_SIZE,
    .is_made_lossy = tiff_is_lossy,
    .encode_one = tiff_write,
    .heeded_options = heeded_options,
    .capacity = {.types = EVERY, .channels = EVERY, .max_side = INT32_MAX, .max_bytes = SIZE_MAX},
};
REGISTER_CODEC(tiff_codec);
