// With `library` as its first word, the tool with the seam is a client of ncv.h instead:
//
//     library load|shard|pull|read STEPS INPUT...
//     library run WORD...
//
// It prints a checksum of each part of each batch, and fails as the tool would.
#include <dlpack/dlpack.h>
#include <stdlib.h>

#include "api/ncv.h"
#include "rects/span.h"
#include "seam.h"

enum {
    MAX_INPUTS = 8,
    EPOCHS = 2,
};

typedef struct {
    const char *const *paths;
    size_t count, next;
} Inputs;

static NcvStatus lack_memory(NcvError *error) {
    *error = (NcvError){.status = NCV_ERROR_DATA, .cause = "out of memory"};
    return error->status;
}

// Memory on a GPU is left unread, so that only the library calls CUDA.
static NcvStatus print_and_release(NcvBatch *batch, NcvError *error) {
    NcvStatus status = NCV_OK;
    for (NcvPart part = NCV_IMAGES; part <= NCV_BOXES; part++) {
        DLManagedTensor *managed = ncv_batch_tensor(batch, part);
        if (!managed) {
            status = ncv_batch_has(batch, part) ? lack_memory(error) : status;
            continue;
        }
        const DLTensor *tensor = &managed->dl_tensor;
        size_t bytes = (size_t)(tensor->shape[0] * tensor->strides[0]) * tensor->dtype.bits / 8;
        bool is_on_host = tensor->device.device_type == kDLCPU;
        printf("%s %d %zu %zx\n", ncv_batch_name(batch, 0), part, bytes,
               (size_t)span_hash((Span){tensor->data, is_on_host ? bytes : 0}));
        managed->deleter(managed);
    }
    ncv_batch_release(batch);
    return status;
}

static NcvPullResult pull(void *user, NcvSource *source) {
    Inputs *inputs = user;
    if (inputs->next == inputs->count) {
        inputs->next = 0;
        return NCV_PULL_ENDED;
    }
    *source = (NcvSource){.name = inputs->paths[inputs->next++]};
    return NCV_PULL_GAVE;
}

static NcvStatus load(NcvContext *context, const NcvLoaderOptions *options, NcvError *error) {
    NcvLoader *loader;
    NcvStatus status = ncv_loader_open(context, options, &loader, error);
    for (int epoch = 0; epoch < EPOCHS && (status == NCV_OK || status == NCV_END);) {
        NcvBatch *batch;
        status = ncv_loader_next(loader, -1, &batch, error);
        epoch += status == NCV_END;
        status = batch ? print_and_release(batch, error) : status;
    }
    ncv_loader_close(loader);
    return status == NCV_END ? NCV_OK : status;
}

static NcvStatus read_all(NcvContext *context, const NcvOptions *options, const Inputs *inputs,
                          NcvError *error) {
    NcvSource sources[MAX_INPUTS];
    NcvBatch *results[MAX_INPUTS];
    size_t count = min_size(inputs->count, MAX_INPUTS);
    for (size_t i = 0; i < count; i++)
        sources[i] = (NcvSource){.name = inputs->paths[i]};
    NcvStatus status = ncv_read(context, sources, count, options, results, error);
    for (size_t i = 0; i < count && results[i]; i++)
        status = print_and_release(results[i], error) == NCV_OK ? status : NCV_ERROR_DATA;
    return status;
}

static NcvStatus act(NcvContext *context, const char *const *words, size_t count, NcvError *error) {
    if (strcmp(words[0], "run") == 0)
        return ncv_run(context, words + 1, count - 1, NULL, error);
    // The sweep splits its lines at spaces, so the steps have a plus for each.
    char steps[256];
    snprintf(steps, sizeof steps, "%s", words[1]);
    for (char *plus; (plus = strchr(steps, '+'));)
        *plus = ' ';
    Inputs inputs = {.paths = words + 2, .count = count - 2};
    NcvLoaderOptions options;
    ncv_default_loader_options(&options);
    options.images.steps = steps;
    options.images.device = getenv("NCVTOOL_DEVICE");
    options.images.threads = options.batch_size = 2;
    options.images.type = NCV_FLOAT16;
    options.shuffle = true;
    options.world = strcmp(words[0], "shard") == 0 ? 2 : 1;
    if (strcmp(words[0], "pull") == 0) {
        options.pull = pull;
        options.pull_user = &inputs;
    } else {
        options.inputs = inputs.paths;
        options.input_count = inputs.count;
    }
    return strcmp(words[0], "read") == 0 ? read_all(context, &options.images, &inputs, error)
                                         : load(context, &options, error);
}

static void write_message(void *user, NcvLogLevel level, const char *file, const char *message) {
    (void)user, (void)level;
    fprintf(stderr, "ncvtool: %s: %s\n", file ? file : "", message);
}

WRAP(main, int, int argc, char **argv) {
    if (argc < 4 || strcmp(argv[1], "library") != 0)
        return __real_main(argc, argv);
    NcvError error;
    NcvContext *context = ncv_open(&(NcvLog){.write = write_message, .level = NCV_LOG_WARNING});
    NcvStatus status = context
                           ? act(context, (const char *const *)argv + 2, (size_t)argc - 2, &error)
                           : lack_memory(&error);
    ncv_close(context);
    if (status != NCV_OK)
        write_message(NULL, NCV_LOG_ERROR, error.file, error.cause);
    return status != NCV_OK;
}
