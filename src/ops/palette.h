// For commands that bring new indices into a palette image.
#pragma once

#include "ops/operation.h"

// Keeps the palette only if it has this index, since readers would refuse the PNG otherwise.
static inline void keep_palette_up_to(Task *task, size_t greatest_index) {
    task->keeps_palette = greatest_index < palette_size(&task->input);
    if (palette_size(&task->input) && !task->keeps_palette)
        add_warning(task->exec->report,
                    "index %zu is past the palette's %zu colours; the result holds the indices "
                    "without a palette",
                    greatest_index, palette_size(&task->input));
}
