// Resizes an image whose rows arrive in strips. A whole image is one strip.
#pragma once

#include "codec/metadata.h"
#include "ops/resize_weights.h"
#include "ops/row_window.h"

typedef struct {
    ResizeFilter filter;
    bool srgb;
    unsigned maxval;    // 0 unless white is less than the type's greatest value
    WeightCache *cache; // may be NULL
    NoData nodata;
    Roles roles;
} ResizeRule;

// A pass along the rows, and then one along the columns.
typedef struct {
    ResizePass across, down;
    const Taps *host_taps; // These are the taps of `down`, in host memory.
    RowWindow between;
    size_t rows_at_once; // A taller strip is taken in parts.
    size_t rows_done;
    bool keeps_width;
} ResizeStage;

typedef struct {
    Executor *exec;
    ResizeStage stages[2];
    size_t stage_count;
} Resizer;

// `target` has the type and channels of `source`, which may be any. It takes scratch memory, which
// the caller releases.
Resizer resizer_open(Executor *exec, const ResizeRule *rule, Shape source, size_t strip_rows,
                     const Image *target);
// The target is complete after the last strip.
void resizer_take(Resizer *resizer, const Image *strip);
