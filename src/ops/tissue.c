#include "ops/tissue.h"

#include <endian.h>
#include <math.h>
#include <string.h>

#include "base/array.h"

enum {
    // Colours are judged as they would be if the glass were a grey of this brightness.
    USUAL_GLASS = 244,
    // A pixel is stained if its red, green and blue differ by this much.
    MIN_STAIN = 14,
    // Less is enough in a block of faded tissue, which has texture and no green below this value.
    MIN_FADED_STAIN = 5,
    MIN_FADED_GREEN = 160,
    // A grey pixel is glass if it is this bright, and is empty or unlit if it is this dark.
    MIN_GLASS = 180,
    MAX_BLACK = 24,

    // Texture is measured in square blocks, between cells of 2x2 pixels, which evens out noise.
    BLOCK_SIDE = 8,
    CELLS_ACROSS = BLOCK_SIDE / 2,
    CELLS = CELLS_ACROSS * CELLS_ACROSS,

    // The slide's own glass is found by counting even blocks in cubes of colours with this side.
    CUBE_SIDE = 8,
    MIN_DIM_GLASS = 128,
    CUBES_ACROSS = (256 - MIN_DIM_GLASS) / CUBE_SIDE,
    // A tint may take this much from red or blue. Stains take green, so less of that may be gone.
    MAX_TINT = 48,
    MAX_TINT_OF_GREEN = 24,
    MIN_GLASS_PERCENT = 5,
};

// In a block with texture, the green of the cells lies this far from its mean on average.
#define MIN_TEXTURE 1.0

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

// For red, green and blue, this gives what each value would be on the usual glass.
typedef struct {
    uint8_t values[3][UINT8_MAX + 1];
} Balance;

typedef struct {
    Colour mean;
    int least_green;
    bool has_texture;
} Block;

// The threads share this, and each takes a row of blocks at a time.
typedef struct {
    const Image *image;
    Roles roles;
    size_t colour_step; // It is 1 for RGB, and 0 for grey.
    Size grid;
    Block *blocks;
    Balance balance;
    TissueMap *map;
} Judging;

// A pixel that is mostly clear or masked counts as black.
static inline Colour colour_at(const Judging *judging, size_t x, size_t y) {
    Roles roles = judging->roles;
    size_t channels = judging->image->shape.channels, step = judging->colour_step;
    const uint8_t *pixel = image_row(judging->image, y) + x * channels;
    if ((roles.alpha && pixel[roles.alpha] <= UINT8_MAX / 2) ||
        (roles.has_mask && !pixel[channels - 1]))
        return colour_of(0, 0, 0);
    return colour_of(pixel[0], pixel[step], pixel[2 * step]);
}

// A block at the image's edge repeats the last row or column.
static Block block_at(const Judging *judging, size_t left, size_t top) {
    const Image *image = judging->image;
    int sums[3] = {0}, greens[CELLS] = {0}, pixels = BLOCK_SIDE * BLOCK_SIDE,
        least_green = UINT8_MAX;
    for (size_t y = 0; y < BLOCK_SIDE; y++)
        for (size_t x = 0; x < BLOCK_SIDE; x++) {
            Colour colour = colour_at(judging, min_size(left + x, image->shape.width - 1),
                                      min_size(top + y, image->shape.height - 1));
            for (size_t c = 0; c < 3; c++)
                sums[c] += colour.values[c];
            greens[y / 2 * CELLS_ACROSS + x / 2] += colour.values[1];
            least_green = colour.values[1] < least_green ? colour.values[1] : least_green;
        }
    int deviations = 0;
    for (size_t i = 0; i < CELLS; i++)
        deviations += abs(CELLS * greens[i] - sums[1]);
    return (Block){.mean =
                       colour_of((sums[0] + pixels / 2) / pixels, (sums[1] + pixels / 2) / pixels,
                                 (sums[2] + pixels / 2) / pixels),
                   .least_green = least_green,
                   .has_texture = deviations >= MIN_TEXTURE * CELLS * pixels};
}

static void measure_row(void *context, size_t row, size_t worker) {
    (void)worker;
    const Judging *judging = context;
    for (size_t column = 0; column < judging->grid.width; column++)
        judging->blocks[row * judging->grid.width + column] =
            block_at(judging, column * BLOCK_SIDE, row * BLOCK_SIDE);
}

static bool may_be_glass(Block block) {
    Colour mean = block.mean;
    return !block.has_texture && mean.least >= MIN_DIM_GLASS &&
           mean.greatest - mean.least <= MAX_TINT &&
           mean.greatest - mean.values[1] <= MAX_TINT_OF_GREEN;
}

// Glass may be tinted or dim. It shows as one pale colour without texture that covers a good part
// of the slide, which tissue never does. Pure white is left out, since missing tiles have it.
static Colour find_glass(const Block *blocks, size_t block_count) {
    struct {
        uint32_t count, sums[3];
    } cubes[CUBES_ACROSS * CUBES_ACROSS * CUBES_ACROSS] = {0}, *fullest = cubes;
    size_t scanned = 0;
    for (size_t index = 0; index < block_count; index++) {
        Block block = blocks[index];
        if (block.mean.least == UINT8_MAX)
            continue;
        scanned++;
        if (!may_be_glass(block))
            continue;
        size_t i = 0;
        for (size_t c = 0; c < 3; c++)
            i = i * CUBES_ACROSS + (size_t)(block.mean.values[c] - MIN_DIM_GLASS) / CUBE_SIDE;
        for (size_t c = 0; c < 3; c++)
            cubes[i].sums[c] += (uint32_t)block.mean.values[c];
        if (++cubes[i].count > fullest->count)
            fullest = &cubes[i];
    }
    uint32_t count = fullest->count, *sums = fullest->sums;
    if (!count || (size_t)100 * count < MIN_GLASS_PERCENT * scanned)
        return colour_of(USUAL_GLASS, USUAL_GLASS, USUAL_GLASS);
    return colour_of((int)((sums[0] + count / 2) / count), (int)((sums[1] + count / 2) / count),
                     (int)((sums[2] + count / 2) / count));
}

