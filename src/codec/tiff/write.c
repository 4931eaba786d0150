#include "codec/tiff/write.h"

#include <pthread.h>
#include <string.h>

#include "codec/encode.h"
#include "codec/tiff/chunk.h"
#include "codec/tiff/directory.h"
#include "cpu/runtime.h"

enum {
    STRIP_BYTES = 256 << 10,
    JPEG_STRIP_ROWS = 16, // a strip is whole rows of MCUs
};

typedef struct {
    Backend backend;
    const WriteOptions *options;
    const Image *image;
    size_t rows;
    uint8_t **strips; // from malloc
    uint64_t *sizes;
    pthread_mutex_t lock;
    Report *report;
} Strips;

static void compress_strip(void *context, size_t index, size_t worker) {
    (void)worker;
    Strips *job = context;
    Shape shape = job->image->shape;
    Image strip = image_window(job->image, 0, index * job->rows, shape.width,
                               min_size(job->rows, shape.height - index * job->rows));
    Report report = {0};
    Allocator allocator;
    allocator_open(&allocator, ALLOCATOR_NATIVE, &pageable_memory, 0, MAX_ALIGNMENT, &report);
    Executor exec = cpu_executor(job->backend, &allocator, NULL, &report);
    EncodedFile chunk = {0};
    tiff_encode_chunk(&exec, job->options, &strip, &chunk);
    size_t size = failed(&report) ? 0 : encoded_size(&chunk);
    uint8_t *next = job->strips[index] = array_of_zeros(size, 1, &report);
    for (size_t i = 0; !failed(&report) && i < chunk.part_count; i++)
        next = mempcpy(next, chunk.parts[i].data, chunk.parts[i].size);
    job->sizes[index] = failed(&report) ? 0 : size;
    free(chunk.heap);
    allocator_unwind(&allocator, 0);
    pthread_mutex_lock(&job->lock);
    report_merge(job->report, &report, NULL);
    pthread_mutex_unlock(&job->lock);
}

// Each strip is freed as it is copied, so the file is in memory only once.
static Bytes join(Bytes directories, const Strips *job, size_t count, Report *report) {
    size_t size = directories.size;
    for (size_t i = 0; i < count; i++)
        size += job->sizes[i];
    uint8_t *file = failed(report) ? NULL : realloc((void *)directories.data, size), *next = file;
    if (!file) {
        fail_out_of_memory(report);
        free((void *)directories.data);
    }
    for (size_t i = 0, offset = directories.size; i < count; offset += job->sizes[i++]) {
        if (next)
            memcpy(next + offset, job->strips[i], job->sizes[i]);
        free(job->strips[i]);
    }
    return (Bytes){file, size};
}

void tiff_write(Executor *host, const WriteOptions *options, const Metadata *metadata,
                const Image *image, EncodedFile *file) {
    Shape shape = image->shape;
    size_t rows = round_up(max_size(STRIP_BYTES / row_bytes(shape), 1),
                           options->tiff_compression == TIFF_JPEG ? JPEG_STRIP_ROWS : 1);
    size_t count = divide_up(shape.height, rows);
    Bytes *part = single_part(host, file);
    Strips job = {host->backend,
                  options,
                  image,
                  rows,
                  exec_alloc(host, count * sizeof *job.strips),
                  exec_alloc(host, count * sizeof *job.sizes),
                  PTHREAD_MUTEX_INITIALIZER,
                  host->report};
    // LZW enlarges noise by a third.
    file->heap_bytes = packed_bytes(shape) +
                       packed_bytes(shape) / (options->tiff_compression == TIFF_LZW ? 2 : 64);
    if (!tiff_can_hold(options, shape, host->report) || !exec_is_live(host))
        return;
    memset(job.strips, 0, count * sizeof *job.strips);
    memset(job.sizes, 0, count * sizeof *job.sizes);
    exec_for_each(host, count, compress_strip, &job);
    TiffImage described = {shape, 0, min_size(rows, shape.height), count, job.sizes};
    *part = join(tiff_write_directories(&described, 1, options, metadata, host->report), &job,
                 count, host->report);
    file->heap = (void *)part->data;
}
