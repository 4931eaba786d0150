#include "library_rig.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/paths.h"
#include "gpu_rig.h"

static struct {
    void (*body)(NcvContext *context, const char *device);
    NcvContext *context;
    const char *device;
} current;

static void run_current(void) {
    current.body(current.context, current.device);
}

void on_each_device(void (*body)(NcvContext *context, const char *device)) {
    for (int i = 0; i < (test_gpu() ? 2 : 1); i++) {
        char folder[] = "/tmp/ncvtool-library-XXXXXX", failure[1024];
        int home = open(".", O_RDONLY | O_CLOEXEC);
        CHECK(home >= 0 && mkdtemp(folder) && chdir(folder) == 0);
        current.body = body;
        current.context = ncv_open(NULL);
        current.device = i ? "gpu" : "cpu";
        snprintf(failure, sizeof failure, "%s", test_failure_of(run_current));
        ncv_close(current.context);
        CHECK(fchdir(home) == 0);
        close(home);
        remove_tree(folder);
        CHECK_THAT(!*failure, "on the %s: %s", current.device, failure);
    }
}

FILE *create_file(const char *format, ...) {
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, 0777);
    }
    FILE *file = fopen(path, "w");
    CHECK_THAT(file, "cannot create %s", path);
    return file;
}

void create_text(const char *path, const char *text) {
    FILE *file = create_file("%s", path);
    fputs(text, file);
    fclose(file);
}

void write_picture(FILE *file, size_t number, size_t width, size_t height) {
    fprintf(file, "P6 %zu %zu 255\n", width, height);
    for (size_t i = 0; i < width * height * 3; i++)
        fputc(sample_at(number, i / 3 % width, i / 3 / width, i % 3), file);
    fclose(file);
}

void write_set(size_t count) {
    for (size_t i = 0; i < count; i++)
        write_picture(create_file("set/c%02zu/%03zu.ppm", i / 10, i), i, 8, 6);
}

void run_shell(const char *command) {
    // NOLINTNEXTLINE(cert-env33-c): the commands are constants of the tests.
    CHECK_THAT(system(command) == 0, "%s failed", command);
}

Fetched fetch_part(NcvBatch *batch, NcvPart part) {
    DLManagedTensor *managed = ncv_batch_tensor(batch, part);
    CHECK(managed);
    const DLTensor *tensor = &managed->dl_tensor;
    CHECK_EQUAL((uintptr_t)tensor->data % 256, 0); // DLPack asks for this.
    Fetched fetched = {.tensor = *tensor, .bytes = tensor->dtype.bits / 8u};
    for (int i = tensor->ndim; i-- > 0;) {
        CHECK_EQUAL(tensor->strides[i] * tensor->dtype.bits / 8, fetched.bytes);
        fetched.bytes *= (size_t)(fetched.shape[i] = tensor->shape[i]);
    }
    fetched.data = malloc(fetched.bytes + 1);
    CHECK(fetched.data);
    if (tensor->device.device_type == kDLCPU) {
        memcpy(fetched.data, tensor->data, fetched.bytes);
    } else {
        Rig rig = {0};
        rig_open(&rig, test_gpu());
        exec_copy(&rig.gpu, fetched.data, tensor->data, fetched.bytes);
        CHECK_THAT(exec_wait(&rig.gpu), "%s", rig.report.cause);
    }
    managed->deleter(managed);
    return fetched;
}

// `inputs` ends with NULL.
NcvLoaderOptions loader_options(const char *device, const char *const *inputs, size_t batch_size) {
    NcvLoaderOptions options;
    ncv_default_loader_options(&options);
    options.images.device = device;
    options.images.threads = 3;
    options.inputs = inputs;
    while (inputs && inputs[options.input_count])
        options.input_count++;
    options.batch_size = batch_size;
    return options;
}

NcvLoader *open_loader(NcvContext *context, const NcvLoaderOptions *options) {
    NcvLoader *loader;
    NcvError error;
    CHECK_THAT(ncv_loader_open(context, options, &loader, &error) == NCV_OK, "%s", error.cause);
    return loader;
}

NcvBatch *next_batch(NcvLoader *loader) {
    NcvBatch *batch;
    NcvError error = {.cause = "no batch came in two minutes"};
    NcvStatus status = ncv_loader_next(loader, 120000, &batch, &error);
    CHECK_THAT(status == NCV_OK || status == NCV_END, "%s: %s", error.file, error.cause);
    return batch;
}

void see_batches(NcvLoader *loader, size_t max_batches, Seen *seen) {
    for (NcvBatch *batch; max_batches-- && (batch = next_batch(loader)); seen->batches++) {
        Fetched images = fetch_part(batch, NCV_IMAGES), indices = fetch_part(batch, NCV_INDICES);
        const uint8_t *samples = images.data;
        size_t size = ncv_batch_size(batch);
        CHECK(seen->count + size <= MAX_SEEN);
        for (size_t i = 0; i < size; i++) {
            seen->indices[seen->count] = ((int64_t *)indices.data)[i];
            seen->corners[seen->count++] = samples[i * images.bytes / size];
        }
        for (size_t i = 0; i < images.bytes; i++)
            seen->checksum = seen->checksum * 1000003 + samples[i];
        free(images.data);
        free(indices.data);
        ncv_batch_release(batch);
    }
}

Seen see_epoch(NcvLoader *loader) {
    Seen seen = {0};
    see_batches(loader, SIZE_MAX, &seen);
    return seen;
}

bool saw_the_same(const Seen *a, const Seen *b) {
    return a->count == b->count && a->batches == b->batches && a->checksum == b->checksum &&
           memcmp(a->indices, b->indices, sizeof a->indices) == 0;
}
