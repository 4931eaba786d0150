#include "codec/png_write.h"

#include "codec/png_chunks.h"
#include "codec/png_small.h"

void png_write_images(Executor *exec, const WriteOptions *options, const Metadata *metadata,
                      const Image *images, size_t count, EncodedFile *files) {
    (void)options;
    Executor *host = exec_host(exec);
    Bytes colours = png_colour_chunks(host, images[0].shape, metadata);
    for (size_t i = 0; i < count; i++) {
        Bytes opening = png_opening(host, images[i].shape, metadata);
        Bytes all[] = {opening, colours, png_small_pixels(exec, &images[i]), png_closing};
        Bytes *pieces = exec_alloc(host, sizeof all);
        exec_copy(host, pieces, all, sizeof all);
        files[i] = (EncodedFile){.pieces = pieces, .piece_count = COUNT_OF(all)};
    }
}
