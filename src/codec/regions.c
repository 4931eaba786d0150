#include "codec/regions.h"

#include <string.h>

// Returns the part of the image that has to be decoded to get `area`.
static Area cover(Area area, Shape image, StripPlan plan) {
    if (!plan.rows)
        return area_of_image(image);
    size_t width = plan.cell_width ? plan.cell_width : image.width;
    Area cells = {area.left - area.left % (int64_t)width,
                  plan.cell_width ? area.top - area.top % (int64_t)plan.rows : 0,
                  (int64_t)round_up((size_t)area.right, width),
                  (int64_t)round_up((size_t)area.bottom, max_size(plan.rows, plan.checked_rows))};
    return area_within(cells, area_of_image(image));
}

static size_t pixels_in(Area area) {
    return (size_t)(area.right - area.left) * (size_t)(area.bottom - area.top);
}

void regions_plan(Regions *regions, Shape image, StripPlan plan, bool needs_whole_rows) {
    const Areas *wanted = &regions->wanted;
    regions->bounds = wanted->count ? wanted->items[0] : area_of_image(image);
    size_t pixels = wanted->count ? 0 : SIZE_MAX;
    for (size_t i = 0; i < wanted->count; i++) {
        regions->bounds = area_around(regions->bounds, wanted->items[i]);
        pixels += pixels_in(cover(wanted->items[i], image, plan));
    }
    regions->covered = cover(regions->bounds, image, plan);
    regions->decoded_pixels = min_size(pixels, pixels_in(regions->covered));
    if (needs_whole_rows) {
        regions->covered.left = 0;
        regions->covered.right = (int64_t)image.width;
    }
}

bool regions_mark_cells(const Regions *regions, StripPlan plan, size_t top, size_t bottom,
                        bool *is_wanted) {
    Area strip = {regions->covered.left, (int64_t)top, regions->covered.right, (int64_t)bottom};
    size_t across = divide_up((size_t)(strip.right - strip.left), plan.cell_width);
    memset(is_wanted, false, across * divide_up(bottom - top, plan.rows));
    bool wants_any = false;
    for (size_t i = 0; i < regions->wanted.count; i++) {
        Area area = area_within(regions->wanted.items[i], strip);
        if (area_is_empty(area))
            continue;
        wants_any = true;
        size_t first = (size_t)(area.left - strip.left) / plan.cell_width,
               end = divide_up((size_t)(area.right - strip.left), plan.cell_width);
        for (size_t row = ((size_t)area.top - top) / plan.rows;
             row < divide_up((size_t)area.bottom - top, plan.rows); row++)
            memset(is_wanted + row * across + first, true, end - first);
    }
    return wants_any;
}
