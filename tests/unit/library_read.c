// ncv_read and ncv_run.
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <unistd.h>

#include "arguments/words.h"
#include "harness/library_rig.h"

static NcvOptions options_for(const char *device, const char *steps) {
    NcvOptions options;
    ncv_default_options(&options);
    options.device = device;
    options.steps = steps;
    options.threads = 2;
    return options;
}

static Fetched read_one(NcvContext *context, NcvSource source, const NcvOptions *options) {
    NcvBatch *batch;
    NcvError error;
    CHECK_THAT(ncv_read(context, &source, 1, options, &batch, &error) == NCV_OK, "%s", error.cause);
    Fetched fetched = fetch_part(batch, NCV_IMAGES);
    ncv_batch_release(batch);
    return fetched;
}

static void read_unlike_sizes(NcvContext *context, const char *device) {
    char names[70][16];
    NcvSource sources[COUNT_OF(names)];
    NcvBatch *results[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        snprintf(names[i], sizeof names[i], "%zu.ppm", i);
        write_picture(create_file("%s", names[i]), i, 1 + i % 19, 1 + i % 5);
        sources[i] = (NcvSource){.name = names[i]};
    }
    NcvOptions options = options_for(device, "transpose --mode 'flip-h'");
    CHECK_EQUAL(ncv_read(context, sources, COUNT_OF(names), &options, results, NULL), NCV_OK);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Fetched image = fetch_part(results[i], NCV_IMAGES);
        size_t width = 1 + i % 19;
        CHECK(image.tensor.ndim == 3 && image.shape[1] == (int64_t)width && image.shape[2] == 3);
        CHECK_EQUAL(image.tensor.device.device_type, *device == 'g' ? kDLCUDA : kDLCPU);
        CHECK(strcmp(ncv_batch_name(results[i], 0), names[i]) == 0);
        for (size_t k = 0; k < image.bytes; k++)
            CHECK_EQUAL(((uint8_t *)image.data)[k],
                        sample_at(i, width - 1 - k / 3 % width, k / 3 / width, k % 3));
        free(image.data);
        ncv_batch_release(results[i]);
    }
}

TEST(library_reads_a_list_of_unlike_sizes) {
    on_each_device(read_unlike_sizes);
}

#define BYTES(text) ((NcvSource){.bytes = (text), .size = sizeof(text) - 1})
// This is the header of a TGA file with two pixels of blue, green, red and alpha.
#define BGRA "\0\0\2\0\0\0\0\0\0\0\0\0\2\0\1\0\x20\x28"

// The expected values are those of Pillow's convert().
static void read_any_channels(NcvContext *context, const char *device) {
    const struct {
        NcvSource source;
        const char *steps;
        int channels;
        uint8_t samples[4];
    } cases[] = {
        {BYTES("P5 1 1 255\n\x40"), "", 3, {64, 64, 64}},
        {BYTES("P5 1 1 255\n\x40"), NULL, 4, {64, 64, 64, 255}},
        {BYTES("P5 1 1 65535\n\x80\x80"), "", 3, {128, 128, 128}},
        {BYTES("P5 1 1 15\n\x05"), "", 1, {85}},
        {BYTES("P6 1 1 255\n\xff\0\0"), "", 1, {76}},
        {BYTES(BGRA "\3\2\1\4\0\0\0\0"), "crop --rect 0,0,1,1", 4, {1, 2, 3, 4}},
        {BYTES(BGRA "\1\2\3\0\0\0\0\1"), "crop --rect 0,0,1,1 --background 9", 3, {9, 9, 9}},
        // A clear pixel's colour counts in full when alpha is dropped.
        {BYTES(BGRA "\x30\x20\x10\xff\x50\x40\x30\0"),
         "resize --size 1x1 --filter box",
         3,
         {32, 48, 64}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        NcvOptions options = options_for(device, cases[i].steps);
        options.channels = cases[i].channels;
        Fetched image = read_one(context, cases[i].source, &options);
        CHECK_EQUAL(image.bytes, cases[i].channels);
        CHECK_THAT(memcmp(image.data, cases[i].samples, image.bytes) == 0, "case %zu differs", i);
        free(image.data);
    }
}

TEST(library_gives_every_image_the_channels_asked_for) {
    on_each_device(read_any_channels);
}

static void read_floats(NcvContext *context, const char *device) {
    write_picture(create_file("a.ppm"), 5, 8, 6);
    NcvOptions options = options_for(device, "");
    options.type = NCV_FLOAT32;
    options.layout = NCV_NCHW;
    options.channels = 1;
    Fetched deep = read_one(context, BYTES("P5 1 1 65535\n\x01\x02"), &options);
    CHECK(fabs(*(float *)deep.data - 258 / 65535.0) < 1e-9);
    free(deep.data);
    options.channels = 3;
    memcpy(options.mean, (float[]){0.485f, 0.456f, 0.406f}, 3 * sizeof(float));
    memcpy(options.std, (float[]){0.229f, 0.224f, 0.225f}, 3 * sizeof(float));
    Fetched image = read_one(context, (NcvSource){.name = "a.ppm"}, &options);
    CHECK(image.shape[0] == 3 && image.shape[1] == 6 && image.shape[2] == 8);
    CHECK(image.tensor.dtype.code == kDLFloat && image.tensor.dtype.bits == 32);
    for (size_t i = 0; i < image.bytes / sizeof(float); i++) {
        size_t c = i / 48;
        double expected =
            (sample_at(5, i % 8, i / 8 % 6, c) / 255.0 - options.mean[c]) / options.std[c];
        CHECK(fabs(((float *)image.data)[i] - expected) < 1e-6);
    }
    free(image.data);
}

TEST(library_normalises_floats_and_keeps_16_bits_in_them) {
    on_each_device(read_floats);
}

static void refuse_misuse(NcvContext *context, const char *device) {
    static const char *const cases[][2] = {
        {"resize --fti 3", "did you mean '--fit'"},
        {"resize --fit 3 crop", "put --then before"},
        {"resize --fit '3", "quote"},
        {"resize --fit 3 -o out/", "-o is for commands that write"},
        {"--device cpu", "arguments of their own"},
        {"info", "gives text"},
        {"pyramid --layout dzi", "no tensor holds"},
        {"crop --grid 2x2", "use a loader"},
        {"--masks masks/", "give their paths to a loader"},
    };
    write_picture(create_file("a.ppm"), 0, 8, 6);
    NcvSource sources[] = {{.name = "a.ppm"}, {.name = "missing.png"}, BYTES("")};
    NcvBatch *results[2];
    NcvError error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        NcvOptions options = options_for(device, cases[i][0]);
        NcvStatus status = ncv_read(context, sources, 1, &options, results, &error);
        CHECK_CONTAINS(error.cause, cases[i][1]);
        CHECK_EQUAL(status, NCV_ERROR_USAGE);
    }
    NcvOptions options = options_for(device, "");
    CHECK_EQUAL(ncv_read(context, sources, 2, &options, results, &error), NCV_ERROR_DATA);
    CHECK(!results[0] && !results[1] && strcmp(error.file, "missing.png") == 0);
    CHECK_EQUAL(ncv_read(context, sources + 2, 1, &options, results, &error), NCV_ERROR_DATA);
    free(read_one(context, sources[0], &options).data);
    options.max_memory = 100;
    CHECK_EQUAL(ncv_read(context, sources, 1, &options, results, &error), NCV_ERROR_DATA);
    CHECK_CONTAINS(error.cause, "raise max_memory to");
    ncv_cancel(context);
    CHECK_EQUAL(ncv_read(context, sources, 1, &options, results, NULL), NCV_ERROR_CANCELLED);
}

