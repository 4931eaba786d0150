// What the lanes of a run share.
#pragma once

#include "inputs/inputs.h"
#include "inputs/mask_folder.h"
#include "outputs/run_outputs.h"
#include "run/context.h"
#include "run/device.h"
#include "run/mask_flow.h"

// The caller of a run hears of its progress through these.
typedef struct {
    void *context;
    // This comes before any input is read, and before CUDA starts unless the inputs are many.
    // An archive counts as one input, and the number of images is then a guess.
    void (*begin)(void *context, size_t input_count, size_t image_count);
    // This comes once for each input that was taken up, from any thread and in any order.
    void (*finish)(void *context, const Outcome *outcome);
    // This comes at the end, for each tar or stack that holds the results of several inputs.
    void (*announce)(void *context, const char *path);
    // This comes within an input that takes long, with the share of it that is done.
    void (*advance)(void *context, double share);
} Observer;

typedef struct {
    Context *context;
    const Job *job;
    const Observer *observer;
    Gathered gathered;
    RunOutputs outputs;
    struct Feed *feed; // A run has either this or a supplier.
    struct Supplier *supplier;
    size_t expected_count;     // The run has about this many images.
    _Atomic bool lacks_memory; // The feed could not go on.
    _Atomic bool has_told_of_profile;
    Flow flow;
    MaskFolder mask_folder; // These two serve --masks.
    MaskFlow mask_flow;
    Budget budget;
    DeviceChooser chooser;
    pthread_mutex_t
        long_list_turn; // One input at a time may list more results than a lane's share.
    pthread_mutex_t thumbnail_turn;
} Run;
