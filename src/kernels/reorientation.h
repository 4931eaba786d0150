// The eight orientations reduce to three kinds of move. Walking an image's rows from the bottom
// costs nothing, so every orientation is a copy, a mirror or a transpose between rows that may run
// backwards.
#pragma once

#include "image/image.h"

typedef enum {
    MOVE_COPY,
    MOVE_MIRROR,    // each row back to front
    MOVE_TRANSPOSE, // target(x, y) = source(y, x)
} Move;

typedef struct {
    uint8_t *first;
    ptrdiff_t step; // negative if rows run from the bottom up
} RowCursor;

typedef struct {
    Move move;
    RowCursor source, target;
    size_t width, height; // of the source
    size_t pixel_bytes;
} Reorientation;

SHARED_INLINE uint8_t *row_at(RowCursor rows, size_t y) {
    return rows.first + (ptrdiff_t)y * rows.step;
}

// Returns a cursor over the same rows that starts `offset` bytes into row `y`.
SHARED_INLINE RowCursor rows_from(RowCursor rows, size_t offset, size_t y) {
    rows.first = row_at(rows, y) + offset;
    return rows;
}

SHARED_INLINE RowCursor rows_of(const Image *image, bool bottom_up) {
    RowCursor rows = {image->data, (ptrdiff_t)image->pitch};
    if (bottom_up) {
        rows.first = image_row(image, image->shape.height - 1);
        rows.step = -rows.step;
    }
    return rows;
}

SHARED_INLINE Reorientation reorientation_of(const Image *source, const Image *target,
                                             Orientation orientation) {
    bool mirrors = orientation == ORIENT_FLIP_H || orientation == ORIENT_ROT180;
    bool source_bottom_up = orientation == ORIENT_FLIP_V || orientation == ORIENT_ROT180 ||
                            orientation == ORIENT_ROT90 || orientation == ORIENT_TRANSVERSE;
    bool target_bottom_up = orientation == ORIENT_ROT270 || orientation == ORIENT_TRANSVERSE;
    Reorientation job;
    job.move = orientation >= ORIENT_TRANSPOSE ? MOVE_TRANSPOSE : mirrors ? MOVE_MIRROR : MOVE_COPY;
    job.source = rows_of(source, source_bottom_up);
    job.target = rows_of(target, target_bottom_up);
    job.width = source->shape.width;
    job.height = source->shape.height;
    job.pixel_bytes = pixel_bytes(source->shape);
    return job;
}

// Returns the source pixel for pixel (x, y) of the target.
SHARED_INLINE const uint8_t *source_pixel(const Reorientation *job, size_t x, size_t y) {
    if (job->move == MOVE_TRANSPOSE)
        return row_at(job->source, x) + y * job->pixel_bytes;
    size_t column = job->move == MOVE_MIRROR ? job->width - 1 - x : x;
    return row_at(job->source, y) + column * job->pixel_bytes;
}

// Lists every pixel size that 1 to 4 samples of 1, 2, 4 or 8 bytes can make.
#define FOR_EACH_PIXEL_SIZE(X) X(1) X(2) X(3) X(4) X(6) X(8) X(12) X(16) X(24) X(32)
