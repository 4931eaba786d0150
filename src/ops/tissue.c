#include "ops/tissue.h"

#include <math.h>

#include "base/array.h"

enum {
    // A pixel is stained if its red, green and blue differ by this much.
    MIN_STAIN = 14,
    // A grey pixel is glass if it is this bright, and is empty or unlit if it is this dark.
    MIN_GLASS = 180,
    MAX_BLACK = 24,

    // Tinted glass is found by counting pale pixels in cubes of colours with this side.
    CUBE_SIDE = 8,
    MIN_PALE = 200,
    CUBES_ACROSS = (256 - MIN_PALE) / CUBE_SIDE,
    MAX_TINT = 24,
    MAX_TINT_DISTANCE = 10,
    MIN_GLASS_PERCENT = 10,
};

typedef struct {
    int values[3];
    int least, greatest;
} Colour;

static Colour colour_of(int red, int green, int blue) {
    Colour colour = {{red, green, blue}, red, red};
    for (size_t c = 1; c < 3; c++) {
        colour.least = colour.values[c] < colour.least ? colour.values[c] : colour.least;
        colour.greatest = colour.values[c] > colour.greatest ? colour.values[c] : colour.greatest;
    }
    return colour;
}

// A pixel that is mostly clear or masked counts as black.
static Colour colour_at(const Image *image, Roles roles, size_t x, size_t y) {
    size_t channels = image->shape.channels, step = colour_bands(image->shape, roles) == 3;
    const uint8_t *pixel = image_row(image, y) + x * channels;
    if ((roles.alpha && pixel[roles.alpha] <= UINT8_MAX / 2) ||
        (roles.has_mask && !pixel[channels - 1]))
        return colour_of(0, 0, 0);
    return colour_of(pixel[0], pixel[step], pixel[2 * step]);
}

static int middle_of_cube(size_t index) {
    return MIN_PALE + (int)(index % CUBES_ACROSS) * CUBE_SIDE + CUBE_SIDE / 2;
}

// Some scanners give glass a tint. It then shows as one pale colour that covers much of the slide,
// which tissue never does. Returns false if there is no such colour.
static bool find_tint(const Image *image, Roles roles, Colour *tint) {
    size_t counts[CUBES_ACROSS * CUBES_ACROSS * CUBES_ACROSS] = {0};
    for (size_t y = 0; y < image->shape.height; y++)
        for (size_t x = 0; x < image->shape.width; x++) {
            Colour colour = colour_at(image, roles, x, y);
            if (colour.least < MIN_PALE)
                continue;
            size_t cube = 0;
            for (size_t c = 3; c-- > 0;)
                cube = cube * CUBES_ACROSS + (size_t)(colour.values[c] - MIN_PALE) / CUBE_SIDE;
            counts[cube]++;
        }
    size_t most = 0;
    for (size_t cube = 0; cube < COUNT_OF(counts); cube++) {
        Colour colour = colour_of(middle_of_cube(cube), middle_of_cube(cube / CUBES_ACROSS),
                                  middle_of_cube(cube / CUBES_ACROSS / CUBES_ACROSS));
        int spread = colour.greatest - colour.least;
        if (spread && spread <= MAX_TINT && counts[cube] > most) {
            most = counts[cube];
            *tint = colour;
        }
    }
    return 100 * most >= MIN_GLASS_PERCENT * image->shape.width * image->shape.height;
}

static bool is_near(Colour colour, Colour tint) {
    bool is_near = true;
    for (size_t c = 0; c < 3; c++)
        is_near &= abs(colour.values[c] - tint.values[c]) <= MAX_TINT_DISTANCE;
    return is_near;
}

static bool looks_like_tissue(Colour colour) {
    return colour.greatest - colour.least >= MIN_STAIN ||
           (colour.greatest > MAX_BLACK && colour.greatest < MIN_GLASS);
}

bool check_tissue_can_be_judged(Shape shape, const Metadata *metadata, Report *report) {
    Roles roles = metadata->roles;
    return (shape.type == SAMPLE_U8 && !metadata->maxval &&
            band_count(shape, roles) == colour_bands(shape, roles) + (roles.alpha > 0)) ||
           fail(report, "--tissue judges only grey or RGB pictures of 8 bits; leave it out, or "
                        "convert this image first");
}

bool find_tissue(const Image *thumbnail, Roles roles, TissueMap *map, Report *report) {
    Size size = map->size = (Size){thumbnail->shape.width, thumbnail->shape.height};
    if (!(map->bits = array_of_zeros(divide_up(size.width * size.height, 8), 1, report)))
        return false;
    Colour tint = {0};
    bool has_tint = find_tint(thumbnail, roles, &tint);
    for (size_t y = 0, i = 0; y < size.height; y++)
        for (size_t x = 0; x < size.width; x++, i++) {
            Colour colour = colour_at(thumbnail, roles, x, y);
            if (looks_like_tissue(colour) && !(has_tint && is_near(colour, tint)))
                map->bits[i / 8] |= (uint8_t)(1 << i % 8);
        }
    return true;
}

// Returns how much of the pixel at `index` lies between the two edges.
static double part_between(size_t index, double from, double to) {
    double start = (double)index, end = start + 1;
    return (end < to ? end : to) - (start > from ? start : from);
}

double tissue_area(const TissueMap *map, Shape slide, const Placement *placement) {
    double across = (double)map->size.width / (double)slide.width,
           down = (double)map->size.height / (double)slide.height;
    double left = placement->seen_from[0] * across, right = placement->seen_to[0] * across,
           top = placement->seen_from[1] * down, bottom = placement->seen_to[1] * down, tissue = 0;
    if (right <= left || bottom <= top)
        return 0;
    size_t end_x = min_size((size_t)ceil(right), map->size.width),
           end_y = min_size((size_t)ceil(bottom), map->size.height);
    for (size_t y = (size_t)top; y < end_y; y++)
        for (size_t x = (size_t)left, i = y * map->size.width + x; x < end_x; x++, i++)
            if (map->bits[i / 8] >> i % 8 & 1)
                tissue += part_between(x, left, right) * part_between(y, top, bottom);
    return tissue / (across * down);
}
