// What a rectangle's label says and where it goes.
#pragma once

#include "rects/labels/font.h"
#include "rects/rect_list.h"

// The labels of one image. Zero but for the first three.
typedef struct {
    Font *font;
    Shape shape;
    int size; // 0 suits the image
    size_t height;
    Names texts;
    ARRAY_OF(Mark) rendered; // for each text, at the top left
    ARRAY_OF(uint8_t) coverage;
    ARRAY_OF(Area) placed;
    size_t left_out;
} Labels;

// The font size that suits an image.
int text_size_for(Shape shape);

// Sets the area and coverage of `label`. False if the rectangle, which is at least partly in the
// image, gets none.
bool make_label(Labels *labels, const Rect *rect, Span class_text, Mark *label, Report *report);

void labels_release(Labels *labels);
