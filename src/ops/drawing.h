// An image's boxes and figures to its pixels.
#pragma once

#include "ops/box_source.h"
#include "rects/labels/layout.h"
#include "rects/stencils.h"

// How all images of a run are drawn.
typedef struct {
    Value colour;
    bool colours_by_class;
    const Rgb *palette; // NULL for class_colour's
    size_t palette_size;
    Names palette_order; // where classes get their colours by name
    int64_t thickness;   // 0 suits each image
    Font *font;          // NULL for no labels
    int64_t font_size;
    bool keeps_labels_apart, draws_figures;
    double opacity, min_visible;
} Style;

// What one picture gets.
typedef struct {
    Shape shape; // of the result
    Layout layout;
    Cutouts cutouts;
    uint8_t *inks;
} DrawingPlan;

// Somewhat heavier than the strokes of the labels' text.
int64_t auto_thickness(Shape shape);

// Release the plan also after a failure.
bool plan_drawing(const Style *style, const BoxSource *source, const ImageBoxes *boxes,
                  const Frame *frame, DrawingPlan *plan, Report *report);
void drawing_plan_release(DrawingPlan *plan);

// On the task's input, which may be a strip.
void draw_plan(const Style *style, const DrawingPlan *plan, Task *task);
