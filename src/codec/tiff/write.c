#include "codec/tiff/write.h"

#include <pthread.h>
#include <string.h>

#include "codec/encode.h"
#include "codec/tiff/chunk.h"
#include "codec/tiff/directory.h"
#include "cpu/runtime.h"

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
    size_t rows;
    uint64_t *sizes, *mask_sizes;
    // These are the strips' offsets in `heap`, where they lie in the order in which they were
    // finished.
    size_t *offsets;
    pthread_mutex_t lock;
    uint8_t *heap;
    size_t heap_size, heap_capacity;
    Report *report;
} Strips;

static Image strip_at(const Strips *job, size_t index) {
    Shape shape = job->image->shape;
    return image_window(job->image, 0, index * job->rows, shape.width,
                        min_size(job->rows, shape.height - index * job->rows));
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
    Image strip = strip_at(job, index);
    Report report = {0};
    Allocator allocator;
    allocator_open(&allocator, ALLOCATOR_NATIVE, &pageable_memory, 0, MAX_ALIGNMENT, &report);
    Executor exec = cpu_executor(job->backend, &allocator, NULL, &report);
    EncodedFile chunk = {0};
    tiff_encode_chunk(&exec, job->options, job->roles, &strip, &chunk);
    TiffChunk halves = failed(&report)
                           ? (TiffChunk){0}
                           : tiff_split_chunk(&chunk, job->options, strip.shape, job->roles);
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
    Image strip = strip_at(job, 0);
    Allocator allocator;
    allocator_open(&allocator, ALLOCATOR_COUNTING, &pageable_memory, 0, MAX_ALIGNMENT, job->report);
    Executor exec = cpu_executor(job->backend, &allocator, NULL, job->report);
    EncodedFile chunk = {0};
    tiff_encode_chunk(&exec, job->options, job->roles, &strip, &chunk);
    allocator_unwind(&allocator, 0);
    return allocator.peak + chunk.heap_bytes + chunk.scratch_bytes;
}

void tiff_write(Executor *host, const WriteOptions *options, const Metadata *metadata,
                const Image *image, EncodedFile *file) {
    Shape shape = image->shape;
    size_t rows = round_up(max_size(STRIP_BYTES / row_bytes(shape), 1),
                           options->tiff_compression == TIFF_JPEG ? JPEG_STRIP_ROWS : 1);
    size_t count = divide_up(shape.height, rows);
    Bytes *parts = exec_alloc(host, (1 + count) * sizeof *parts);
    Strips job = {.backend = host->backend,
                  .options = options,
                  .roles = metadata->roles,
                  .image = image,
                  .rows = rows,
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .report = host->report};
    job.sizes = exec_alloc(host, count * sizeof *job.sizes);
    job.mask_sizes = exec_alloc(host, count * sizeof *job.mask_sizes);
    job.offsets = exec_alloc(host, count * sizeof *job.offsets);
    if (!tiff_can_hold(options, shape, metadata->roles, host->report) || failed(host->report))
        return;
    // LZW enlarges noise by a third.
    file->heap_bytes = packed_bytes(shape) +
                       packed_bytes(shape) / (options->tiff_compression == TIFF_LZW ? 2 : 64) +
                       tiff_metadata_bytes(metadata, shape);
    if (!exec_is_live(host)) {
        file->scratch_bytes = exec_workers(host, count) * count_strip(&job);
        return;
    }
    if (!array_grow(&job.heap, &job.heap_capacity, file->heap_bytes + DIRECTORY_BYTES, 1,
                    host->report))
        return;
    exec_for_each(host, count, compress_strip, &job);
    TiffImage described = {.shape = shape,
                           .chunk_height = min_size(rows, shape.height),
                           .chunk_count = count,
                           .sizes = job.sizes,
                           .mask_sizes = job.mask_sizes};
    Bytes directory = tiff_write_directories(&described, 1, options, metadata, host->report);
    size_t offset = keep(&job, &(EncodedFile){.parts = &directory, .part_count = 1});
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
