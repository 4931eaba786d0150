// This registers HEIC and AVIF, which are HEIF files whose pictures are coded in HEVC and in AV1.
#include "codec/flaws.h"
#include "codec/heif/decode.h"
#include "codec/heif/picture.h"
#include "codec/joined.h"
#include "codec/source.h"

enum {
    MAX_BRANDS = 64,
};

// `brands` are names of four letters each, with nothing between them.
static bool has_a_brand(Bytes file, const char *brands) {
    if (!HAS_AT(file, 4, "ftyp"))
        return false;
    size_t end = min_size(big_endian_at(file, 0, 4), BOX_HEADER_BYTES + 4 * MAX_BRANDS);
    for (size_t offset = BOX_HEADER_BYTES; offset < end; offset += 4)
        for (const char *brand = brands; *brand; brand += 4)
            if (bytes_match(file, offset, brand, 4))
                return true;
    return false;
}

static bool has_avif_signature(Bytes file) {
    return has_a_brand(file, "avifavis");
}

static bool has_heic_signature(Bytes file) {
    return has_a_brand(file, "heicheixheimheishevchevxmif1msf1") && !has_avif_signature(file);
}

// Returns the number of samples in the first track.
static size_t count_frames(Bytes boxes) {
    static const char *const path[] = {"moov", "trak", "mdia", "minf", "stbl", "stsz"};
    for (size_t i = 0; i < COUNT_OF(path); i++)
        boxes = find_box(boxes, path[i]);
    return big_endian_at(boxes, FULL_BOX_BYTES + 4, 4);
}

static void warn_of_other_parts(const HeifItems *items, const HeifItem *item, size_t frame_count,
                                Report *report) {
    if (frame_count > 1)
        add_warning(report, "this file holds %zu frames, and only its still picture is read",
                    frame_count);
    if (items->has_stereo_views)
        add_warning(report, "this file holds a stereo pair, and only its main picture is read");
    if (item->has_gain_map)
        warn_of_gain_map(report);
    if (item->has_depth_map || item->has_other_map)
        add_warning(report, "its %s not kept",
                    !item->has_other_map  ? "depth map is"
                    : item->has_depth_map ? "depth map and other auxiliary images are"
                                          : "auxiliary images, such as mattes, are");
}

static bool open_page(Source *source, const HeifItems *items, Report *report) {
    const ReadOptions *options = &source->options;
    size_t page = options->page + (options->page_choice == PAGE_OTHER_PART);
    const HeifItem *item = heif_find_page(items, page, &source->page_count);
    source->other_part_count = source->page_count - 1;
    if (!item)
        return fail_no_page(report, page, source->page_count);
    if (options->page_choice == PAGE_ONLY && source->page_count > 1)
        return fail_many_pages(report, source->page_count, "", options->is_in_archive);
    if (warns_of_other_pictures(options))
        warn_of_other_parts(items, item, PARSED(source, HeifPicture)->frame_count, report);
    return heif_describe(source, items, item, report);
}

static bool open_heif(Source *source, Report *report) {
    Bytes trailer = after_boxes(source->file);
    Bytes file = {source->file.data, source->file.size - trailer.size},
          meta = find_box(file, "meta");
    size_t frame_count = count_frames(file);
    *PARSED(source, HeifPicture) = (HeifPicture){.file = file, .frame_count = frame_count};
    if (!meta.size && frame_count)
        return fail_unsupported(report, "a HEIF sequence without a still picture");
    if (!meta.size || HAS_AT(trailer, 4, "mdat"))
        return fail_truncated(report, source->codec->name);
    HeifItems items = {0};
    bool is_open = check_not_joined(trailer, report) &&
                   heif_items_read(meta, source->codec->name, &items, report) &&
                   open_page(source, &items, report);
    heif_items_release(&items);
    return is_open;
}

static size_t count_pictures(const Source *source) {
    return max_size(source->page_count, PARSED(source, const HeifPicture)->frame_count);
}

static const Codec heic_codec = {
    .name = "heic",
    .title = "HEIC",
    .other_extensions = (const char *const[]){"heif", "hif", NULL},
    .rank = 47,
    .has_signature = has_heic_signature,
    .after_end = after_boxes,
    .open = open_heif,
    .decode = heif_decode_picture,
    .count_pages = count_pictures,
    .has_pages = true,
    .stand_in = "jpg",
};
REGISTER_CODEC(heic_codec);

static const Codec avif_codec = {
    .name = "avif",
    .title = "AVIF",
    .rank = 48,
    .has_signature = has_avif_signature,
    .after_end = after_boxes,
    .open = open_heif,
    .decode = heif_decode_picture,
    .count_pages = count_pictures,
    .has_pages = true,
    .stand_in = "jpg",
};
REGISTER_CODEC(avif_codec);
