// Writes a finished set of boxes as YOLO's label files.
#pragma once

#include <stdio.h>

#include "rects/box_set.h"

// Where a set has shapes of several kinds, it gets the last that any of them needs.
typedef enum {
    ROWS_OF_BOXES,
    ROWS_OF_POINTS, // These are written as poses, but the points are objects of their own.
    ROWS_OF_ORIENTED_BOXES,
    ROWS_OF_POLYGONS,
    ROWS_OF_POSES,
} RowKind;

static inline bool rows_have_keypoints(RowKind kind) {
    return kind == ROWS_OF_POINTS || kind == ROWS_OF_POSES;
}

// A trainer needs all the rows of a set to be of one kind.
typedef struct {
    const BoxSet *set;
    RowKind kind;
    size_t keypoint_count, keypoint_values;
    // The set gets a data.yaml, so no score or track ends a row: a trainer would refuse the image.
    bool is_for_training;
    // Some box has a track, or a score other than 1. Ground truth such as Open Images' has only
    // that.
    bool has_predictions;
    // write_yolo counts the boxes and the scores of 1 that it leaves out, and the other rows that
    // have a score or a track.
    size_t crowds, outside, certain_scores, predictions;
    size_t coarse_outlines; // These had too many vertices to be written exactly.
} YoloWriter;

YoloWriter yolo_writer_for(const BoxSet *set);
// Chooses rows that also suit the images of `source` that are not in the set, so that the runs over
// its shards write one kind.
void yolo_writer_suit_source(YoloWriter *writer, const Catalogue *source, Report *report);
bool write_yolo(YoloWriter *writer, const SetImage *image, FILE *out, Report *report);
// Logs a notice for each of the writer's counts that is not 0.
void tell_of_yolo_rows(const YoloWriter *writer);
