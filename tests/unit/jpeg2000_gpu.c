// The GPU's JPEG 2000 decoder against OpenJPEG.
#include "codec/jpeg2000/probe.h"
#include "codec/jpeg2000/stage.h"
#include "harness/gpu_rig.h"
#include "harness/jpeg2000_files.h"
#include "harness/random.h"

#ifdef CUDA_EMULATED
#define ON_REAL_GPU(count, in_emulator) (in_emulator)
#else
#define ON_REAL_GPU(count, in_emulator) (count)
#endif

enum {
    UNWRITTEN = 0x5b,
    // The tiles lie one below the other in a slide, from this corner on.
    LEFT = 700,
    TOP = 90,
};

static const Shape formats[] = {
    {.channels = 3, .type = SAMPLE_U8},  {.channels = 3, .type = SAMPLE_U16},
    {.channels = 1, .type = SAMPLE_U8},  {.channels = 4, .type = SAMPLE_U8},
    {.channels = 2, .type = SAMPLE_S16}, {.channels = 3, .type = SAMPLE_S8},
    {.channels = 1, .type = SAMPLE_U16}, {.channels = 3, .type = SAMPLE_U8},
};

typedef struct {
    Jpeg2000Cell cell;
    CellStaging staging;
    bool is_read_by_cpu;
} Case;

// These cases share one launch. Each codestream serves `copies` cases, which are damaged if there
// are several.
typedef struct {
    Shape cell;
    size_t count, copies;
    uint64_t seed;
    Case *cases;
    Jpeg2000Stage stage;
    Image expected;
} Batch;

static size_t any_side(size_t most, uint64_t *random) {
    size_t kind = random_below(random, 8);
    return kind < 2 ? most : 1 + random_below(random, kind == 2 ? 6 : most);
}

static void make_cases(void *context, size_t index, size_t worker) {
    (void)worker;
    Batch *batch = context;
    uint64_t random = batch->seed + index;
    size_t width = any_side(batch->cell.width, &random),
           height = any_side(batch->cell.height, &random);
    Bytes file = cook_jpeg2000(resized(batch->cell, width, height), random_bits(&random));
    for (size_t i = 0; file.size && i < batch->copies; i++) {
        uint8_t *bytes = memcpy(malloc(file.size), file.data, file.size);
        size_t size =
            batch->copies > 1 ? damage_jpeg2000(bytes, file.size, random_bits(&random)) : file.size;
        batch->cases[index * batch->copies + i].cell =
            (Jpeg2000Cell){.stored = {bytes, size},
                           .is_ycbcr = !random_below(&random, 6),
                           .shape = batch->cell,
                           .visible_width = width - random_below(&random, 1 + width / 8),
                           .visible_height = height - random_below(&random, 1 + height / 8)};
    }
    free((void *)file.data);
}

static void stage_case(void *context, size_t index, size_t worker) {
    Batch *batch = context;
    Case *it = &batch->cases[index];
    size_t top = index * batch->cell.height, pitch = row_bytes(batch->cell);
    it->staging = jpeg2000_stage_cell(&batch->stage, worker, index, &it->cell, LEFT, TOP + top);
    if (it->staging != CELL_STAGED)
        return;
    uint8_t *pixels = malloc(packed_bytes(batch->cell));
    it->is_read_by_cpu = jpeg2000_decode_cell(&it->cell, pixels, pitch, &(Report){0});
    for (size_t y = 0; it->is_read_by_cpu && y < it->cell.visible_height; y++)
        memcpy(image_row(&batch->expected, top + y), pixels + y * pitch,
               it->cell.visible_width * pixel_bytes(batch->cell));
    free(pixels);
}