// Tissue only takes light away, so what is brighter than the glass counts as glass.
static Balance balance_for(Colour glass) {
    Balance balance;
    for (size_t c = 0; c < 3; c++)
        for (int value = 0, most = glass.values[c]; value <= UINT8_MAX; value++)
            balance.values[c][value] =
                (uint8_t)(value < most ? (value * USUAL_GLASS + most / 2) / most : USUAL_GLASS);
    return balance;
}

static Colour balanced(Colour colour, const Balance *balance) {
    return colour_of(balance->values[0][colour.values[0]], balance->values[1][colour.values[1]],
                     balance->values[2][colour.values[2]]);
}

static bool looks_like_tissue(Colour stored, const Balance *balance, int min_stain) {
    if (stored.greatest <= MAX_BLACK)
        return stored.greatest - stored.least >= MIN_STAIN;
    Colour colour = balanced(stored, balance);
    return colour.greatest - colour.least >= min_stain || colour.greatest < MIN_GLASS;
}

static void judge_block(const Judging *judging, Block block, size_t left, size_t top) {
    const Balance *balance = &judging->balance;
    TissueMap *map = judging->map;
    Colour mean = balanced(block.mean, balance);
    bool is_faded = block.has_texture && mean.greatest - mean.least >= MIN_FADED_STAIN &&
                    balance->values[1][block.least_green] >= MIN_FADED_GREEN;
    int min_stain = is_faded ? MIN_FADED_STAIN : MIN_STAIN;
    for (size_t y = top; y < min_size(top + BLOCK_SIDE, map->size.height); y++)
        for (size_t x = left; x < min_size(left + BLOCK_SIDE, map->size.width); x++) {
            size_t i = y * map->size.width + x;
            if (looks_like_tissue(colour_at(judging, x, y), balance, min_stain))
                map->bits[i / 8] |= (uint8_t)(1 << i % 8);
        }
}

// A row of blocks has eight rows of pixels, so its bits start at a whole byte.
static void judge_row(void *context, size_t row, size_t worker) {
    (void)worker;
    const Judging *judging = context;
    for (size_t column = 0; column < judging->grid.width; column++)
        judge_block(judging, judging->blocks[row * judging->grid.width + column],
                    column * BLOCK_SIDE, row * BLOCK_SIDE);
}

bool check_tissue_can_be_judged(Shape shape, const Metadata *metadata, Report *report) {
    Roles roles = metadata->roles;
    return (shape.type == SAMPLE_U8 && !metadata->maxval &&
            band_count(shape, roles) == colour_bands(shape, roles) + (roles.alpha > 0)) ||
           fail(
               report,
               "--tissue judges only grey or RGB pictures of 8 bits; leave it out, or first make such a picture with `ncvtool convert --type u8 --normalize`, adding --bands 0 or --bands 0,1,2 if its bands are neither grey nor RGB");
}

static Size grid_of(Size thumbnail) {
    return (Size){divide_up(thumbnail.width, BLOCK_SIDE), divide_up(thumbnail.height, BLOCK_SIDE)};
}

size_t tissue_scratch_bytes(Size thumbnail) {
    Size grid = grid_of(thumbnail);
    return grid.width * grid.height * sizeof(Block);
}

bool find_tissue(const Image *thumbnail, Roles roles, ThreadPool *threads, TissueMap *map,
                 Report *report) {
    Size size = map->size = (Size){thumbnail->shape.width, thumbnail->shape.height};
    Judging judging = {.image = thumbnail,
                       .roles = roles,
                       .colour_step = colour_bands(thumbnail->shape, roles) == 3,
                       .grid = grid_of(size),
                       .map = map};
    if (!(map->bits = array_of_zeros(tissue_map_bytes(size), 1, report)) ||
        !(judging.blocks = array_of_zeros(tissue_scratch_bytes(size), 1, report)))
        return false;
    thread_pool_run(threads, judging.grid.height, measure_row, &judging);
    judging.balance =
        balance_for(find_glass(judging.blocks, judging.grid.width * judging.grid.height));
    thread_pool_run(threads, judging.grid.height, judge_row, &judging);
    free(judging.blocks);
    return true;
}

// Counts the set bits from `first` up to, but not including, `end`.
static size_t count_bits(const uint8_t *bits, size_t first, size_t end) {
    size_t count = 0;
    for (size_t length; first < end; first += length) {
        uint64_t word;
        memcpy(&word, bits + first / 8, sizeof word);
        length = min_size(end - first, 56);
        word = le64toh(word) >> first % 8 & ((UINT64_C(1) << length) - 1);
        count += word ? (size_t)__builtin_popcountll(word) : 0;
    }
    return count;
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
    size_t first_x = (size_t)left, last_x = end_x - 1;
    for (size_t y = (size_t)top; y < end_y && first_x < end_x; y++) {
        size_t row = y * map->size.width;
        double pixels = (double)count_bits(map->bits, row + first_x, row + end_x);
        if (!pixels)
            continue;
        // The pixels at both ends lie only partly between the edges.
        if (count_bits(map->bits, row + first_x, row + first_x + 1))
            pixels -= 1 - part_between(first_x, left, right);
        if (last_x > first_x && count_bits(map->bits, row + last_x, row + end_x))
            pixels -= 1 - part_between(last_x, left, right);
        tissue += pixels * part_between(y, top, bottom);
    }
    return tissue / (across * down);
}
