#include "codec/tiff/write.h"

#include <pthread.h>
#include <string.h>

#include "codec/encode.h"
#include "codec/tiff/chunk.h"
#include "codec/tiff/directory.h"
#include "codec/tiff/write_ome.h"
#include "cpu/runtime.h"
#include "kernels/planes.h"

enum {
    STRIP_BYTES = 256 << 10,
    DIRECTORY_BYTES = 1 << 10, // enough for a directory without metadata
    // A JPEG strip must hold whole rows of MCUs.
    JPEG_STRIP_ROWS = 16,
};

typedef struct {
    Backend backend;
    const WriteOptions *options;
    Roles roles;
    const Image *image;
    // If there are several planes, each has one channel. The strips of the last are numbered first,
    // which is their order in the file.
    size_t planes, strips_in_plane, rows;
    uint64_t *sizes, *mask_sizes;
    // These are the strips' offsets in `heap`, where they lie in the order in which they were
    // finished.
    size_t *offsets;
    pthread_mutex_t lock;
    uint8_t *heap;
    size_t heap_size, heap_capacity;
    Report *report;
} Strips;

// Returns the shape of the strip that it has encoded.
static Shape encode_strip(const Strips *job, Executor *exec, size_t index, EncodedFile *chunk) {
    Shape shape = job->image->shape;
    size_t top = index % job->strips_in_plane * job->rows;
    Image strip =
        image_window(job->image, 0, top, shape.width, min_size(job->rows, shape.height - top));
    if (job->planes > 1)
        strip = take_channels(exec, &strip, job->planes - 1 - index / job->strips_in_plane, 1);
    tiff_encode_chunk(exec, job->options, job->roles, &strip, chunk);
    return strip.shape;
}

// Appends `bytes` to the job's heap block, and returns their offset in it. All strips share one
// block, because malloc would keep the memory of many small ones after they are freed.
static size_t keep(Strips *job, const EncodedFile *bytes) {
    size_t offset = job->heap_size, end = offset + encoded_size(bytes);
    if (failed(job->report) || (end > job->heap_capacity &&
                                !array_grow(&job->heap, &job->heap_capacity, end, 1, job->report)))
        return 0;
    for (const Bytes *part = bytes->parts; part < bytes->parts + bytes->part_count; part++) {
        memcpy(job->heap + job->heap_size, part->data, part->size);
        job->heap_size += part->size;
    }
    return offset;
}

static void compress_strip(void *context, size_t index, size_t worker) {
    (void)worker;
    Strips *job = context;
    Report report = {0};
    Allocator allocator;
    allocator_open(&allocator, ALLOCATOR_NATIVE, &pageable_memory, 0, MAX_ALIGNMENT, &report);
    Executor exec = cpu_executor(job->backend, &allocator, NULL, &report);
    EncodedFile chunk = {0};
    Shape shape = encode_strip(job, &exec, index, &chunk);
    TiffChunk halves = failed(&report) ? (TiffChunk){0}
                                       : tiff_split_chunk(&chunk, job->options, shape, job->roles);
    job->sizes[index] = encoded_size(&halves.samples);
    job->mask_sizes[index] = encoded_size(&halves.mask);
    pthread_mutex_lock(&job->lock);
    report_merge(job->report, &report, NULL);
    if (!failed(&report))
        job->offsets[index] = keep(job, &chunk);
    pthread_mutex_unlock(&job->lock);
    free(chunk.heap);
    allocator_unwind(&allocator, 0);
}

// Returns the memory that one thread takes while it compresses a strip.
static size_t count_strip(const Strips *job) {
    Allocator allocator;
    allocator_open(&allocator, ALLOCATOR_COUNTING, &pageable_memory, 0, MAX_ALIGNMENT, job->report);
    Executor exec = cpu_executor(job->backend, &allocator, NULL, job->report);
    EncodedFile chunk = {0};
    encode_strip(job, &exec, 0, &chunk);
    allocator_unwind(&allocator, 0);
    return allocator.peak + chunk.heap_bytes + chunk.scratch_bytes;
}

