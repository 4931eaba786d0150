// The PNG writers: every back end gives the same file, and libpng and zlib read the pixels back.
#include <libdeflate.h>
#include <png.h>
#include <stdlib.h>

#include "codec/png/encode.h"
#include "codec/png/write.h"
#include "harness/differential.h"

#define PNG_TYPES (TYPE_BIT(SAMPLE_U8) | TYPE_BIT(SAMPLE_U16))

typedef enum {
    PAINT_ANY,
    PAINT_NOISE,
    PAINT_SMOOTH,
    PAINT_FLAT,
    PAINT_BLACK,
    PAINT_RUNS,
    PAINT_SKEWED,
    PAINT_PATCHES,
    PAINT_COUNT,
} Paint;

// Lengths around the shortest run, a GPU thread's span, and one and two longest matches.
static size_t run_length(uint64_t *random) {
    static const size_t least[] = {1, 1, 1, 57, 256, 514, 3000};
    return least[random_below(random, COUNT_OF(least))] + random_below(random, 9);
}

// Each value is half as likely as the one before, with all others rare: too deep a Huffman tree.
static uint8_t skewed_value(uint64_t *random) {
    uint64_t bits = random_bits(random);
    return (uint8_t)(bits % 256 == 0 ? bits >> 8 : (uint64_t)__builtin_clzll(bits | 1));
}

// Each byte is that much above its left neighbour, so the values come back as residuals.
static void paint_residuals(const Image *image, Paint paint, uint64_t *random) {
    size_t left = 0, step = pixel_bytes(image->shape);
    uint8_t value = 0;
    for (size_t y = 0; y < image->shape.height; y++) {
        uint8_t *row = image_row(image, y);
        for (size_t x = 0; x < row_bytes(image->shape); x++) {
            if (left == 0) {
                left = paint == PAINT_SKEWED ? 1 : run_length(random);
                value = skewed_value(random);
            }
            left--;
            bool is_noise = paint == PAINT_PATCHES && value % 2;
            uint8_t residual = is_noise ? (uint8_t)random_bits(random) : value;
            row[x] = (uint8_t)(residual + (x >= step ? row[x - step] : 0));
        }
    }
}

static Image painted(Trial *trial, Shape shape, Paint paint) {
    static const Content contents[] = {CONTENT_ANY, CONTENT_NOISE, CONTENT_SMOOTH, CONTENT_WHITE};
    Executor *host = exec_host(trial->exec);
    Image image = exec_alloc_image(host, shape);
    uint64_t random = random_bits(&trial->random);
    if (!exec_is_live(host))
        return image;
    if (paint < COUNT_OF(contents))
        fill_content(&image, contents[paint], random, test_threads());
    else if (paint == PAINT_BLACK)
        memset(image.data, 0, image.pitch * shape.height);
    else
        paint_residuals(&image, paint, &random);
    return image;
}

typedef struct {
    const Bytes *part, *end;
    size_t used; // of that part
} Unread;

static void read_bytes(png_structp reader, png_bytep target, size_t size) {
    Unread *unread = png_get_io_ptr(reader);
    while (size) {
        CHECK(unread->part < unread->end);
        size_t part = min_size(size, unread->part->size - unread->used);
        memcpy(target, unread->part->data + unread->used, part);
        target += part;
        size -= part;
        unread->used += part;
        if (unread->used == unread->part->size)
            *unread = (Unread){unread->part + 1, unread->end, 0};
    }
}

// Files may be too large to copy. Adler-32, since a CRC over whole chunks cancels their own.
static void compare_file(Trial *trial, const EncodedFile *file) {
    uint64_t digest[2] = {0};
    for (size_t i = 0; i < file->part_count; i++) {
        Bytes part = file->parts[i];
        digest[0] += part.size;
        digest[1] ^= libdeflate_adler32(1, part.data, part.size);
        digest[1] = random_bits(&digest[1]);
    }
    trial_result_bytes(trial, digest, sizeof digest);
}

// Warnings too: libpng only warns of a wrong Adler-32 or of bytes left over.
static void complain(png_structp reader, png_const_charp message) {
    (void)reader;
    test_fail("libpng: %s", message);
}

static void check_reads_back(const EncodedFile *file, const Image *image) {
    Unread unread = {file->parts, file->parts + file->part_count, 0};
    png_structp reader = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, complain, complain);
    png_infop header = png_create_info_struct(reader);
    png_set_user_limits(reader, INT32_MAX, INT32_MAX);
    png_set_read_fn(reader, &unread, read_bytes);
    png_read_info(reader, header);
    png_set_swap(reader);
    Shape shape = {png_get_image_width(reader, header), png_get_image_height(reader, header),
                   png_get_channels(reader, header),
                   png_get_bit_depth(reader, header) == 16 ? SAMPLE_U16 : SAMPLE_U8};
    CHECK(same_shape(shape, image->shape));
    uint8_t *row = malloc(row_bytes(shape));
    CHECK(row);
    for (size_t y = 0; y < shape.height; y++) {
        png_read_row(reader, row, NULL);
        CHECK_THAT(memcmp(row, image_row(image, y), row_bytes(shape)) == 0, "row %zu differs", y);
    }
    png_read_end(reader, NULL);
    CHECK(unread.part == unread.end);
    free(row);
    png_destroy_read_struct(&reader, &header, NULL);
}

