// The rows of a tall image that are still needed, in a buffer that slides down it.
#pragma once

#include "exec/executor.h"

typedef struct {
    Image buffer;
    size_t top, filled; // The buffer holds the image's rows from `top` up to `filled`.
} RowWindow;

static inline Image rows_in_window(const RowWindow *window, size_t start, size_t count) {
    return image_window(&window->buffer, 0, start - window->top, window->buffer.shape.width, count);
}

// Moves the rows from `first` on to the buffer's top, in steps that do not overlap.
static inline void slide_window(Executor *exec, RowWindow *window, size_t first) {
    size_t shift = first - window->top;
    for (size_t y = first; shift && y < window->filled; y += shift) {
        size_t count = min_size(shift, window->filled - y);
        Image from = rows_in_window(window, y, count),
              to = rows_in_window(window, y - shift, count);
        exec_copy_image(exec, &to, &from);
    }
    window->top = first;
}
