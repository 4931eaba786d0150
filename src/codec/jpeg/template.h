// A template holds the headers and tables that libjpeg-turbo writes, so that our own encoders can
// write the same file.
#pragma once

#include "base/report.h"
#include "codec/jpeg/scan.h"
#include "codec/metadata.h"
#include "codec/options.h"
#include "image/image.h"

// There is one JpegCoding for luma and one for chroma. A codeword has its length in the low 5 bits,
// and the code above those.
typedef struct {
    // Both tables go row by row. A reciprocal is 2^32 over its divisor, rounded up.
    uint32_t divisors[JPEG_BLOCK], reciprocals[JPEG_BLOCK];
    uint32_t dc[16], ac[UINT8_MAX + 1];
} JpegCoding;

typedef struct {
    JpegCoding of[2];
} JpegCodings;

typedef struct {
    // The header is everything before the scan. Only the image's size in it differs between files.
    uint8_t header[1024];
    size_t header_bytes, size_offset;
    JpegCodings codings;
} JpegTemplate;

// Returns a template that lasts as long as the process, or NULL on failure.
const JpegTemplate *jpeg_template_for(const WriteOptions *options, Shape shape, Report *report);

// Returns the template's header with the image's size, density and profile filled in. The caller
// frees it, even after a failure.
Bytes jpeg_header_for(const JpegTemplate *model, Shape shape, const Metadata *metadata,
                      Report *report);

JpegLayout jpeg_layout_to_write(const WriteOptions *options, Shape shape);
