#include "jpeg_files.h"

#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

#include "codec/source.h"
#include "cpu/runtime.h"
#include "random.h"
#include "test.h"

void paint_waves(const Image *image, uint64_t random) {
    for (size_t y = 0; y < image->shape.height; y++)
        for (size_t i = 0; i < row_bytes(image->shape); i++) {
            size_t x = i / image->shape.channels, channel = i % image->shape.channels;
            int phase = (int)((x * (2 + 3 * channel) + y * (7 - 2 * channel)) % 400);
            image_row(image, y)[i] =
                (uint8_t)(abs(phase - 200) + (int)random_below(&random, 8) + 24);
        }
}

static void paint_stripes(const Image *image, size_t stripe_width) {
    for (size_t y = 0; y < image->shape.height; y++)
        for (size_t i = 0; i < row_bytes(image->shape); i++)
            image_row(image, y)[i] = i / image->shape.channels / stripe_width % 2 ? 250 : 255;
}

// Noise at full quality fills blocks to their last coefficient, so that no code ends them and wrong
// guesses last long. White repeats a few bits, so that they last for ever.
Recipe any_recipe(size_t kind, size_t most_side, uint64_t *random) {
    static const Content contents[] = {CONTENT_ANY, CONTENT_NOISE, CONTENT_WHITE, CONTENT_EXTREMES,
                                       CONTENT_SMOOTH};
    static const int qualities[] = {100, 90, 75, 20};
    static const unsigned intervals[] = {0, 0, 0, 1, 7, 300};
    return (Recipe){32 + random_below(random, most_side - 31),
                    32 + random_below(random, most_side - 31),
                    kind % SAMPLINGS,
                    contents[kind % COUNT_OF(contents)],
                    qualities[random_below(random, COUNT_OF(qualities))],
                    intervals[random_below(random, COUNT_OF(intervals))],
                    kind % 3 == 0,
                    kind % 8 == 0,
                    0,
                    SCRIPT_SEQUENTIAL,
                    false,
                    kind % 8 == 5};
}

enum {
    MAX_SCRIPT_SCANS = 256,
    // After this many scans, each band is as wide as it may be, so that the script ends in time.
    MAX_NARROW_SCANS = 40,
    UNSEEN = -1,
};

// Each scan gives the next bits of a coefficient that lacks some, and of some of its neighbours
// that are just as far. Returns the number of scans.
static int write_script(jpeg_scan_info *scans, int components, uint64_t random) {
    int low_bits[3][DCTSIZE2], count = 0, unfinished = components * DCTSIZE2;
    size_t depths = 1 + random_below(&random, 5), narrowness = random_below(&random, 3);
    memset(low_bits, UNSEEN, sizeof low_bits);
    while (unfinished) {
        int component = (int)random_below(&random, (size_t)components), *own = low_bits[component];
        int index = own[0] == UNSEEN ? 0 : (int)random_below(&random, DCTSIZE2), high = own[index];
        if (high == 0)
            continue;
        jpeg_scan_info *scan = &scans[count++];
        *scan =
            (jpeg_scan_info){.Ss = index,
                             .Se = index,
                             .Ah = high == UNSEEN ? 0 : high,
                             .Al = high == UNSEEN ? (int)random_below(&random, depths) : high - 1};
        size_t odds = count < MAX_NARROW_SCANS ? narrowness : 0;
        while (scan->Ss > 1 && own[scan->Ss - 1] == high && random_below(&random, 50) >= odds)
            scan->Ss--;
        while (index && scan->Se + 1 < DCTSIZE2 && own[scan->Se + 1] == high &&
               random_below(&random, 50) >= odds)
            scan->Se++;
        for (int other = 0; other < components; other++) {
            if (other != component &&
                (index || low_bits[other][0] != high || !random_below(&random, 3)))
                continue;
            scan->component_index[scan->comps_in_scan++] = other;
            for (int i = scan->Ss; i <= scan->Se; i++)
                unfinished -= (low_bits[other][i] = scan->Al) == 0;
        }
    }
    return count;
}

static Bytes compress(const Image *image, Recipe recipe, uint64_t seed) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct encoder = {.err = jpeg_std_error(&errors)};
    unsigned char *bytes = NULL;
    unsigned long size = 0;
    jpeg_create_compress(&encoder);
    jpeg_mem_dest(&encoder, &bytes, &size);
    encoder.image_width = (JDIMENSION)image->shape.width;
    encoder.image_height = (JDIMENSION)image->shape.height;
    encoder.input_components = (int)image->shape.channels;
    encoder.in_color_space = image->shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&encoder);
    if (recipe.is_rgb && recipe.sampling == 1)
        jpeg_set_colorspace(&encoder, JCS_RGB);
    bool is_2x2 = recipe.sampling == 3 || (recipe.sampling == 0 && recipe.is_grey_2x2);
    encoder.comp_info[0].h_samp_factor = is_2x2 || recipe.sampling == 2 ? 2 : 1;
    encoder.comp_info[0].v_samp_factor = is_2x2 ? 2 : 1;
    jpeg_set_quality(&encoder, recipe.quality, TRUE);
    encoder.optimize_coding = recipe.has_own_codes;
    encoder.restart_interval = recipe.restart_interval;
    encoder.restart_in_rows = recipe.restarts_in_rows;
    jpeg_scan_info scans[MAX_SCRIPT_SCANS];
    if (recipe.script == SCRIPT_SEEDED) {
        encoder.num_scans = write_script(scans, encoder.num_components, seed);
        encoder.scan_info = scans;
    } else if (recipe.script != SCRIPT_SEQUENTIAL) {
        jpeg_simple_progression(&encoder);
        encoder.num_scans -= recipe.script == SCRIPT_UNFINISHED;
    }
    jpeg_start_compress(&encoder, TRUE);
    for (size_t y = 0; y < image->shape.height; y++)
        jpeg_write_scanlines(&encoder, (JSAMPROW[]){image_row(image, y)}, 1);
    jpeg_finish_compress(&encoder);
    jpeg_destroy_compress(&encoder);
    return (Bytes){bytes, size};
}

