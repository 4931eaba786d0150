#include "codec/encode.h"

#include <stdlib.h>

#include "codec/icc.h"
#include "codec/png/write.h"
#include "codec/raster.h"
#include "codec/writer.h"

void encode_images(Executor *exec, Format format, const WriteOptions *options,
                   const Metadata *metadata, const Image *images, size_t count,
                   EncodedFile *files) {
    if (format == FORMAT_PNG) {
        Metadata for_png = *metadata;
        Bytes icc = icc_for_png(&metadata->profile, exec->report);
        if (icc.size)
            for_png.profile.png_iccp = icc;
        png_write_images(exec, options, &for_png, images, count, files);
        free((void *)icc.data);
        return;
    }
    Executor *host = exec_host(exec);
    for (size_t i = 0; i < count; i++) {
        if (format == FORMAT_JPG) {
            jpeg_write(exec, options, metadata, &images[i], &files[i]);
            continue;
        }
        Image image = raster_on_host(exec, &images[i]);
        if (format == FORMAT_PFM)
            pfm_write(host, &image, &files[i]);
        else if (format == FORMAT_NPY)
            npy_write(host, &image, &files[i]);
        else if (format == FORMAT_PNM)
            pnm_write(host, &image, &files[i]);
        else
            stb_write(host, format, &image, &files[i]);
    }
}
