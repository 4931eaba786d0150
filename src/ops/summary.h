// How a detector did over a whole run: its counts, its AP, and which classes it confuses.
#pragma once

#include <pthread.h>

#include "exec/thread_pool.h"
#include "ops/findings.h"
#include "rects/average_precision.h"

typedef struct {
    const char *name;
    BoxCounts counts;
    AveragePrecision ap;
} ClassSummary;

// To begin, set the first group of members and zero the rest.
typedef struct {
    pthread_mutex_t lock;
    ThreadPool *threads;
    OverlapChoice overlap;
    double min_iou, min_score;

    // These grow with each image.
    size_t image_count;
    size_t unranked_count; // So many predictions come too late in their image to count for AP.
    Findings totals;
    ARRAY_OF(RankedPredictions) ranked; // These are numbered as the classes of `totals` are.
    size_t true_kinds[SILHOUETTE_KIND_COUNT], predicted_kinds[SILHOUETTE_KIND_COUNT];

    // summary_finish makes these.
    bool is_finished;
    ARRAY_OF(ClassSummary) classes; // These are sorted by name.
    ClassSummary all;
    // These are the cells of the confusion matrix that are not 0, row after row. Classes are
    // numbered as in `classes`. NO_NAME stands for no object, or for no prediction.
    Confusions matrix;
} Summary;

// An image whose predictions have been judged.
typedef struct {
    uint32_t place; // Where scores are equal, the image with the lower place comes first.
    const ImageBoxes *truth, *predictions;
    const Judgement *judgements; // Their classes are numbered as those of the findings are.
    const Findings *findings;
} JudgedImage;

// Any thread may call this.
bool summary_add(Summary *summary, const JudgedImage *image, Report *report);
// Call this after the last image, and before the functions below. A later call does nothing.
bool summary_finish(Summary *summary, Report *report);

// Returns "boxes", "oriented boxes" or "masks".
const char *summary_measured(const Summary *summary);
// Where shapes were measured, returns how many objects and predictions had only a box.
size_t summary_without_shape(const Summary *summary);

// These return NAN if there is nothing to take a share of.
double precision_of(BoxCounts counts);
double recall_of(BoxCounts counts);

void summary_log(const Summary *summary);
void summary_release(Summary *summary);
