// libncv is the engine of ncvtool. It runs commands, and turns image files into tensors.
//
// A function that can fail returns an NcvStatus, and fills `error` unless that is NULL. Texts and
// arrays that are passed in are not needed after the call. No call changes the calling thread's
// CUDA device or locale, a signal handler, the environment or the settings of malloc.
// The manual page ncv(3) has an example.
#ifndef NCV_H
#define NCV_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NCV_API __attribute__((visibility("default")))

// Returns the release, such as "0.3.0".
NCV_API const char *ncv_version(void);

// Errors

typedef enum {
    NCV_OK,
    NCV_END,             // The epoch has no more batches. This is no error.
    NCV_TIMEOUT,         // The batch is not ready yet, so ask again. This is no error either.
    NCV_ERROR_DATA,      // An input or an output failed, or memory ran out.
    NCV_ERROR_USAGE,     // The steps or the options are wrong.
    NCV_ERROR_DEVICE,    // The GPU that was asked for is missing or full, or has faulted.
    NCV_ERROR_CANCELLED, // ncv_cancel was called, or a callback gave up.
    NCV_ERROR_FORKED,    // The object or the GPU belongs to the process that this one forked from.
} NcvStatus;

typedef struct {
    NcvStatus status;
    char file[4096];  // This is the input that failed. It is empty if no single one is to blame.
    char cause[1024]; // This reads "cause; what to do".
} NcvError;

// Contexts

typedef enum {
    NCV_LOG_ERROR,
    NCV_LOG_WARNING,
    NCV_LOG_NOTICE,
    NCV_LOG_DETAIL,
} NcvLogLevel;

// Several of the library's threads may call `write` at once. `file` is what the message is about,
// or NULL. The callback must not call the library, except for ncv_cancel.
typedef struct {
    void (*write)(void *user, NcvLogLevel level, const char *file, const char *message);
    void *user;
    NcvLogLevel level; // Messages that matter less than this are left out.
} NcvLog;

// Any number of threads may use one context at once. A child process may go on using it on the CPU.
typedef struct NcvContext NcvContext;

// Returns NULL if memory is short. Without a log, messages are discarded.
NCV_API NcvContext *ncv_open(const NcvLog *log);
// No call on the context may be in progress. Its loaders and batches stay valid, and the log is
// used until the last loader is closed. `context` may be NULL.
NCV_API void ncv_close(NcvContext *context);
// Makes the calls in progress on this context and its loaders, and all later ones, fail as
// NCV_ERROR_CANCELLED. Any thread or a signal handler may call it.
NCV_API void ncv_cancel(NcvContext *context);

// Commands

// An outcome says what became of one input. It is valid only during the callback.
typedef struct {
    const char *input; // It is NULL for a new image, and for a tar or stack of several inputs.
    const char *cause; // It is NULL unless the input failed.
    bool is_skipped;
    const char *const *outputs;
    size_t output_count;
} NcvOutcome;

// Any member may be NULL.
typedef struct {
    // This comes once for each input, from any thread and in any order, but one call at a time.
    void (*finish)(void *user, const NcvOutcome *outcome);
    void *user;
    FILE *text; // Commands that print, such as `info`, write here. NULL stands for stdout.
} NcvObserver;

// Runs what `ncvtool WORD...` runs, and returns when that is done. An input that fails does not
// stop the others, and the first such failure is returned at the end. `observer` may be NULL.
NCV_API NcvStatus ncv_run(NcvContext *context, const char *const *words, size_t word_count,
                          const NcvObserver *observer, NcvError *error);

// Batches

// A batch is a counted reference to finished results. Any thread may use it, and it outlives its
// loader and its context. All work on it is complete, so any CUDA stream may read it at once. Its
// memory is reused only when its last reference and its last tensor are gone, and the work that was
// queued on the GPU by then, on any stream, has finished.
typedef struct NcvBatch NcvBatch;

NCV_API NcvBatch *ncv_batch_retain(NcvBatch *batch);
// This never waits for the GPU. `batch` may be NULL.
NCV_API void ncv_batch_release(NcvBatch *batch);

