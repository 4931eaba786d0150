// In a mirrored picture a left hand is a right hand, so their keypoints change places.
#pragma once

#include "rects/classes.h"

enum {
    PERSON_KEYPOINTS = 17, // COCO has this many for a person.
};

// Takes `count` names, one a line, and sets `partners[i]` to the keypoint on the other side from
// keypoint i, or to i. Returns false if the names have no pairs, or one side lacks its other.
bool pair_keypoint_names(Span names, size_t count, uint32_t *partners, Report *report);

// Says where the pairs of a class's keypoints may be stated.
typedef struct {
    const ClassNames *given; // It may be NULL.
    const BoxList *list;
    uint32_t class_number;
} PairSource;

// Fails, with advice, if the pairs of `count` keypoints are unknown.
bool check_keypoint_pairs(PairSource source, size_t count, Report *report);
// Swaps the left and right keypoints of a figure, if their pairs are known.
void swap_keypoints(PairSource source, Figures *figures, uint32_t figure, Report *report);