// Returns how many of the cases the GPU has taken. It must give those the CPU's pixels, and write
// nothing else.
static size_t check_batch(Batch *batch) {
    Rig rig = {0};
    rig_open(&rig, required_gpu());
    rig.host.threads = test_threads();
    Shape all = resized(batch->cell, batch->cell.width, batch->cell.height * batch->count);
    size_t samples = row_samples(all) * all.height + 4096;
    jpeg2000_stage_open(&batch->stage, &rig.gpu, batch->cell,
                        (TileCounts){.tiles = batch->count,
                                     .blocks = samples / 8,
                                     .code_bytes = 2 * samples,
                                     .mask_words = 4 * samples});
    // Small groups take the pixels in several rounds.
    batch->stage.tiles.group_size = divide_up(batch->stage.tiles.group_size, 3);
    batch->expected = exec_alloc_image(&rig.host, all);
    Image on_gpu = exec_alloc_image(&rig.gpu, all);
    CHECK_THAT(!failed(&rig.report), "%s", rig.report.cause);
    if (!batch->stage.takes_irreversible)
        test_skip("this build of OpenJPEG has other arithmetic than the GPU");
    memset(batch->expected.data, UNWRITTEN, batch->expected.pitch * all.height);
    exec_set_bytes(&rig.gpu, on_gpu.data, UNWRITTEN, on_gpu.pitch * all.height);
    jpeg2000_stage_begin(&batch->stage, batch->count);
    exec_for_each(&rig.host, batch->count, stage_case, batch);
    jpeg2000_stage_end(&batch->stage);
    gpu_jpeg2000_decode_blocks(&rig.gpu, &batch->stage.tiles);
    gpu_jpeg2000_paint(&rig.gpu, &batch->stage.tiles, 0, batch->count, LEFT, TOP, &on_gpu);
    Image pixels = exec_download_image(&rig.gpu, &on_gpu);
    CHECK_THAT(exec_wait(&rig.gpu), "%s", rig.report.cause);
    size_t taken = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const Case *it = &batch->cases[i];
        taken += it->staging == CELL_STAGED;
        CHECK_THAT(it->staging != CELL_STAGED || it->is_read_by_cpu,
                   "the GPU takes case %zu, which the CPU refuses", i);
        for (size_t y = i * batch->cell.height; y < (i + 1) * batch->cell.height; y++)
            CHECK_THAT(
                !memcmp(image_row(&pixels, y), image_row(&batch->expected, y), row_bytes(all)),
                "case %zu, of %zu %s channels, differs in row %zu", i, all.channels,
                sample_type_names[all.type], y % batch->cell.height);
    }
    jpeg2000_stage_close(&batch->stage);
    rig_clear(&rig);
    return taken;
}

static size_t check_seeded(Shape cell, size_t originals, size_t copies, uint64_t seed) {
    required_gpu();
    Batch batch = {.cell = cell, .count = originals * copies, .copies = copies};
    batch.seed = random_bits(&seed);
    batch.cases = calloc(batch.count, sizeof *batch.cases);
    thread_pool_run(test_threads(), originals, make_cases, &batch);
    size_t taken = check_batch(&batch);
    for (size_t i = 0; i < batch.count; i++)
        free((void *)batch.cases[i].cell.stored.data);
    free(batch.cases);
    return taken;
}

TEST(jpeg2000_gpu_gives_the_pixels_of_openjpeg) {
    size_t count = test_is_quick ? 5 : ON_REAL_GPU(125, 25), taken = 0;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        bool is_large = i == 0 && !test_is_quick;
        taken += check_seeded(resized(formats[i], is_large ? 256 : 141, is_large ? 256 : 70), count,
                              1, test_seed + i);
    }
    CHECK_EQUAL(taken, count * COUNT_OF(formats));
}

TEST(jpeg2000_gpu_declines_what_the_cpu_refuses_or_reads_otherwise) {
    size_t originals = test_is_quick ? 2 : ON_REAL_GPU(25, 5), copies = test_is_quick ? 10 : 25;
    size_t taken = 0, trials = originals * copies * COUNT_OF(formats);
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        taken += check_seeded(resized(formats[i], 48, 40), originals, copies, ~test_seed + i);
    // Much damage leaves a valid codestream of other pixels.
    CHECK_THAT(taken > trials / 8 && taken < trials * 3 / 4, "%zu were decoded", taken);
}

TEST(jpeg2000_gpu_gives_the_probe_the_pixels_that_openjpeg_must_give) {
    Case only = {.cell = jpeg2000_probe()};
    CHECK_EQUAL(check_batch(&(Batch){.cell = only.cell.shape, .count = 1, .cases = &only}), 1);
}
