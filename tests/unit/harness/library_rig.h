// A folder of images whose every sample follows from a formula, and calls of the library on it.
#pragma once

#include <dlpack/dlpack.h>

#include "api/ncv.h"
#include "test.h"

// Image `number` has this sample. Its top left pixel tells the number, if that is below 256.
static inline uint8_t sample_at(size_t number, size_t x, size_t y, size_t channel) {
    return (uint8_t)(number + 3 * x + 7 * y + 50 * channel);
}

// Runs the body in a new working folder with a new context, once for each device.
void on_each_device(void (*body)(NcvContext *context, const char *device));

// These make the folders on the way too.
FILE *create_file(const char *format, ...) PRINTF_LIKE(1);
void create_text(const char *path, const char *text);
// Writes a PPM, and closes the file.
void write_picture(FILE *file, size_t number, size_t width, size_t height);
// Writes set/CLASS/NUMBER.ppm of 8x6 pixels. Ten images in a row share a class.
void write_set(size_t count);
void run_shell(const char *command);

// A part of a batch, copied to the host. The caller frees its data.
typedef struct {
    DLTensor tensor; // Its pointers are not to be used.
    int64_t shape[4];
    size_t bytes;
    void *data;
} Fetched;

Fetched fetch_part(NcvBatch *batch, NcvPart part);

NcvLoaderOptions loader_options(const char *device, const char *const *inputs, size_t batch_size);
NcvLoader *open_loader(NcvContext *context, const NcvLoaderOptions *options);
// Returns NULL at the end of an epoch.
NcvBatch *next_batch(NcvLoader *loader);

enum {
    MAX_SEEN = 1024,
};

// What the batches of an epoch held. They are u8, and NHWC.
typedef struct {
    size_t count, batches;
    int64_t indices[MAX_SEEN];
    uint8_t corners[MAX_SEEN]; // the first sample of each image
    uint64_t checksum;         // of all pixels
} Seen;

// Adds up to `max_batches` to what was seen, or fewer at the end of the epoch.
void see_batches(NcvLoader *loader, size_t max_batches, Seen *seen);
Seen see_epoch(NcvLoader *loader);
bool saw_the_same(const Seen *a, const Seen *b);
