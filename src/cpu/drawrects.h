// Paints marks in order. Each thread paints a band of rows.
#pragma once

#include <string.h>

#include "exec/executor.h"
#include "kernels/drawrects.h"

typedef struct {
    const Image *image;
    const Drawing *drawing;
} Canvas;

// `area` lies in the image, and may be empty.
typedef void (*FillArea)(const Image *image, Area area, const uint8_t *ink, size_t bytes);

SHARED_INLINE uint8_t *pixel_at(const Image *image, int64_t x, int64_t y, size_t bytes) {
    return image_row(image, (size_t)y) + (size_t)x * bytes;
}

SHARED_INLINE void fill_by_pixels(const Image *image, Area area, const uint8_t *ink, size_t bytes) {
    for (int64_t y = area.top; y < area.bottom && area.left < area.right; y++) {
        uint8_t *pixel = pixel_at(image, area.left, y, bytes);
        for (int64_t x = area.left; x < area.right; x++, pixel += bytes)
            memcpy(pixel, ink, bytes);
    }
}

SHARED_INLINE void paint_label(const Canvas *canvas, const Mark *mark, Area visible, size_t bytes) {
    const uint8_t *inks = canvas->drawing->inks + mark->ink * bytes;
    for (int64_t y = visible.top; y < visible.bottom; y++) {
        const uint8_t *level = coverage_at(canvas->drawing, mark, visible.left, y);
        uint8_t *pixel = pixel_at(canvas->image, visible.left, y, bytes);
        for (int64_t x = visible.left; x < visible.right; x++, pixel += bytes)
            memcpy(pixel, inks + *level++ * bytes, bytes);
    }
}

SHARED_INLINE void paint_band(const Canvas *canvas, size_t first_row, size_t end_row, size_t bytes,
                              FillArea fill) {
    const Drawing *drawing = canvas->drawing;
    Area band = {0, (int64_t)first_row, (int64_t)canvas->image->shape.width, (int64_t)end_row};
    for (size_t i = 0; i < drawing->mark_count; i++) {
        const Mark *mark = &drawing->marks[i];
        Area visible = area_within(mark->area, band);
        if (area_is_empty(visible))
            continue;
        if (mark->coverage_offset != NO_COVERAGE) {
            paint_label(canvas, mark, visible, bytes);
            continue;
        }
        Area hole = hole_within(mark, drawing->thickness, visible);
        Area strips[] = {{visible.left, visible.top, visible.right, hole.top},
                         {visible.left, hole.top, hole.left, hole.bottom},
                         {hole.right, hole.top, visible.right, hole.bottom},
                         {visible.left, hole.bottom, visible.right, visible.bottom}};
        for (size_t side = 0; side < COUNT_OF(strips); side++)
            fill(canvas->image, strips[side], drawing->inks + mark->ink * bytes, bytes);
    }
}

// Every band looks at every mark, so bands are no thinner than they need to be to share the work.
void paint_in_bands(Executor *exec, const Image *image, const Drawing *drawing, BandBody paint);
