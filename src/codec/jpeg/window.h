// A window is a rectangle of whole MCUs. Our decoders follow all of a file's codes, but make pixels
// only of the blocks in a window, and treat those as if they were a picture of their own. So where
// chroma is subsampled, the outermost pixels are right only at the edges of the file's picture.
#pragma once

#include "codec/jpeg/scan.h"
#include "image/image.h"

// The image takes the pixels from (`left`, `top`) on, which is the corner of an MCU. Its far edges
// are those of MCUs too, or those of the picture.
typedef struct {
    Image image;
    size_t left, top;
    bool is_own_buffer; // The image is no part of another, so all its bytes may serve as scratch.
} JpegTarget;

typedef struct {
    JpegLayout layout;  // It describes the window as a picture of its own.
    unsigned left, top; // These count MCUs.
} JpegWindow;

static inline size_t jpeg_mcu_width(JpegLayout layout) {
    return (size_t)JPEG_BLOCK_SIDE * layout.luma_across;
}

static inline size_t jpeg_mcu_height(JpegLayout layout) {
    return (size_t)JPEG_BLOCK_SIDE * layout.luma_down;
}

static inline JpegWindow jpeg_window_of(JpegLayout file, const JpegTarget *target) {
    size_t width = jpeg_mcu_width(file), height = jpeg_mcu_height(file);
    JpegWindow window = {file, (unsigned)(target->left / width), (unsigned)(target->top / height)};
    window.layout.mcus_across = (unsigned)divide_up(target->image.shape.width, width);
    window.layout.mcus_down = (unsigned)divide_up(target->image.shape.height, height);
    return window;
}
