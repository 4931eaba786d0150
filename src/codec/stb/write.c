#include "codec/stb/write.h"

#include "base/memory_stream.h"
#include "codec/encode.h"
#include "codec/raster.h"

_Thread_local void *stb_hdr_row;

void stb_append(void *stream, void *bytes, int size) {
    fwrite_unlocked(bytes, 1, (size_t)size, stream);
}

void stb_encode(Executor *host, StbWriter writer, const Image *image, EncodedFile *file) {
    Shape shape = image->shape;
    Bytes *part = single_part(host, file);
    // BMP spends three bytes on a grey pixel, and run-length coding can add one byte in 128 to data
    // that have no runs.
    size_t most =
        shape.width * shape.height * max_size(shape.channels, shape.type == SAMPLE_U8 ? 3 : 4);
    file->heap_bytes = most + most / 64 + 4 * shape.height;
    size_t mark = exec_mark(host);
    Image packed = {shape, exec_alloc(host, raster_bytes(shape)), row_bytes(shape), image->memory};
    exec_copy_image(host, &packed, image);
    if (exec_is_live(host)) {
        MemoryStream memory;
        FILE *stream = memory_stream_open(&memory);
        if (stream)
            writer(stream, &packed, host->report);
        if (!memory_stream_close(stream, &memory))
            fail_out_of_memory(host->report);
        file->heap = memory.bytes;
        *part = (Bytes){file->heap, memory.size};
    }
    exec_release(host, mark);
}