// Returns the number of samples, which is N below.
NCV_API size_t ncv_batch_size(const NcvBatch *batch);
// Returns the sample's path, ARCHIVE/MEMBER, or the name that its bytes were given.
NCV_API const char *ncv_batch_name(const NcvBatch *batch, size_t sample);

typedef enum {
    // These three are on the batch's device.
    NCV_IMAGES, // N x H x W x C or N x C x H x W. A result of ncv_read has no N.
    NCV_LABELS, // N of int64: the number of the class folder or in the .cls member, or else -1.
    NCV_MASKS,  // N x H x W of uint8, or of int32 if a mask of the batch has more than 8 bits.
    // These are always on the host.
    NCV_HOST_LABELS, // These are the same numbers as NCV_LABELS.
    NCV_INDICES,     // N of int64: the place of the sample's input among all inputs, unshuffled.
    NCV_ORIGINS,     // N x 2 of int64: the x and y at which a crop starts in its input.
    NCV_BOXES, // M x 6 of float32, in order of sample: sample, class, left, top, right, bottom.
} NcvPart;

// <dlpack/dlpack.h> defines this.
struct DLManagedTensor;

NCV_API bool ncv_batch_has(const NcvBatch *batch, NcvPart part);
// Returns a dense tensor that shares the batch's memory, and holds a reference until its deleter is
// called. Returns NULL if the batch has no such part, or if memory is short.
NCV_API struct DLManagedTensor *ncv_batch_tensor(NcvBatch *batch, NcvPart part);

// A field is another member of the archive's sample that an image came from.
typedef struct {
    const char *name; // This is what follows the key and its dot, such as "txt" or "json".
    const void *bytes;
    size_t size;
} NcvField;

// Returns the sample's fields, which live as long as the batch, and sets `count`. Returns NULL if
// none of the loader's inputs has any.
NCV_API const NcvField *ncv_batch_fields(const NcvBatch *batch, size_t sample, size_t *count);

// Reading

typedef enum {
    NCV_UINT8,
    NCV_FLOAT16,
    NCV_BFLOAT16,
    NCV_FLOAT32,
} NcvType;

typedef enum {
    NCV_NHWC,
    NCV_NCHW,
} NcvLayout;

// These say how images become tensors. Start from ncv_default_options.
typedef struct {
    // The steps are a chain in the command line's words, without inputs or -o, such as
    // "resize --cover 256 --then crop --center 224x224". Words are split as by a shell, with quotes
    // and backslashes but no expansion. Options for reading, such as --masks DIR, --rects RECTS and
    // --split, go here too. NULL or "" means no steps, which is the default.
    const char *steps;
    const char *device; // It is "auto" (the default, also for NULL), "cpu", "gpu" or "gpu:N".
    int channels;       // Every image gets 1, 3 (the default) or 4.
    NcvType type;       // Floats run from 0 to 1, and then become (value - mean) / std.
    NcvLayout layout;
    float mean[4], std[4]; // Each channel has one of each. They are 0 and 1 by default.
    int64_t seed;          // It decides the random steps and the shuffle.
    size_t threads;        // 0 takes one for each CPU.
    // This bounds the working memory on the host, and that on the GPU, apart from the batches
    // themselves. 0 takes 1.5 GB of the GPU, and at most a share of what is free on the host.
    size_t max_memory;
    uint64_t reserved[8];
} NcvOptions;

NCV_API void ncv_default_options(NcvOptions *options);

// A source is a file, or the bytes of one.
typedef struct {
    const char *name;  // This is the path. With bytes it is only a name, and may be NULL.
    const void *bytes; // It is NULL for a file.
    size_t size;
} NcvSource;

// Reads the sources side by side, and gives each a batch of one sample in `results`. They may
// differ in size. If any source fails, there are no results. The context keeps its threads and
// memory for the next call with the same options.
NCV_API NcvStatus ncv_read(NcvContext *context, const NcvSource *sources, size_t count,
                           const NcvOptions *options, NcvBatch **results, NcvError *error);

// Loaders

typedef enum {
    NCV_PULL_GAVE,
    NCV_PULL_ENDED,  // The epoch has no more inputs.
    NCV_PULL_FAILED, // ncv_loader_next returns NCV_ERROR_CANCELLED, and the epoch is over.
} NcvPullResult;

