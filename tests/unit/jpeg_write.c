// Our JPEG encoders against libjpeg-turbo: the CPU's, and the GPU's alone and in batches.
#include <stdlib.h>

#include "codec/jpeg/write.h"
#include "cpu/runtime.h"
#include "gpu/runtime.h"
#include "harness/content.h"
#include "harness/random.h"
#include "harness/test.h"

enum {
    BATCH = 20,
    ARENA_BYTES = 8 << 20,
};

typedef struct {
    Report report;
    Allocator pinned, device;
    Executor host, gpu;
    CommandList commands;
    WriteOptions options;
    Image image;
    EncodedFile file;
} Case;

// Noise of any size fits the encoder's room up to a small size only, and smooth pictures beyond.
static void make_case(Case *own, size_t number, uint64_t *random) {
    static const Content contents[] = {CONTENT_NOISE, CONTENT_WHITE, CONTENT_SMOOTH,
                                       CONTENT_EXTREMES, CONTENT_FEW_VALUES};
    Content content = contents[random_below(random, COUNT_OF(contents))];
    bool is_rough = content == CONTENT_NOISE || content == CONTENT_EXTREMES;
    size_t most = number < 40 ? 1 + number / 2 : is_rough || test_is_quick ? 100 : 700;
    Shape shape = {1 + random_below(random, most), 1 + random_below(random, most),
                   1 + random_below(random, MAX_CHANNELS), SAMPLE_U8};
    own->options = (WriteOptions){.jpeg_quality = 100 - (int)(number * 37 % 100),
                                  .jpeg_full_chroma = random_below(random, 2)};
    own->image = exec_alloc_image(&own->host, shape);
    fill_content(&own->image, content, *random, NULL);
}

static void start_case(Case *own, size_t number, uint64_t *random) {
    make_case(own, number, random);
    Image on_gpu = exec_upload_image(&own->gpu, &own->image);
    own->file = (EncodedFile){0};
    jpeg_write(&own->gpu, &own->options, &(Metadata){0}, &on_gpu, &own->file);
}

static void check_case(Case *own, size_t number) {
    exec_run_last_steps(&own->gpu);
    CHECK_THAT(!failed(&own->report), "case %zu: %s", number, own->report.cause);
    size_t gpu_warnings = own->report.warning_count;
    own->report.warning_count = 0;
    EncodedFile expected = {0};
    jpeg_write(&own->host, &own->options, &(Metadata){0}, &own->image, &expected);
    Bytes header = own->file.parts[0], scan = own->file.parts[1], whole = expected.parts[0];
    Shape shape = own->image.shape;
    CHECK_THAT(whole.size == header.size + scan.size &&
                   memcmp(whole.data, header.data, header.size) == 0 &&
                   memcmp(whole.data + header.size, scan.data, scan.size) == 0,
               "case %zu differs: %zux%zux%zu at quality %d", number, shape.width, shape.height,
               shape.channels, own->options.jpeg_quality);
    CHECK_EQUAL(gpu_warnings, own->report.warning_count);
    own->report.warning_count = 0;
    free(expected.heap);
    free(own->file.heap);
    commands_clear(&own->commands);
    exec_release(&own->gpu, 0);
    exec_release(&own->host, 0);
}

TEST(jpeg_written_on_gpu_has_the_bytes_of_libjpeg) {
    GpuStream *stream = test_gpu();
    if (!stream)
        test_skip("there is no GPU");
    static Case cases[BATCH];
    Executor *pieces[BATCH];
    for (size_t i = 0; i < BATCH; i++) {
        Case *own = &cases[i];
        allocator_open(&own->pinned, ALLOCATOR_STACK, &pinned_memory, ARENA_BYTES, MAX_ALIGNMENT,
                       &own->report);
        allocator_open(&own->device, ALLOCATOR_STACK, &device_memory, 2ul * ARENA_BYTES,
                       MAX_ALIGNMENT, &own->report);
        CHECK_THAT(!failed(&own->report), "%s", own->report.cause);
        own->host = cpu_executor(BACKEND_PLAIN, &own->pinned, NULL, &own->report);
        own->gpu = gpu_executor(&own->device, stream, &own->host);
        own->gpu.commands = i ? &own->commands : NULL;
        pieces[i] = &own->gpu;
    }
    uint64_t random = test_seed;
    for (size_t first = 0; first < (test_is_quick ? 100 : 2000); first += BATCH) {
        for (size_t i = 0; i < BATCH; i++)
            start_case(&cases[i], first + i, &random);
        Report report = {0};
        gpu_run_batch(stream, pieces + 1, BATCH - 1, &report);
        CHECK_THAT(!failed(&report), "%s", report.cause);
        for (size_t i = 0; i < BATCH; i++)
            check_case(&cases[i], first + i);
    }
    for (Case *own = cases; own < cases + BATCH; own++) {
        commands_release(&own->commands);
        allocator_close(&own->device, &own->report);
        allocator_close(&own->pinned, &own->report);
    }
}

TEST(jpeg_written_with_vectors_has_the_bytes_of_libjpeg) {
    if (cpu_best_backend() != BACKEND_AVX2)
        test_skip("there is no AVX2");
    static Case own;
    allocator_open(&own.pinned, ALLOCATOR_NATIVE, &pageable_memory, 0, MAX_ALIGNMENT, &own.report);
    own.host = cpu_executor(BACKEND_PLAIN, &own.pinned, NULL, &own.report);
    Executor vectors = cpu_executor(BACKEND_AVX2, &own.pinned, NULL, &own.report);
    uint64_t random = test_seed;
    for (size_t number = 0; number < (test_is_quick ? 500 : 2000); number++) {
        make_case(&own, number, &random);
        EncodedFile files[2] = {0};
        jpeg_write(&own.host, &own.options, &(Metadata){0}, &own.image, &files[0]);
        jpeg_write(&vectors, &own.options, &(Metadata){0}, &own.image, &files[1]);
        CHECK_THAT(!failed(&own.report), "case %zu: %s", number, own.report.cause);
        Bytes expected = files[0].parts[0], got = files[1].parts[0];
        CHECK_THAT(got.size == expected.size && memcmp(got.data, expected.data, got.size) == 0,
                   "case %zu differs", number);
        free(files[0].heap);
        free(files[1].heap);
        exec_release(&own.host, 0);
    }
}
