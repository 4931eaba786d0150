// Drawing an image's boxes and figures into its pixels.
#pragma once

#include "ops/box_source.h"
#include "rects/labels/layout.h"
#include "rects/stencils.h"

// How all images of a run are drawn.
typedef struct {
    Value colour;
    bool colours_by_class;
    const Rgb *palette; // If it is NULL, class_colour gives the colours.
    size_t palette_size;
    Names palette_order; // Classes that are listed here get their colours by name.
    int64_t thickness;   // 0 chooses a thickness that suits each image.
    Font *font;          // NULL for no labels
    int64_t font_size;
    bool keeps_labels_apart, draws_figures;
    double opacity, min_visible;
} Style;

// A plan holds everything that is to be drawn on one picture.
typedef struct {
    Shape shape; // This is the result's shape.
    Layout layout;
    Cutouts cutouts;
    uint8_t *inks;
} DrawingPlan;

// Returns a thickness that is somewhat heavier than the strokes of the labels' text.
int64_t auto_thickness(Shape shape);

// Release the plan also after a failure.
bool plan_drawing(const Style *style, const BoxSource *source, const ImageBoxes *boxes,
                  const Frame *frame, DrawingPlan *plan, Report *report);
void drawing_plan_release(DrawingPlan *plan);

// Draws on the task's input, which may be a strip.
void draw_plan(const Style *style, const DrawingPlan *plan, Task *task);
