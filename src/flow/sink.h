// Where the encoded results of one input go, whole or not at all.
#pragma once

#include "ops/operation.h"

typedef struct Sink Sink;

// A sink's own type starts with this one.
struct Sink {
    // Sees the results of a counting pass, and forgets any earlier plan. False if there is nothing
    // to do: the input is skipped, or has failed.
    bool (*plan)(Sink *sink, const Task *task, const Codec *format, Report *report);
    // Takes the result with this index. Nobody may see it yet.
    void (*put)(Sink *sink, size_t index, const EncodedFile *file, Report *report);
    // After the last `put`, one of these two: all results appear, or none does.
    void (*commit)(Sink *sink, Report *report);
    void (*abort)(Sink *sink);
};
