#include "codec/tiff/differences.h"

// The compiler turns these into the vector instructions that every CPU of the target has.
typedef uint8_t VectorU8 __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint16_t VectorU16 __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint32_t VectorU32 __attribute__((vector_size(16), aligned(1), may_alias));

SHARED_INLINE void subtract_row(const uint8_t *source, uint8_t *target, Shape shape, size_t bytes) {
    size_t pixel = shape.channels * bytes, size = shape.width * pixel, at = pixel;
    memcpy(target, source, pixel);
    for (; at + sizeof(VectorU8) <= size; at += sizeof(VectorU8)) {
        const uint8_t *own = source + at, *left = own - pixel;
        if (bytes == 2)
            *(VectorU16 *)(target + at) = *(const VectorU16 *)own - *(const VectorU16 *)left;
        else
            *(VectorU32 *)(target + at) = *(const VectorU32 *)own - *(const VectorU32 *)left;
    }
    for (; at < size; at += bytes)
        store_difference(source, target, at / bytes, shape.channels, bytes);
}

SHARED_INLINE void split_row(const uint8_t *restrict source, uint8_t *restrict target, size_t count,
                             size_t bytes) {
    for (size_t i = 0; i < count; i++)
        store_split(source, target, i, count, bytes);
}

// The size of a sample is a constant in each call, so that each gets a loop of its own.
static void prepare_row(const uint8_t *source, uint8_t *target, Shape shape) {
    if (shape.type == SAMPLE_F32)
        split_row(source, target, row_samples(shape), sizeof(float));
    else if (shape.type == SAMPLE_F64)
        split_row(source, target, row_samples(shape), sizeof(double));
    else if (sample_bytes(shape.type) == 2)
        subtract_row(source, target, shape, 2);
    else
        subtract_row(source, target, shape, 4);
}

Image tiff_prepare_rows(Executor *exec, const Image *image) {
    Shape shape = image->shape, in_bytes = shape;
    in_bytes.width *= sample_bytes(shape.type);
    in_bytes.type = SAMPLE_U8;
    Image rows = exec_alloc_image(exec, in_bytes);
    if (exec->backend == BACKEND_GPU)
        gpu_tiff_prepare_rows(exec, image, &rows);
    else if (exec_is_live(exec))
        for (size_t y = 0; y < shape.height; y++)
            prepare_row(image_row(image, y), image_row(&rows, y), shape);
    return rows;
}
