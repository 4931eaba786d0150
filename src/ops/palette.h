// For commands that bring new indices into a palette image.
#pragma once

#include "ops/operation.h"

// An index past the palette's end would make a PNG that readers refuse.
static inline void keep_palette_up_to(Task *task, size_t greatest_index) {
    task->keeps_palette = greatest_index < palette_size(&task->input);
    if (palette_size(&task->input) && !task->keeps_palette)
        add_warning(task->exec->report,
                    "index %zu is past the palette's %zu colours; the result holds the indices "
                    "without a palette",
                    greatest_index, palette_size(&task->input));
}
