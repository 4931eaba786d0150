// A batch, and how it is made of staged samples.
#pragma once

#include "kernels/tensor.h"
#include "loader/record.h"
#include "loader/shelf.h"

enum {
    PART_COUNT = NCV_BOXES + 1,
    MAX_DIMENSIONS = 4,
};

typedef enum {
    NUMBER_UNSIGNED,
    NUMBER_SIGNED,
    NUMBER_FLOAT,
    NUMBER_BFLOAT,
} NumberKind;

// It is dense. A part that the batch lacks has no data.
typedef struct {
    void *data;
    bool is_on_gpu;
    NumberKind kind;
    size_t number_bytes, dimensions;
    int64_t shape[MAX_DIMENSIONS];
} BatchPart;

struct NcvBatch {
    _Atomic size_t users;
    Block *block;
    int gpu;
    bool has_fields; // Some input of the loader has them, though maybe none of this batch.
    BatchPart parts[PART_COUNT];
    size_t count;
    Record *records[];
};

// What all batches of a loader share.
typedef struct {
    TensorFormat format;
    int gpu;
    Shelf *shelf;
    bool is_single; // A batch is one image, with no dimension for the samples.
    bool has_labels, has_fields, has_origins, has_boxes;
} BatchMaker;

// Returns a batch with one user, or NULL. On a GPU, wait for `exec` before the batch is used or the
// samples are released, also after a failure.
NcvBatch *batch_make(const BatchMaker *maker, const StagedSample *samples, size_t count,
                     Executor *exec);
// `batch` may be NULL.
void batch_release(NcvBatch *batch);
