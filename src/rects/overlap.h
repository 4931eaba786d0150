// How much two objects overlap. Two oriented boxes are measured exactly, and other polygons and
// masks by their pixels. If either object has no such shape, their boxes are measured.
#pragma once

#include "rects/image_boxes.h"
#include "rects/pixel_runs.h"

// What --overlap chooses.
typedef enum {
    OVERLAP_OF_SHAPES,
    OVERLAP_OF_BOXES,
} OverlapChoice;

// This list is indexed by OverlapChoice and ends with NULL.
extern const char *const overlap_names[];

typedef enum {
    SILHOUETTE_BOX,
    SILHOUETTE_ORIENTED_BOX,
    SILHOUETTE_MASK, // polygons, masks or both
    SILHOUETTE_KIND_COUNT,
} SilhouetteKind;

// The part of the image that an object covers.
typedef struct {
    SilhouetteKind kind;
    Box reach; // These edges hold both the object's box and its shape.
    // An oriented box has these. Its corners go round clockwise on the screen.
    Vertex corners[4];
    double area;
    // The pixels are found when they are first needed.
    bool is_filled;
    PixelRuns runs;
    double pixel_count;
} Silhouette;

// The silhouettes of an image's boxes, in the same order. Only one thread may use them.
typedef struct {
    const ImageBoxes *image;
    Silhouette *items; // It is NULL if only boxes are measured.
    double unit[2];
    Report *report;
} Silhouettes;

SilhouetteKind silhouette_kind(const BoxList *list, const Box *box);
bool has_silhouettes(const BoxList *list, const Boxes *boxes);

// Close them also after a failure. Later failures go to the same report.
bool silhouettes_open(Silhouettes *set, const ImageBoxes *image, OverlapChoice choice,
                      Report *report);
void silhouettes_close(Silhouettes *set);

// One object of a set.
typedef struct {
    Silhouettes *set;
    uint32_t index;
} Object;

static inline const Box *box_of(Object object) {
    return &object.set->image->boxes.items[object.index];
}

static inline const Box *reach_of(Object object) {
    return object.set->items ? &object.set->items[object.index].reach : box_of(object);
}

static inline SilhouetteKind kind_of(Object object) {
    return object.set->items ? object.set->items[object.index].kind : SILHOUETTE_BOX;
}

// Puts the objects of a set in some order, and returns 0 only for two that overlap everything
// alike.
int compare_objects(const Silhouettes *set, uint32_t index, uint32_t other_index);

// Returns the least area that a measurement of an overlap may take the object to have.
double least_area_of(Object object);

// Returns the intersection over the union. With `other_is_crowd`, it returns the fraction of
// `object` that lies within `other` instead. An overlap below `least` may be returned as 0.
double overlap_of(Object object, Object other, bool other_is_crowd, double least);
