// This lists the items of a HEIF file, as ISO/IEC 23008-12 defines them: its pictures, and their
// tiles, thumbnails, alpha planes and maps. libheif 1.15 does not tell how a picture is turned,
// whether it is grey or whether the file has frames, and it copies all coded pixels when it opens a
// file. So the headers are read here, and libheif only decodes.
#pragma once

#include "base/report.h"
#include "codec/heif/boxes.h"

typedef struct HeifItem HeifItem;
struct HeifItem {
    uint32_t id;
    Bytes type;
    Bytes associations; // Each is the number of a property, in `association_bytes`.
    size_t association_bytes;
    const HeifItem *alpha;
    const HeifItem *first_input; // A grid or another derived image is made of other items.
    size_t input_count;
    bool is_part; // It is hidden, or serves another picture, so it is not a page.
    bool is_premultiplied, has_gain_map, has_depth_map, has_other_map;
};

typedef struct {
    HeifItem *items; // They are sorted by their IDs.
    Box *properties;
    size_t item_count, property_count;
    const HeifItem *primary;
    Bytes locations, own_data; // These are the payloads of the iloc and idat boxes.
    bool has_stereo_views;
} HeifItems;

// `meta` is the payload of the box of that name. Release the items also after a failure.
bool heif_items_read(Bytes meta, const char *format, HeifItems *items, Report *report);
void heif_items_release(HeifItems *items);

// Takes the next property off `associations`, which starts as the item's own.
bool heif_take_property(const HeifItems *items, const HeifItem *item, Bytes *associations,
                        Box *property);
// Returns the payload of the item's first property that has this type and starts with `lead`.
Bytes heif_property(const HeifItems *items, const HeifItem *item, const char *type,
                    const char *lead);

// Returns the first part of the item's data, or nothing.
Bytes heif_first_extent(const HeifItems *items, const HeifItem *item, Bytes file);

// The primary picture is page 0. Returns NULL if there is no such page.
const HeifItem *heif_find_page(const HeifItems *items, size_t page, size_t *page_count);