TEST(library_says_what_is_wrong_and_goes_on_reading) {
    on_each_device(refuse_misuse);
}

typedef struct {
    NcvContext *context;
    const char *device;
    _Atomic size_t sound_reads;
} Readers;

static void *read_often(void *context) {
    Readers *readers = context;
    NcvOptions options = options_for(readers->device, "resize --fit 3");
    for (int i = 0; i < 10; i++) {
        NcvBatch *batch;
        readers->sound_reads += ncv_read(readers->context, &BYTES("P5 1 1 255\n\x40"), 1, &options,
                                         &batch, NULL) == NCV_OK;
        ncv_batch_release(batch);
    }
    return NULL;
}

static void read_from_threads(NcvContext *context, const char *device) {
    Readers readers = {context, device, 0};
    pthread_t threads[6];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, read_often, &readers), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    CHECK_EQUAL(readers.sound_reads, 60);
}

TEST(library_reads_from_many_threads_at_once) {
    on_each_device(read_from_threads);
}

static void count_outputs(void *user, const NcvOutcome *outcome) {
    for (size_t i = 0; i < outcome->output_count; i++)
        *(size_t *)user += access(outcome->outputs[i], F_OK) == 0;
}

static void run_commands(NcvContext *context, const char *device) {
    write_set(3);
    create_text("set/c00/bad.png", "no image");
    const char *const words[] = {"pyramid", "-r",       "set", "--levels=2",
                                 "-oout/",  "--device", device};
    size_t outputs = 0;
    NcvError error;
    locale_t locale = uselocale(NULL);
    CHECK_EQUAL(ncv_run(context, words, COUNT_OF(words),
                        &(NcvObserver){.finish = count_outputs, .user = &outputs}, &error),
                NCV_ERROR_DATA);
    CHECK(strcmp(error.file, "set/c00/bad.png") == 0 && uselocale(NULL) == locale);
    CHECK_EQUAL(outputs, 6);
    char text[1024] = "";
    NcvObserver printer = {.text = fmemopen(text, sizeof text, "w")};
    CHECK_EQUAL(ncv_run(context, (const char *[]){"info", "set/c00/001.ppm"}, 2, &printer, NULL),
                NCV_OK);
    fclose(printer.text);
    CHECK_CONTAINS(text, "8x6");
    CHECK_EQUAL(ncv_run(context, (const char *[]){"help"}, 1, NULL, NULL), NCV_ERROR_USAGE);
    CHECK_EQUAL(ncv_run(context, NULL, 0, NULL, NULL), NCV_ERROR_USAGE);
}

TEST(library_runs_commands) {
    on_each_device(run_commands);
}

// These are the words that bash finds in the line.
TEST(library_splits_steps_as_a_shell_does) {
    static const char *const expected[] = {"a b", "c\\d", "e\"f\\g", "", "h i", "$j*"};
    Words words = {0};
    CHECK(
        words_split(&words, " a\\ b\t'c\\d' \"e\\\"f\\g\" '' \\\n h' 'i \\$j'*'\n", &(Report){0}));
    CHECK_EQUAL(words.count, COUNT_OF(expected));
    for (size_t i = 0; i < words.count; i++)
        CHECK_THAT(strcmp(words.items[i], expected[i]) == 0, "word %zu is %s", i, words.items[i]);
    words_release(&words);
}
