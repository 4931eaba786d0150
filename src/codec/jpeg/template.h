// The headers and tables that libjpeg-turbo writes, for our own encoders to write the same file.
#pragma once

#include "base/report.h"
#include "codec/jpeg/scan.h"
#include "codec/metadata.h"
#include "codec/options.h"
#include "image/image.h"

// For luma, then for chroma. A codeword has its bits above its length, which takes the low 5.
typedef struct {
    uint32_t divisors[JPEG_BLOCK],
        reciprocals[JPEG_BLOCK]; // row by row; 2^32 over each, rounded up
    uint32_t dc[16], ac[UINT8_MAX + 1];
} JpegCoding;

typedef struct {
    JpegCoding of[2];
} JpegCodings;

typedef struct {
    uint8_t header[1024]; // all before the scan; only the size in it varies
    size_t header_bytes, size_offset;
    JpegCodings codings;
} JpegTemplate;

// It lasts as long as the process. NULL on failure.
const JpegTemplate *jpeg_template_for(const WriteOptions *options, Shape shape, Report *report);

// With the image's size and profile. From malloc, also after a failure.
Bytes jpeg_header_for(const JpegTemplate *model, Shape shape, const Metadata *metadata,
                      Report *report);

JpegLayout jpeg_layout_to_write(const WriteOptions *options, Shape shape);
