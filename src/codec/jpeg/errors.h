// The reader and the writer both use this to turn libjpeg's errors into a longjmp.
#pragma once

#include <setjmp.h>
#include <stdio.h>

#include <jerror.h>
#include <jpeglib.h>

#include "base/report.h"

typedef struct {
    // This comes first, so that libjpeg's pointer to it is also a pointer to the whole struct.
    struct jpeg_error_mgr manager;
    jmp_buf escape;
    char message[JMSG_LENGTH_MAX];
} JpegErrors;

static inline void jpeg_escape(j_common_ptr codec) {
    JpegErrors *errors = (JpegErrors *)codec->err;
    errors->manager.format_message(codec, errors->message);
    longjmp(errors->escape, 1);
}

static inline struct jpeg_error_mgr *jpeg_errors_open(JpegErrors *errors) {
    jpeg_std_error(&errors->manager)->error_exit = jpeg_escape;
    return &errors->manager;
}

enum {
    // This covers a row of MCUs, even with subsampled chroma.
    JPEG_ROWS_AT_ONCE = 16,
};
