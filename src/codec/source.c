#include "codec/source.h"

#include "codec/flaws.h"
#include "codec/recognise.h"
#include "kernels/transpose.h"

enum {
    MIN_UNBATCHED_BYTES = 16 << 20,
};

bool source_open(Source *source, Bytes file, const ReadOptions *options, Report *report) {
    *source = (Source){.file = file, .options = *options, .codec = recognise_format(file, report)};
    if (source->codec && options->page && !source->codec->has_pages)
        return fail(report, "--page is for TIFF, and this is %s", source->codec->title);
    if (!source->codec || !source->codec->open(source, report) || failed(report))
        return false;
    if (options->nodata.is_set)
        source->metadata.nodata = options->nodata;
    if (!options->max_streamed_pixels ||
        (source->codec->plan_strips && source->orientation == ORIENT_KEEP && !options->prefer_stb &&
         source->codec->plan_strips(source, 1).rows))
        return true;
    source->options.max_streamed_pixels = 0;
    return check_stated_size(source, 0, 0, report);
}

size_t source_count_pages(const Source *source) {
    return source->codec && source->codec->count_pages ? source->codec->count_pages(source) : 1;
}

bool source_can_stream(const Source *source) {
    return source->options.max_streamed_pixels > 0;
}

bool source_decodes_on_gpu(const Source *source) {
    return source->codec && source->codec->decodes_on_gpu && !source->options.keep_on_host &&
           !source->options.prefer_stb && source->codec->decodes_on_gpu(source);
}

bool source_streams_on_gpu(const Source *source) {
    return source_can_stream(source) && source->codec->streams_on_gpu &&
           !source->options.keep_on_host && source->codec->streams_on_gpu(source);
}

static void decode_on_host(Executor *host, const Source *source, const Image *image) {
    size_t mark = exec_mark(host);
    source->codec->decode(host, source, image);
    exec_release(host, mark);
}

void source_decode(Executor *exec, const Source *source, const Image *image) {
    if (exec->backend != BACKEND_GPU) {
        decode_on_host(exec, source, image);
    } else if (source_decodes_on_gpu(source)) {
        source->codec->decode_on_gpu(exec, source, image);
    } else {
        size_t mark = exec_mark(exec->host);
        Image staged = exec_alloc_image(exec->host, source->shape);
        decode_on_host(exec->host, source, &staged);
        exec_copy(exec, image->data, staged.data, staged.pitch * staged.shape.height);
        // Pinned memory is costly, so this is freed for the encoder if the image joins no batch.
        if (source->options.saves_memory || packed_bytes(source->shape) >= MIN_UNBATCHED_BYTES) {
            exec_wait(exec);
            exec_release(exec->host, mark);
        }
    }
}

Image source_read(Executor *exec, const Source *source) {
    Image upright = exec_alloc_image(exec, source_upright_shape(source));
    if (source->orientation == ORIENT_KEEP) {
        source_decode(exec, source, &upright);
        return upright;
    }
    size_t mark = exec_mark(exec);
    Image stored = exec_alloc_image(exec, source->shape);
    source_decode(exec, source, &stored);
    KERNELS(exec, transpose)->orient(exec, &stored, &upright, source->orientation);
    exec_release(exec, mark);
    return upright;
}
