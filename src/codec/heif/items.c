#include "codec/heif/items.h"

#include <stdlib.h>

#include "base/array.h"
#include "codec/flaws.h"

enum {
    MAX_ITEMS = 20000, // This is libheif's limit, for items and for properties.
};

static size_t count_boxes(Bytes boxes) {
    size_t count = 0;
    for (Box box; count <= MAX_ITEMS && take_box(&boxes, &box);)
        count++;
    return count;
}

// Takes the start of a full box, and returns the size of the IDs in it, which have 32 bits from
// version `first_wide` on.
static size_t take_id_bytes(Bytes *payload, uint32_t first_wide) {
    return take_integer(payload, FULL_BOX_BYTES) >> 24 < first_wide ? 2 : 4;
}

static int compare_ids(const void *a, const void *b) {
    uint32_t first = ((const HeifItem *)a)->id, second = ((const HeifItem *)b)->id;
    return (first > second) - (first < second);
}

static HeifItem *take_item(const HeifItems *items, Bytes *rest, size_t id_bytes) {
    return bsearch(&(HeifItem){.id = take_integer(rest, id_bytes)}, items->items, items->item_count,
                   sizeof(HeifItem), compare_ids);
}

static bool is_picture(Bytes type) {
    static const char *const types[] = {"hvc1", "av01", "grid", "iden", "iovl",
                                        "avc1", "vvc1", "jpeg", "j2k1", "unci"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (bytes_match(type, 0, types[i], 4))
            return true;
    return false;
}

static void read_entries(Bytes entries, HeifItems *items) {
    for (Box entry; take_box(&entries, &entry);) {
        Bytes rest = entry.payload;
        bool is_hidden = big_endian_at(rest, 0, FULL_BOX_BYTES) & 1;
        uint32_t id = take_integer(&rest, take_id_bytes(&rest, 3));
        Bytes type = bytes_from(rest, 2);
        items->items[items->item_count++] =
            (HeifItem){.id = id, .type = type, .is_part = is_hidden || !is_picture(type)};
    }
    qsort(items->items, items->item_count, sizeof(HeifItem), compare_ids);
}

static void read_associations(Bytes rest, HeifItems *items) {
    size_t bytes = big_endian_at(rest, 0, FULL_BOX_BYTES) & 1 ? 2 : 1;
    size_t id_bytes = take_id_bytes(&rest, 1);
    for (uint32_t left = take_integer(&rest, 4); left && rest.size; left--) {
        HeifItem *item = take_item(items, &rest, id_bytes);
        size_t size = take_integer(&rest, 1) * bytes;
        if (item) {
            item->associations = (Bytes){rest.data, size <= rest.size ? size : 0};
            item->association_bytes = bytes;
        }
        rest = bytes_from(rest, size);
    }
}

static bool mentions(Bytes text, const char *word) {
    return text.size && memmem(text.data, text.size, word, strlen(word));
}

// `kind` is the URN that says what the auxiliary image holds.
static void attach_auxiliary(const HeifItem *auxiliary, Bytes kind, HeifItem *picture) {
    if (mentions(kind, ":auxid:1") || mentions(kind, ":auxiliary:alpha"))
        picture->alpha = auxiliary;
    else if (mentions(kind, ":auxid:2") || mentions(kind, ":auxiliary:depth"))
        picture->has_depth_map = true;
    else if (mentions(kind, "gainmap"))
        picture->has_gain_map = true;
    else
        picture->has_other_map = true;
}

static void attach_input(HeifItem *derived, HeifItem *input) {
    bool is_first = derived->input_count++ == 0;
    if (is_first)
        derived->first_input = input;
    // The inputs of a tone map are a picture and then its gain map.
    if (is_first && HAS_AT(derived->type, 0, "tmap"))
        input->has_gain_map = true;
    else
        input->is_part = true;
}

static void read_references(Bytes references, HeifItems *items) {
    size_t id_bytes = take_id_bytes(&references, 1);
    for (Box box; take_box(&references, &box);) {
        HeifItem *from = take_item(items, &box.payload, id_bytes);
        if (!from)
            continue;
        from->is_part |= BOX_IS(box, "thmb") || BOX_IS(box, "auxl");
        from->is_premultiplied |= BOX_IS(box, "prem");
        Bytes kind = BOX_IS(box, "auxl") ? heif_property(items, from, "auxC", "") : (Bytes){0};
        kind.size = min_size(kind.size, UINT8_MAX);
        for (uint32_t left = take_integer(&box.payload, 2); left && box.payload.size; left--) {
            HeifItem *to = take_item(items, &box.payload, id_bytes);
            if (to && BOX_IS(box, "auxl"))
                attach_auxiliary(from, kind, to);
            else if (to && BOX_IS(box, "dimg"))
                attach_input(from, to);
        }
    }
}

// The two views of a stereo pair, and other codings of the primary picture, are not pages.
static void read_groups(Bytes groups, HeifItems *items) {
    enum {
        FIRST_MEMBER = FULL_BOX_BYTES + 8, // The group's ID and its size come first.
    };
    for (Box group; take_box(&groups, &group);) {
        Bytes members = bytes_from(group.payload, FIRST_MEMBER);
        bool are_parts = BOX_IS(group, "ster");
        items->has_stereo_views |= are_parts;
        for (Bytes rest = members; BOX_IS(group, "altr") && rest.size;)
            are_parts |= take_integer(&rest, 4) == items->primary->id;
        while (are_parts && members.size) {
            HeifItem *member = take_item(items, &members, 4);
            if (member)
                member->is_part = true;
        }
    }
}

bool heif_items_read(Bytes meta, const char *format, HeifItems *items, Report *report) {
    Bytes boxes = bytes_from(meta, FULL_BOX_BYTES), entries = find_box(boxes, "iinf");
    Bytes item_properties = find_box(boxes, "iprp"), primary = find_box(boxes, "pitm");
    Bytes properties = find_box(item_properties, "ipco");
    take_integer(&entries, take_id_bytes(&entries, 1));
    size_t item_count = count_boxes(entries), property_count = count_boxes(properties);
    *items = (HeifItems){.locations = find_box(boxes, "iloc"), .own_data = find_box(boxes, "idat")};
    if (max_size(item_count, property_count) > MAX_ITEMS)
        return fail_corrupt(report, format, "it has more than %d items or properties", MAX_ITEMS);
    if (!item_count || !property_count)
        return fail_corrupt(report, format, "it lists no pictures, or none of their properties");
    if (!(items->items = array_of_zeros(item_count, sizeof(HeifItem), report)) ||
        !(items->properties = array_of_zeros(property_count, sizeof(Box), report)))
        return false;
    read_entries(entries, items);
    for (Box box; take_box(&properties, &box);)
        items->properties[items->property_count++] = box;
    for (Box box; take_box(&item_properties, &box);)
        if (BOX_IS(box, "ipma"))
            read_associations(box.payload, items);
    if (!(items->primary = take_item(items, &primary, take_id_bytes(&primary, 1))))
        return fail_corrupt(report, format, "its primary picture is missing");
    read_references(find_box(boxes, "iref"), items);
    read_groups(find_box(boxes, "grpl"), items);
    return true;
}

void heif_items_release(HeifItems *items) {
    free(items->items);
    free(items->properties);
}

bool heif_take_property(const HeifItems *items, const HeifItem *item, Bytes *associations,
                        Box *property) {
    while (associations->size) {
        // The top bit says whether the property is essential, and the number counts from 1.
        size_t number = take_integer(associations, item->association_bytes) &
                        (item->association_bytes == 1 ? INT8_MAX : INT16_MAX);
        if (number && number <= items->property_count) {
            *property = items->properties[number - 1];
            return true;
        }
    }
    return false;
}

Bytes heif_property(const HeifItems *items, const HeifItem *item, const char *type,
                    const char *lead) {
    Box box;
    for (Bytes rest = item->associations; heif_take_property(items, item, &rest, &box);)
        if (bytes_match(box.type, 0, type, 4) && bytes_match(box.payload, 0, lead, strlen(lead)))
            return box.payload;
    return (Bytes){0};
}

static uint64_t take_wide_integer(Bytes *rest, size_t size) {
    uint64_t high = size > 4 ? take_integer(rest, size - 4) : 0;
    return high << 32 | take_integer(rest, min_size(size, 4));
}

Bytes heif_first_extent(const HeifItems *items, const HeifItem *item, Bytes file) {
    Bytes rest = items->locations;
    bool has_methods = big_endian_at(rest, 0, 1) > 0;
    size_t id_bytes = take_id_bytes(&rest, 2), sizes = take_integer(&rest, 2);
    size_t offset_bytes = sizes >> 12, length_bytes = sizes >> 8 & 15, base_bytes = sizes >> 4 & 15,
           index_bytes = has_methods ? sizes & 15 : 0;
    for (uint32_t left = take_integer(&rest, id_bytes); left && rest.size; left--) {
        uint32_t id = take_integer(&rest, id_bytes);
        bool is_in_file = !has_methods || take_integer(&rest, 2) % 16 == 0;
        rest = bytes_from(rest, 2);
        uint64_t base = take_wide_integer(&rest, base_bytes);
        size_t extent_count = take_integer(&rest, 2);
        if (id == item->id && extent_count) {
            rest = bytes_from(rest, index_bytes);
            Bytes data = bytes_from(is_in_file ? file : items->own_data,
                                    base + take_wide_integer(&rest, offset_bytes));
            uint64_t length = take_wide_integer(&rest, length_bytes);
            return (Bytes){data.data, length ? min_size(length, data.size) : data.size};
        }
        rest = bytes_from(rest, extent_count * (index_bytes + offset_bytes + length_bytes));
    }
    return (Bytes){0};
}

const HeifItem *heif_find_page(const HeifItems *items, size_t page, size_t *page_count) {
    const HeifItem *found = page == 0 ? items->primary : NULL;
    *page_count = 1;
    for (const HeifItem *item = items->items; item < items->items + items->item_count; item++)
        if (item != items->primary && !item->is_part && (*page_count)++ == page)
            found = item;
    return found;
}
