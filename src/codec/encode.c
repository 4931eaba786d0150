#include "codec/encode.h"

#include "codec/png_write.h"
#include "codec/raster.h"
#include "codec/writer.h"

void encode_images(Executor *exec, Format format, const WriteOptions *options,
                   const Metadata *metadata, const Image *images, size_t count,
                   EncodedFile *files) {
    if (format == FORMAT_PNG) {
        png_write_images(exec, options, metadata, images, count, files);
        return;
    }
    Executor *host = exec_host(exec);
    for (size_t i = 0; i < count; i++) {
        Image image = raster_on_host(exec, &images[i]);
        if (format == FORMAT_PFM)
            pfm_write(host, &image, &files[i]);
        else if (format == FORMAT_NPY)
            npy_write(host, &image, &files[i]);
        else if (format == FORMAT_PNM)
            pnm_write(host, &image, &files[i]);
        else
            fail(host->report, "%s cannot be written yet", format_name(format));
    }
}