enum {
    MAX_IMAGES = 19, // more than one launch takes
};

// `images` are the trial's inputs, which the reference run has in host memory.
static void write_inputs(Trial *trial, const Image *images, size_t count, bool is_small) {
    EncodedFile files[MAX_IMAGES] = {0};
    png_write_images(trial->exec, &(WriteOptions){.compresses_harder = is_small}, &(Metadata){0},
                     images, count, files);
    for (size_t i = 0; i < count && exec_is_live(trial->exec); i++) {
        if (trial->is_reference)
            check_reads_back(&files[i], &images[i]);
        compare_file(trial, &files[i]);
    }
}

static void write_and_compare(Trial *trial, const Image *original, bool is_small) {
    Image input = trial_input_from(trial, original);
    write_inputs(trial, &input, 1, is_small);
}

static void write_fast(Trial *trial) {
    Image image = painted(trial, trial->shape, (Paint)trial->variant);
    write_and_compare(trial, &image, false);
}

static void write_small(Trial *trial) {
    Image image = painted(trial, trial->shape, PAINT_ANY);
    write_and_compare(trial, &image, true);
}

static void write_many(Trial *trial) {
    Image images[MAX_IMAGES];
    for (size_t i = 0; i < MAX_IMAGES; i++) {
        Shape shape = resized(trial->shape, divide_up(trial->shape.width, i + 1),
                              divide_up(trial->shape.height, i + 1));
        Image image = painted(trial, shape, (Paint)(i % PAINT_COUNT));
        images[i] = trial_input_from(trial, &image);
    }
    write_inputs(trial, images, MAX_IMAGES, trial->variant);
}

static const Differential fast = {.body = write_fast, .variants = PAINT_COUNT, .types = PNG_TYPES};

TEST(png_write_fast) {
    differential(&fast);
}

TEST(png_write_small) {
    differential(&(Differential){
        .body = write_small, .types = PNG_TYPES, .rounds = 1, .skips_long_shapes = true});
}

// Rows of noise that repeat further back than a run sees: libdeflate wins, in several chunks.
static void write_small_in_chunks(Trial *trial) {
    Image image = painted(trial, trial->shape, PAINT_NOISE);
    for (size_t y = 0; y < image.shape.height && exec_is_live(trial->exec); y++)
        memcpy(image_row(&image, y) + row_bytes(image.shape) / 2, image_row(&image, y),
               row_bytes(image.shape) / 2);
    write_and_compare(trial, &image, true);
}

TEST(png_write_small_in_chunks) {
    differential_case(&(Differential){.body = write_small_in_chunks},
                      (Shape){1500, 1500, 1, SAMPLE_U8}, 0);
}

// Strips that end with a row, a byte before or after it, in the middle of a sample, and several
// times within one row; and last strips of a single byte.
TEST(png_write_strip_edges) {
    const size_t strip = PNG_STRIP_BYTES;
    const Shape shapes[] = {
        {strip - 1, 2, 1, SAMPLE_U8},   {strip, 1, 1, SAMPLE_U8}, {strip - 2, 3, 1, SAMPLE_U8},
        {strip / 2, 3, 1, SAMPLE_U16},  {strip, 2, 3, SAMPLE_U8}, {1, strip / 2 + 1, 1, SAMPLE_U8},
        {33, strip / 16, 1, SAMPLE_U8}, {301, 53, 3, SAMPLE_U16},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        for (size_t paint = 0; paint < PAINT_COUNT; paint++)
            if (!test_is_quick || (i + paint) % 4 == 0)
                differential_case(&fast, shapes[i], paint);
}

// The windows show two values, and every other byte gets a longest codeword.
static void write_misleading_windows(Trial *trial) {
    Image image = painted(trial, trial->shape, PAINT_BLACK);
    uint64_t random = trial->random;
    for (uint32_t x = 1; x < image.shape.width && exec_is_live(trial->exec); x++) {
        uint32_t at = (x + 1) % PNG_STRIP_BYTES;
        bool is_in_window = at - png_window_start(at / PNG_STRETCH_BYTES) < PNG_WINDOW_BYTES;
        size_t residual = is_in_window ? x % 2 : 2 + random_below(&random, PNG_SMALL_BIAS - 2);
        image.data[x] = (uint8_t)(image.data[x - 1] + residual);
    }
    write_and_compare(trial, &image, false);
}

TEST(png_write_misleading_windows) {
    differential_case(&(Differential){.body = write_misleading_windows},
                      (Shape){2ul * PNG_STRIP_BYTES, 1, 1, SAMPLE_U8}, 0);
}

TEST(png_write_many_images_at_once) {
    for (size_t is_small = 0; is_small < 2; is_small++)
        differential_case(&(Differential){.body = write_many}, (Shape){211, 160, 3, SAMPLE_U8},
                          is_small);
}

// Noise, so that the file too passes 4 GiB.
static void write_noise(Trial *trial) {
    Image input = trial_input(trial, trial->shape, CONTENT_NOISE);
    write_inputs(trial, &input, 1, false);
}

HUGE_TEST(png_write_huge) {
    differential_case(&(Differential){.body = write_noise}, huge_shape(SAMPLE_U16, 4), 0);
}
