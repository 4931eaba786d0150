// A canvas is a result that may be larger than its picture, and is then padded around it.
#pragma once

#include "ops/operation.h"

typedef struct {
    Image whole, picture;
    size_t left, top;
    // If the padding is class 0 only for want of a no-data value, the picture comes here on the
    // host to show that it has that class.
    Image on_host;
} Canvas;

// The picture lies in the centre, or else in the top left corner, and is for the caller to fill.
// `background` may be NULL.
Canvas canvas_open(Task *task, Size whole, Size picture, bool centres, const Value *background);
// Adds the canvas as a result, with the picture scaled from the task's input. Returns NULL on
// failure.
Result *add_canvas(Task *task, const Canvas *canvas);