static Image heap_image(Shape shape) {
    return (Image){shape, malloc(packed_bytes(shape)), row_bytes(shape), MEMORY_PAGEABLE};
}

Bytes cook_jpeg(Recipe recipe, uint64_t seed) {
    Image image =
        heap_image((Shape){recipe.width, recipe.height, recipe.sampling ? 3 : 1, SAMPLE_U8});
    if (recipe.stripe_width)
        paint_stripes(&image, recipe.stripe_width);
    else if (recipe.content == CONTENT_ANY)
        paint_waves(&image, seed);
    else
        fill_content(&image, recipe.content, seed, NULL);
    Bytes file = compress(&image, recipe, seed);
    free(image.data);
    return file;
}

static uint8_t *after_marker(uint8_t *file, size_t size, const char *marker) {
    uint8_t *found = memmem(file, size, marker, 2);
    return found ? found + 2 : NULL;
}

static uint8_t *after_any_marker(uint8_t *file, size_t size, const char *marker, uint64_t *random) {
    uint8_t *chosen = NULL, *next = file;
    for (size_t seen = 1; (next = after_marker(next, size - (size_t)(next - file), marker)); seen++)
        chosen = random_below(random, seen) ? chosen : next;
    return chosen;
}

static size_t damage_script(uint8_t *file, size_t size, Damage how, uint64_t *random) {
    uint8_t *segment =
        after_any_marker(file, size, how == FLIP_IN_LATER_TABLE ? "\xff\xc4" : "\xff\xda", random);
    if (how != SCAN_LEFT_OUT) {
        size_t place = random_below(random, segment[1]);
        segment[place] ^= (uint8_t)(1 << random_below(random, 8));
        return size;
    }
    // The scan ends at the next marker that is no restart.
    uint8_t *end = segment;
    while (end[0] != 0xff || end[1] == 0 || (end[1] & 0xf8) == JPEG_RST0)
        end++;
    memmove(segment - 2, end, size - (size_t)(end - file));
    return size - (size_t)(end - segment + 2);
}

size_t damage_jpeg(uint8_t *file, size_t size, Damage how, uint64_t *random) {
    if (how >= DAMAGE_KINDS)
        return damage_script(file, size, how, random);
    uint8_t *frame = after_marker(file, size, "\xff\xc0");
    frame = frame ? frame : after_marker(file, size, "\xff\xc2");
    size_t codes = (size_t)(after_marker(file, size, "\xff\xda") - file) + 12;
    size_t place = codes + random_below(random, size - codes - 2);
    size_t gap = how == CUT_IN_CODES ? 1 + random_below(random, size - 2 - place) : 0;
    uint8_t bit = (uint8_t)(1 << random_below(random, 8));
    memmove(file + place, file + place + gap, size - place - gap);
    if (how == FLIP_IN_CODES)
        file[place] ^= bit;
    if (how == FLIP_IN_HEADERS)
        frame[8 + random_below(random, (size_t)(file + codes - frame) - 8)] ^= bit;
    if (how == HUGE_QUANTIZERS)
        memset(after_marker(file, size, "\xff\xdb") + 3, (uint8_t)random_bits(random), DCTSIZE2);
    if (how == ROWS_TO_SPARE)
        frame[4] = 32; // the height
    if (how == LONGER_RUN) {
        // The second table is of AC codes. Some blocks then end beyond their last coefficient.
        uint8_t *table = after_marker(file, size, "\xff\xc4");
        after_marker(table, size - (size_t)(table - file), "\xff\xc4")[3 + 16] ^= 0x10;
    }
    return size - gap;
}

int distance_from_libjpeg(Bytes file, const Image *image, Report *report) {
    const ReadOptions options = {.max_pixels = SIZE_MAX};
    Source source;
    if (!source_open(&source, file, &options, report) || !same_shape(source.shape, image->shape))
        return UINT8_MAX;
    Allocator allocator;
    allocator_open(&allocator, ALLOCATOR_NATIVE, &pageable_memory, 0, MAX_ALIGNMENT, report);
    // The plain back end has no decoder of its own.
    Executor plain = cpu_executor(BACKEND_PLAIN, &allocator, NULL, report);
    Image decoded = exec_alloc_image(&plain, source.shape);
    source_decode(&plain, &source, &decoded);
    int greatest = 0;
    for (size_t y = 0; y < source.shape.height && exec_is_live(&plain); y++)
        for (size_t i = 0; i < row_bytes(source.shape); i++) {
            int difference = abs(image_row(&decoded, y)[i] - image_row(image, y)[i]);
            greatest = difference > greatest ? difference : greatest;
        }
    exec_release(&plain, 0);
    return greatest;
}
