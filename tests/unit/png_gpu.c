// The GPU's PNG decoder against libpng, and against the CPU's verdict.
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "codec/encode.h"
#include "codec/source.h"
#include "harness/gpu_rig.h"
#include "harness/png_files.h"
#include "harness/random.h"

static const ReadOptions read_options = {.max_pixels = SIZE_MAX, .ignore_orientation = true};

static void decode_in_strips(Rig *rig, const Source *source, const Image *image, size_t rows) {
    StripReader *reader = source->codec->open_strips_on_gpu(source, &rig->gpu, rows);
    for (size_t top = 0; top < image->shape.height && exec_is_live(&rig->gpu); top += rows) {
        Image strip = image_window(image, 0, top, image->shape.width,
                                   min_size(rows, image->shape.height - top));
        reader->read(reader, &rig->gpu, top, &strip);
    }
    reader->close(reader);
}

// False if the GPU leaves the file alone. Otherwise the CPU must find no fault with it, and libpng
// give the same pixels. `rows` of 0 takes it whole.
static bool gpu_decodes(Rig *rig, Bytes file, size_t rows, size_t kind) {
    Source source;
    if (!source_open(&source, file, &read_options, &(Report){0}) || !source_decodes_on_gpu(&source))
        return false;
    Image on_gpu = exec_alloc_image(&rig->gpu, source.shape);
    if (rows)
        decode_in_strips(rig, &source, &on_gpu, rows);
    else
        source_decode(&rig->gpu, &source, &on_gpu);
    Image pixels = exec_download_image(&rig->gpu, &on_gpu);
    bool is_decoded = exec_wait(&rig->gpu);
    CHECK_THAT(!is_decoded || equals_libpng(file, &pixels), "kind %zu differs from libpng", kind);
    source_decode(&rig->host, &source, &pixels);
    rig_clear(rig);
    if (rig->report.failure == FAILURE_DECLINED)
        rig->report = (Report){0};
    CHECK_THAT(!failed(&rig->report) && !rig->report.warning_count, "kind %zu: %s", kind,
               rig->report.cause);
    return is_decoded;
}

static bool gpu_decodes_recipe(Rig *rig, PngRecipe recipe, size_t rows, size_t kind) {
    Bytes file = cook_png(recipe, test_seed + kind);
    bool is_decoded = gpu_decodes(rig, file, rows, kind);
    free((void *)file.data);
    return is_decoded;
}

static PngRecipe any_png(size_t kind, size_t most_side, uint64_t *random) {
    Compressor compressor = (Compressor)(kind % COMPRESSORS);
    most_side = compressor == BY_ZOPFLI ? min_size(most_side, 100) : most_side;
    return (PngRecipe){1 + random_below(random, most_side), 1 + random_below(random, most_side),
                       kind / COMPRESSORS + kind, (Residuals)random_below(random, RESIDUAL_KINDS),
                       .compressor = compressor};
}

TEST(png_on_gpu_gives_the_pixels_of_libpng) {
    Rig rig = {0};
    rig_open(&rig, required_gpu());
    uint64_t random = test_seed;
    size_t count = test_is_quick ? 60 : 2000, declined = 0;
    for (size_t kind = 0; kind < count; kind++) {
        PngRecipe recipe = any_png(kind, test_is_quick || kind % 7 ? 70 : 600, &random);
        declined += !gpu_decodes_recipe(&rig, recipe, kind % 5 ? 0 : 1 + kind % 47, kind);
    }
    printf("# %zu of %zu were declined\n", declined, count);
    CHECK(declined <= count / 20);
}

TEST(png_on_gpu_joins_segments_and_rounds) {
    Rig rig = {0};
    rig_open(&rig, required_gpu());
    for (size_t kind = 0; kind < (test_is_quick ? 1 : RESIDUAL_KINDS); kind++) {
        PngRecipe recipe = {700, 600, .residuals = (Residuals)kind, BY_LIBDEFLATE};
        // In the others, one segment may give more than a round has room for.
        CHECK(gpu_decodes_recipe(&rig, recipe, 90, kind) || kind != RESIDUALS_SKEWED);
        CHECK_THAT(test_is_quick || gpu_decodes_recipe(&rig, recipe, 0, kind),
                   "kind %zu was declined", kind);
    }
}

TEST(png_on_gpu_reads_our_own_files) {
    Rig rig = {0};
    rig_open(&rig, required_gpu());
    uint64_t random = test_seed;
    for (size_t kind = 0; kind < (test_is_quick ? 4 : 100); kind++) {
        Source source;
        Bytes file = cook_png(any_png(kind, test_is_quick ? 150 : 500, &random), random);
        CHECK(source_open(&source, file, &read_options, &rig.report));
        Image pixels = source_read(&rig.host, &source);
        EncodedFile encoded = {0};
        encode_images(&rig.host, source.codec, &(WriteOptions){0}, &(Metadata){0}, &pixels, 1,
                      &encoded);
        uint8_t *own = malloc(encoded_size(&encoded) + 1), *end = own;
        for (size_t i = 0; i < encoded.part_count; i++)
            end = encoded.parts[i].size ? mempcpy(end, encoded.parts[i].data, encoded.parts[i].size)
                                        : end;
        CHECK_THAT(gpu_decodes(&rig, (Bytes){own, (size_t)(end - own)}, 0, kind),
                   "kind %zu was declined", kind);
        free(own);
        free((void *)file.data);
    }
}

TEST(png_on_gpu_declines_what_the_cpu_finds_fault_with) {
    Rig rig = {0};
    rig_open(&rig, required_gpu());
    uint64_t random = test_seed;
    size_t count = test_is_quick ? 100 : 5000, decoded = 0;
    for (size_t kind = 0; kind < count; kind++) {
        PngRecipe recipe = any_png(kind, 30, &random);
        recipe.is_damaged = true;
        decoded += gpu_decodes_recipe(&rig, recipe, kind % 5 ? 0 : 9, kind);
    }
    // Damage that leaves a sound file, and damage that does not.
    CHECK_THAT(decoded > 0 && decoded < count / 2, "%zu were decoded", decoded);
}

TEST(png_on_gpu_reads_pngsuite) {
    const char *data = getenv("NCVTOOL_TEST_DATA");
    if (!data || !*data)
        test_skip("NCVTOOL_TEST_DATA is not set");
    Rig rig = {0};
    rig_open(&rig, required_gpu());
    char pattern[4096];
    glob_t names;
    snprintf(pattern, sizeof pattern, "%s/pngsuite/????????.png", data);
    CHECK(glob(pattern, 0, NULL, &names) == 0 && names.gl_pathc > 170);
    FileBuffer file = {0};
    for (size_t i = 0; i < names.gl_pathc; i++) {
        const char *name = strrchr(names.gl_pathv[i], '/') + 1;
        CHECK(file_read(&file, names.gl_pathv[i], &rig.report));
        // Names that start with x are the broken ones. The header's last byte tells of interlacing.
        bool is_due = name[0] != 'x' && file.bytes.data[28] == 0;
        CHECK_THAT(gpu_decodes(&rig, file.bytes, 0, i) == is_due, "%s", name);
    }
    file_release(&file);
    globfree(&names);
}
