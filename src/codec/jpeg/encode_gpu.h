// This is the GPU's baseline encoder. Its scan matches libjpeg-turbo's bit for bit.
#pragma once

#include "codec/jpeg/template.h"
#include "exec/executor.h"

// The verdict lies in pinned memory, and starts zeroed.
typedef struct {
    // This is the size of the whole scan. If it exceeds the room, no scan is written.
    uint64_t size;
    uint32_t has_transparency;
} JpegVerdict;

typedef struct {
    Image image; // with u8 samples
    JpegLayout layout;
    const JpegCodings *codings; // on the device
    uint8_t *scan;              // in pinned memory
    size_t room;                // a multiple of 16
    JpegVerdict *verdict;
} JpegEncoding;

void gpu_jpeg_encode(Executor *exec, const JpegEncoding *job);
