#include "codec/jpeg/write_gpu.h"

#include "codec/jpeg/encode_gpu.h"
#include "codec/jpeg/segments.h"
#include "codec/jpeg/write_libjpeg.h"

enum {
    MAX_ROOM_FOR_NOISE = 64 << 10,
    MAX_ROOM_FOR_DETAIL = 128 << 10,
    END_MARKER_BYTES = 2,
};

// Returns the room to reserve for the scan. Pinned memory is expensive, and photos take less than
// half of what noise takes. Only when they are reduced to a small size does their detail take more.
static size_t room_for(const WriteOptions *options, Shape shape) {
    size_t noise = jpeg_size_of_noise(options, shape);
    size_t for_photos = max_size(noise / 2, min_size(noise / 3 * 2, MAX_ROOM_FOR_DETAIL));
    return round_up(max_size(for_photos, min_size(noise, MAX_ROOM_FOR_NOISE)), 16);
}

typedef struct {
    JpegEncoding job;
    Bytes *part;
} Ending;

static void end_scan(Executor *exec, const void *context) {
    const Ending *ending = context;
    JpegVerdict verdict = *ending->job.verdict;
    if (verdict.size > ending->job.room) {
        fail_as(exec->report, FAILURE_NO_ROOM, "the GPU has no room for this JPEG's scan");
        return;
    }
    memcpy(ending->job.scan + verdict.size, (uint8_t[]){0xff, MARKER_END}, END_MARKER_BYTES);
    *ending->part = (Bytes){ending->job.scan, verdict.size + END_MARKER_BYTES};
    if (verdict.has_transparency)
        jpeg_warn_of_transparency(exec->report);
}

bool jpeg_encodes_on_gpu(const WriteOptions *options, Shape shape, Roles roles) {
    (void)options, (void)shape;
    return !roles.has_mask;
}

void jpeg_write_on_gpu(Executor *exec, const WriteOptions *options, const Metadata *metadata,
                       const Image *image, EncodedFile *file) {
    Executor *host = exec->host;
    Shape shape = image->shape;
    Bytes *parts = exec_alloc(host, 2 * sizeof *parts);
    JpegCodings *codings = exec_alloc(host, sizeof *codings);
    JpegEncoding job = {.image = *image,
                        .layout = jpeg_layout_to_write(options, shape),
                        .room = room_for(options, shape)};
    job.verdict = exec_alloc(host, sizeof *job.verdict);
    job.scan = exec_alloc(host, job.room + END_MARKER_BYTES);
    *file =
        (EncodedFile){.parts = parts, .part_count = 2, .heap_bytes = metadata->profile.icc_bytes};
    const JpegTemplate *model =
        exec_is_live(exec) ? jpeg_template_for(options, shape, exec->report) : NULL;
    if (model) {
        parts[0] = jpeg_header_for(model, shape, metadata, exec->report);
        file->heap = (void *)parts[0].data;
        *codings = model->codings;
        *job.verdict = (JpegVerdict){0};
    }
    size_t mark = exec_mark(exec);
    job.codings = exec_upload(exec, codings, sizeof *codings);
    gpu_jpeg_encode(exec, &job);
    exec_release(exec, mark);
    exec->may_decline_late = true;
    exec_finally(exec, end_scan, &(Ending){job, parts + 1}, sizeof(Ending));
}
