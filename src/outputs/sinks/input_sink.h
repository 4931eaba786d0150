// Where the results of one input go. They appear together or not at all.
#pragma once

#include "archive/sample.h"
#include "outputs/run_outputs.h"

typedef struct InputSink InputSink;

// What differs between files, a folder of tiles, a tiled TIFF, a pack and memory.
typedef struct SinkKind {
    // Adds the destinations, and lists the outputs, for the results that counting has found.
    void (*plan)(InputSink *sink, Report *report);
    // Whether what stands at the destinations is what the run would write. A pack has none.
    bool (*is_finished)(InputSink *sink);
    // These three are optional. The first checks what destination_check cannot. The second
    // runs before the first result. The third runs after the last, also after a failure, and has to
    // commit the destinations itself.
    void (*check)(InputSink *sink, Report *report);
    void (*begin)(InputSink *sink, Report *report);
    void (*end)(InputSink *sink, Report *report);
    void (*put)(Sink *sink, size_t index, const Result *result, const EncodedFile *file,
                Report *report);
    void (*put_mask)(Sink *sink, size_t index, const Result *result, const EncodedFile *file,
                     Report *report);
    // These two are for results that stay in memory; see Sink.
    void (*copy_out)(Sink *sink, size_t index, const Image *pixels, Executor *exec);
    void (*copy_mask_out)(Sink *sink, size_t index, const Image *pixels, Executor *exec);
} SinkKind;

extern const SinkKind file_sink, tile_folder_sink, cog_sink, pack_sink;

struct InputSink {
    Sink sink;
    const SinkKind *kind; // It is NULL if the run writes no images.
    RunOutputs *run;
    const Input *input;
    Outcome *outcome;
    // The owner sets these two for the member of an archive, and for a file with companions.
    const Sample *sample;
    const Member *member;
    Pack *pack; // The owner sets this if results are packed, and adds the parcel to it.
    Parcel *parcel;
    const Part *mask;                   // The owner sets this to the input's label mask.
    Sink mask_sink;                     // This takes the mask's results.
    ARRAY_OF(Destination) destinations; // Their paths are the sink's own.
    void *state;       // The kind may keep one block from malloc here, which the sink frees.
    size_t heap_bytes; // The kind takes this much while it works.
};

// The outcome has its turn and its piece. Close the sink also after a failure.
InputSink input_sink_open(RunOutputs *run, const Input *input, Outcome *outcome);
void input_sink_close(InputSink *sink);

// Forgets any earlier plan, and fills the outcome's list of outputs. Returns false if there is
// nothing to do, because the input is skipped or has failed.
bool input_sink_plan(InputSink *sink);
void input_sink_begin(InputSink *sink);
// Makes the results appear, unless the input has failed.
void input_sink_end(InputSink *sink);

// The rest is for the kinds of sink.

static inline const Part *counted_input(const InputSink *sink) {
    return &sink->outcome->piece->whole;
}

static inline InputSink *owner_of_mask_sink(Sink *mask_sink) {
    return (InputSink *)((char *)mask_sink - offsetof(InputSink, mask_sink));
}

// Fails unless the mask has a result for each of the image's, which shows the same.
void check_masks_fit(const InputSink *sink, Report *report);

// Returns the path that -o gives this result, or false if that is too long.
bool name_result(const InputSink *sink, const Result *result, const char *extension,
                 char path[PATH_MAX]);
// Returns the pyramid as one result, for naming it.
Result pyramid_as_result(const InputSink *sink);
// The path is `start` followed by `ending`. `shown` is the result that the file holds or describes,
// or NULL for a sidecar. Returns NULL on failure.
Destination *add_destination(InputSink *sink, const char *start, const char *ending, bool is_named,
                             const Result *shown);
// Adds the newest destination to the outputs that the user is told of.
void list_output(InputSink *sink, Shape shape, int level);
