// What a batch tells of an input besides its pixels, and one result that waits for its batch.
#pragma once

#include "api/ncv.h"
#include "archive/sample.h"
#include "loader/staging.h"

enum {
    NO_LABEL = -1,
};

typedef struct {
    float class_number, left, top, right, bottom;
} BoxRow;

typedef ARRAY_OF(BoxRow) BoxRows;

// All results of an input share one.
typedef struct {
    _Atomic size_t users;
    const char *name;
    int64_t index, label;
    BoxRows boxes; // It holds the boxes of all its results.
    size_t field_count;
    NcvField fields[];
} Record;

typedef struct {
    bool has_any, has_label;
} FieldKinds;

// Tells which fields the record of this image would have, from the members' names alone.
FieldKinds field_kinds_of(const Sample *sample, const Member *image);

// Returns a record with one user, or NULL. `image` is the member of `sample` that it is for, or
// NULL. A number in the sample's .cls member takes the place of `label`.
Record *record_create(const char *name, int64_t index, int64_t label, const Sample *sample,
                      const Member *image, Report *report);
// `record` may be NULL.
void record_release(Record *record);

// It is one user of its record and of its pixels.
typedef struct {
    Record *record;
    Staged image, mask;
    int64_t origin[2];
    size_t first_box, box_count;
    uint64_t turn, ordinal; // It is this result of the input that has this turn in the epoch.
    bool is_last;           // The input has no later result.
    bool is_ready;          // Its pixels are there. Only an input that flows says so.
} StagedSample;

StagedSample staged_sample_retain(const StagedSample *sample);
void staged_sample_release(const StagedSample *sample);