// The caller frees the result.
static Bytes describe_strips(const Strips *job, const Metadata *metadata) {
    Shape shape = job->image->shape;
    TiffImage *images = array_of_zeros(job->planes, sizeof *images, job->report);
    if (!images)
        return (Bytes){0};
    for (size_t i = 0; i < job->planes; i++) {
        size_t first = (job->planes - 1 - i) * job->strips_in_plane;
        images[i] = (TiffImage){.shape = with_channels(shape, shape.channels / job->planes),
                                .chunk_height = min_size(job->rows, shape.height),
                                .chunk_count = job->strips_in_plane,
                                .sizes = job->sizes + first,
                                .mask_sizes = job->mask_sizes + first};
    }
    Metadata stated = *metadata;
    stated.roles = job->roles;
    size_t ome_planes = job->options->is_named_ome ? job->planes : 0;
    Bytes directories =
        tiff_write_directories(images, job->planes, ome_planes, job->options, &stated, job->report);
    free(images);
    return directories;
}

void tiff_write(Executor *host, const WriteOptions *options, const Metadata *metadata,
                const Image *image, EncodedFile *file) {
    Shape shape = image->shape;
    size_t planes = options->is_named_ome ? ome_plane_count(shape, metadata->roles) : 1;
    Shape plane = with_channels(shape, shape.channels / planes);
    size_t rows = round_up(max_size(STRIP_BYTES / row_bytes(plane), 1),
                           options->tiff_compression == TIFF_JPEG ? JPEG_STRIP_ROWS : 1);
    size_t count = planes * divide_up(shape.height, rows);
    Bytes *parts = exec_alloc(host, (1 + count) * sizeof *parts);
    Strips job = {.backend = host->backend,
                  .options = options,
                  .roles = planes > 1 ? (Roles){.colours = COLOURS_GREY} : metadata->roles,
                  .image = image,
                  .planes = planes,
                  .strips_in_plane = count / planes,
                  .rows = rows,
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .report = host->report};
    job.sizes = exec_alloc(host, count * sizeof *job.sizes);
    job.mask_sizes = exec_alloc(host, count * sizeof *job.mask_sizes);
    job.offsets = exec_alloc(host, count * sizeof *job.offsets);
    if ((options->is_named_ome && !ome_can_hold(options, shape, metadata, host->report)) ||
        !tiff_can_hold(options, plane, job.roles, host->report) || failed(host->report))
        return;
    // LZW enlarges noise by a third.
    file->heap_bytes = packed_bytes(shape) +
                       packed_bytes(shape) / (options->tiff_compression == TIFF_LZW ? 2 : 64) +
                       tiff_metadata_bytes(metadata, shape) + (planes - 1) * DIRECTORY_BYTES;
    if (!exec_is_live(host)) {
        file->scratch_bytes = exec_workers(host, count) * count_strip(&job);
        return;
    }
    if (!array_grow(&job.heap, &job.heap_capacity, file->heap_bytes + DIRECTORY_BYTES, 1,
                    host->report))
        return;
    exec_for_each(host, count, compress_strip, &job);
    Bytes directory = describe_strips(&job, metadata);
    size_t offset =
        directory.data ? keep(&job, &(EncodedFile){.parts = &directory, .part_count = 1}) : 0;
    free((void *)directory.data);
    file->heap = job.heap;
    if (failed(host->report))
        return;
    parts[0] = (Bytes){.data = job.heap + offset, .size = directory.size};
    for (size_t i = 0; i < count; i++)
        parts[1 + i] =
            (Bytes){.data = job.heap + job.offsets[i], .size = job.sizes[i] + job.mask_sizes[i]};
    file->parts = parts;
    file->part_count = 1 + count;
}
