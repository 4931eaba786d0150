// JPEG is written by libjpeg-turbo, or by one of our own encoders, which give the same bytes.
#include "codec/jpeg/write.h"

#include "codec/encode.h"
#include "codec/jpeg/write_avx2.h"
#include "codec/jpeg/write_gpu.h"
#include "codec/jpeg/write_libjpeg.h"

static bool is_opaque(const Image *image) {
    size_t channels = image->shape.channels;
    uint8_t common = UINT8_MAX;
    for (size_t y = 0;
         has_extra_channel(image->shape) && y < image->shape.height && common == UINT8_MAX; y++)
        for (size_t x = channels - 1; x < row_bytes(image->shape); x += channels)
            common &= image_row(image, y)[x];
    return common == UINT8_MAX;
}

static Bytes encode_on_cpu(const Executor *exec, const WriteOptions *options,
                           const Metadata *metadata, const Image *image, uint8_t *grey_row) {
    Shape shape = image->shape;
    Report *report = exec->report;
#ifdef HAVE_AVX2
    const JpegTemplate *model =
        exec->backend == BACKEND_AVX2 ? jpeg_template_for(options, shape, report) : NULL;
    if (model)
        return jpeg_write_avx2(jpeg_header_for(model, shape, metadata, report), &model->codings,
                               jpeg_layout_to_write(options, shape), image, report);
#endif
    return jpeg_with_metadata(jpeg_encode_with_libjpeg(options, image, grey_row, report), metadata,
                              shape, report);
}

void jpeg_write(Executor *exec, const WriteOptions *options, const Metadata *metadata,
                const Image *image, EncodedFile *file) {
    if (exec->backend == BACKEND_GPU) {
        jpeg_write_on_gpu(exec, options, metadata, image, file);
        return;
    }
    Shape shape = image->shape;
    Bytes *part = single_part(exec, file);
    file->heap_bytes = jpeg_size_of_noise(options, shape) + metadata->profile.icc_bytes;
    size_t mark = exec_mark(exec);
    uint8_t *grey_row = shape.channels == 2 ? exec_alloc(exec, shape.width) : NULL;
    if (exec_is_live(exec)) {
        if (!is_opaque(image))
            jpeg_warn_of_transparency(exec->report);
        *part = encode_on_cpu(exec, options, metadata, image, grey_row);
        file->heap = (void *)part->data;
    }
    exec_release(exec, mark);
}