// Start from ncv_default_loader_options, and set either `inputs` or `pull`.
typedef struct {
    NcvOptions images;

    // Each is an image, a slide, an archive, or a folder with those below it. A data.yaml stands
    // alone. The folders directly inside a folder are its classes, numbered in sorted order.
    const char *const *inputs;
    size_t input_count;
    // Only ncv_loader_next calls this, on its caller's thread, to work some batches ahead. It fills
    // `source`, which has to stay valid until the next call of it or until ncv_loader_next returns.
    // After ncv_loader_start it has to begin with the epoch's first input, for every rank, and also
    // when an epoch is resumed.
    NcvPullResult (*pull)(void *user, NcvSource *source);
    void *pull_user;

    size_t batch_size; // The default is 1.
    // Files are shuffled as a whole. Archives are shuffled among each other, and their images, like
    // those that are pulled, pass through a buffer of `shuffle_buffer` (by default 2000). The
    // results of one input stay together.
    bool shuffle;
    size_t shuffle_buffer;
    // This loader takes share `rank` of `world` (by default 0 of 1). All ranks get as many batches,
    // for which some samples may be repeated.
    size_t rank, world;
    bool drop_last;    // A last batch that is not full is left out.
    bool skips_errors; // An input that fails is listed, and later ones take its place.
    size_t prefetch;   // This many batches are made ahead. The default is 2.
    uint64_t reserved[8];
} NcvLoaderOptions;

NCV_API void ncv_default_loader_options(NcvLoaderOptions *options);

// One thread at a time may use a loader. In a child process, a loader of the parent gives
// NCV_ERROR_FORKED and can only be closed.
typedef struct NcvLoader NcvLoader;

// Checks the steps, lists the inputs and the members of archives, and stands at the start of epoch
// 0. No image is decoded before the first ncv_loader_next.
NCV_API NcvStatus ncv_loader_open(NcvContext *context, const NcvLoaderOptions *options,
                                  NcvLoader **loader, NcvError *error);
// It may be called in the middle of an epoch. `loader` may be NULL.
NCV_API void ncv_loader_close(NcvLoader *loader);

// A position lies between two batches. With all but `epoch` zero, it is that epoch's start. It
// holds for any loader with the same inputs, steps, seed, shuffle, shard and batch size, on either
// device.
typedef struct {
    uint64_t epoch;
    uint64_t inputs;  // This many inputs of the epoch need not be read again.
    uint64_t results; // This many results after them are passed over.
    uint64_t samples; // This many samples of the epoch have been handed out.
} NcvPosition;

// Returns the position after the last batch that was handed out. After NCV_END, that is the start
// of the next epoch.
NCV_API NcvPosition ncv_loader_position(const NcvLoader *loader);
// Goes to a position. The work done ahead on listed inputs is kept if the loader is already there.
NCV_API NcvStatus ncv_loader_start(NcvLoader *loader, NcvPosition position, NcvError *error);

// Waits up to `timeout_ms` for the next batch, or without a limit if that is negative. The caller
// releases the batch. NCV_END comes once after an epoch's last batch, and the next call begins the
// next epoch. An error is returned again by each call until ncv_loader_start.
NCV_API NcvStatus ncv_loader_next(NcvLoader *loader, int timeout_ms, NcvBatch **batch,
                                  NcvError *error);

// Returns how many batches an epoch has if no input fails. It is -1 if only reading could tell, as
// for pulled inputs and, with one rank, for steps that give several results.
NCV_API int64_t ncv_loader_length(const NcvLoader *loader);
// Returns the index of the GPU that holds the batches, or -1 for the CPU.
NCV_API int ncv_loader_gpu(const NcvLoader *loader);

// Returns the name of the class with this number, or NULL after the last. These are the class
// folders, or else the classes of the boxes. The name lives as long as the loader.
NCV_API const char *ncv_loader_class(const NcvLoader *loader, size_t number);

// With `skips_errors`, these list the inputs that were skipped up to the last batch or NCV_END,
// each once however many epochs have met it. The second returns false if there is no such failure.
NCV_API size_t ncv_loader_failure_count(const NcvLoader *loader);
NCV_API bool ncv_loader_failure(const NcvLoader *loader, size_t index, NcvError *failure);

#ifdef __cplusplus
}
#endif

#endif
