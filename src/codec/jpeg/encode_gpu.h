// The GPU's baseline encoder, whose scan is libjpeg-turbo's bit for bit.
#pragma once

#include "codec/jpeg/template.h"
#include "exec/executor.h"

// In pinned memory. It starts as zero.
typedef struct {
    uint64_t size; // of the whole scan; nothing is written if that is more than there is room for
    uint32_t has_transparency;
} JpegVerdict;

typedef struct {
    Image image; // u8
    JpegLayout layout;
    const JpegCodings *codings; // on the device
    uint8_t *scan;              // in pinned memory
    size_t room;                // a multiple of 16
    JpegVerdict *verdict;
} JpegEncoding;

void gpu_jpeg_encode(Executor *exec, const JpegEncoding *job);
