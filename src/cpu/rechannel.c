#include "cpu/rechannel.h"

#include "exec/executor.h"
#include "kernels/channel_limit.h"

static void rechannel_band(void *context, size_t first_row, size_t end_row) {
    const RechannelJob *job = context;
    Shape from = job->source->shape, to = job->target->shape;
    for (size_t y = first_row; y < end_row; y++) {
        const uint8_t *source = image_row(job->source, y);
        uint8_t *target = image_row(job->target, y);
        for (size_t x = job->start ? job->start(job, source, target) : 0; x < from.width; x++)
            rechannel_pixel(from.type, source + x * pixel_bytes(from), from.channels,
                            target + x * pixel_bytes(to), to.channels);
    }
}

void rechannel_rows(Executor *exec, RechannelJob job) {
    Shape from = job.source->shape, to = job.target->shape;
    exec_for_bands(exec, from.height, row_bytes(from) + row_bytes(to), rechannel_band, &job);
}

static void rechannel(Executor *exec, const Image *source, const Image *target) {
    if (!has_few_channels(exec, source->shape) || !has_few_channels(exec, target->shape))
        return;
    rechannel_rows(exec, (RechannelJob){.source = source, .target = target});
}

const RechannelKernels rechannel_plain = {rechannel};
