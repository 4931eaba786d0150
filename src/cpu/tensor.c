#include "kernels/tensor.h"

static void pack(Executor *exec, const Image *source, uint8_t *target) {
    exec_copy_image(
        exec, &(Image){.shape = source->shape, .data = target, .pitch = row_bytes(source->shape)},
        source);
}

static void gather_image(void *context, size_t image, size_t worker) {
    (void)worker;
    const TensorGather *job = context;
    for (size_t pixel = 0; pixel < job->shape.width * job->shape.height; pixel++)
        gather_pixel(job, image, pixel);
}

static void gather(Executor *exec, const TensorGather *job) {
    exec_for_each(exec, job->count, gather_image, (void *)job);
}

// A u8 sample has so few values that looking its element up beats vector division.
typedef struct {
    const TensorGather *job;
    uint32_t elements[MAX_CHANNELS][256];
} Lookup;

static inline __attribute__((always_inline)) void
look_up(const Lookup *lookup, size_t image, size_t channels, size_t bytes, bool is_planar) {
    const TensorGather *job = lookup->job;
    size_t pixels = job->shape.width * job->shape.height;
    const uint8_t *restrict source = job->sources[image];
    uint8_t *restrict target = job->target + image * pixels * channels * bytes;
#pragma GCC unroll 4
    for (size_t pixel = 0; pixel < pixels; pixel++)
#pragma GCC unroll 4
        for (size_t c = 0; c < channels; c++)
            store_bits(target, is_planar ? c * pixels + pixel : pixel * channels + c, bytes,
                       lookup->elements[c][source[pixel * channels + c]]);
}

// The constants give each combination a loop of its own.
static inline __attribute__((always_inline)) void look_up_as(const Lookup *lookup, size_t image,
                                                             size_t bytes) {
    size_t channels = lookup->job->shape.channels;
    bool is_planar = lookup->job->format.is_planar;
    if (channels == 1)
        look_up(lookup, image, 1, bytes, false);
    else if (channels == 3 && is_planar)
        look_up(lookup, image, 3, bytes, true);
    else if (channels == 3)
        look_up(lookup, image, 3, bytes, false);
    else
        look_up(lookup, image, channels, bytes, is_planar);
}

static void look_up_image(void *context, size_t image, size_t worker) {
    (void)worker;
    const Lookup *lookup = context;
    const TensorGather *job = lookup->job;
    size_t bytes = element_bytes(job->format.element), size = packed_bytes(job->shape);
    if (bytes == 1 && (!job->format.is_planar || job->shape.channels == 1))
        memcpy(job->target + image * size, job->sources[image], size);
    else if (bytes == 1)
        look_up_as(lookup, image, 1);
    else if (bytes == 2)
        look_up_as(lookup, image, 2);
    else
        look_up_as(lookup, image, 4);
}

static void gather_quickly(Executor *exec, const TensorGather *job) {
    if (job->shape.type != SAMPLE_U8) {
        gather(exec, job);
        return;
    }
    Lookup lookup = {.job = job};
    for (size_t c = 0; c < job->shape.channels; c++)
        for (size_t value = 0; value < 256; value++)
            lookup.elements[c][value] = element_of(&job->format, c, SAMPLE_U8, value);
    exec_for_each(exec, job->count, look_up_image, &lookup);
}

const TensorKernels tensor_plain = {pack, gather}, tensor_avx2 = {pack, gather_quickly};
