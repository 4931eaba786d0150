#include "ops/crop_scale.h"

#include <math.h>

#include "ops/slide.h"

// No image is nearly as large as this, and the sum of two such numbers still fits its type.
#define FARTHEST_EDGE 0x1p60

static int64_t nearest_edge(double edge) {
    return (int64_t)floor(fmin(fmax(edge, -FARTHEST_EDGE), FARTHEST_EDGE) + 0.5);
}

// A side that was not given stays 0.
static size_t scaled_side(size_t side, double factor) {
    return side && factor != 1 ? max_size((size_t)nearest_edge((double)side * factor), 1) : side;
}

static Size scaled_size(Size size, const double factors[2]) {
    return (Size){scaled_side(size.width, factors[0]), scaled_side(size.height, factors[1])};
}

static Size size_of_area(Area area) {
    return (Size){(size_t)area.right - (size_t)area.left, (size_t)area.bottom - (size_t)area.top};
}

// Until a step has cut something off a slide, the corner is in the pixels of its full picture.
static Area scaled_rect(Area rect, const Frame *input, const double factors[2]) {
    const Slide *slide = input->slide;
    const Placement *placement = &input->placement;
    if (!slide || !slide->counts_in_full_pixels)
        return rect;
    Size size = scaled_size(size_of_area(rect), factors);
    const double corner[] = {(double)rect.left, (double)rect.top},
                 sides[] = {(double)size.width, (double)size.height};
    int64_t starts[2];
    for (size_t axis = 0; axis < 2; axis++)
        starts[axis] = nearest_edge(!shows_whole_input(placement, slide->full)
                                        ? corner[axis]
                                        : placed_coordinate(placement, axis, corner) -
                                              (placement->scale[axis] < 0 ? sides[axis] : 0));
    return (Area){starts[0], starts[1], starts[0] + nearest_edge(sides[0]),
                  starts[1] + nearest_edge(sides[1])};
}

CropSettings crop_settings_in_pixels_of(const CropSettings *settings, const Frame *input,
                                        const double factors[2]) {
    CropSettings scaled = *settings;
    scaled.center = scaled_size(settings->center, factors);
    scaled.grid = scaled_size(settings->grid, factors);
    scaled.step = scaled_size(settings->step, factors);
    scaled.random = scaled_size(settings->random, factors);
    scaled.rect = scaled_rect(settings->rect, input, factors);
    return scaled;
}

// A side that the image's edge has not shortened gets exactly the length that was asked for.
static size_t due_side(size_t side, size_t asked, double factor) {
    if (asked && side == scaled_side(asked, factor))
        return asked;
    return min_size(scaled_side(side, 1 / factor), asked ? asked : SIZE_MAX);
}

Size due_size_of_cut(const CropSettings *settings, Area area, const double factors[2]) {
    Size own = size_of_area(area),
         asked = settings->rect_text ? size_of_area(settings->rect) : fixed_crop_size(settings);
    return (Size){due_side(own.width, asked.width, factors[0]),
                  due_side(own.height, asked.height, factors[1])};
}

Area area_at_other_size(Area area, Shape from, Shape to) {
    double across = (double)to.width / (double)from.width,
           down = (double)to.height / (double)from.height;
    return (Area){nearest_edge((double)area.left * across), nearest_edge((double)area.top * down),
                  nearest_edge((double)area.right * across),
                  nearest_edge((double)area.bottom * down)};
}
