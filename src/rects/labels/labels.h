// What a rectangle's label says and where it goes.
#pragma once

#include "rects/labels/font.h"
#include "rects/rect_list.h"

// A text as it is shown, which may be shortened, and the offset of its coverage.
typedef struct {
    size_t start, length; // a range in `shown`
    size_t width, coverage_offset;
} LabelLine;

// The labels of one image. To initialise it, set the first four members and zero the rest.
typedef struct {
    Font *font;
    Shape shape;
    int size; // 0 chooses a size that suits the image
    // If this is set, a label that would hide another moves farther away, or is left out.
    bool stay_apart;
    size_t height;
    Names texts;
    // There is a line for each text. Its width is 0 if there is no room for it.
    ARRAY_OF(LabelLine) lines;
    ARRAY_OF(char) shown;
    size_t coverage_bytes;
    ARRAY_OF(Area) placed;
    size_t left_out;
} Labels;

// Returns the font size that suits an image.
int text_size_for(Shape shape);

// Sets the area and coverage of `label`. The rectangle must be at least partly in the image.
// Returns false if it gets no label.
bool make_label(Labels *labels, const Rect *rect, Span class_text, Mark *label, Report *report);

// Renders all labels into `coverage_bytes` bytes. This is a separate step, so that the bytes can be
// counted first.
void labels_render(const Labels *labels, uint8_t *coverage, Report *report);
// Renders one label, with a byte for each of its pixels.
void label_render(const Labels *labels, Mark label, uint8_t *coverage, Report *report);

void labels_release(Labels *labels);
