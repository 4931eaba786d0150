#include "codec/decode.h"

#include "codec/jpeg/stage.h"
#include "codec/reader.h"
#include "codec/recognise.h"

static const Reader *const readers[] = {
    [FORMAT_PNG] = &png_reader,  [FORMAT_PFM] = &netpbm_reader, [FORMAT_NPY] = &npy_reader,
    [FORMAT_JPG] = &jpeg_reader, [FORMAT_PNM] = &netpbm_reader, [FORMAT_BMP] = &bmp_reader,
    [FORMAT_TGA] = &tga_reader,  [FORMAT_HDR] = &hdr_reader,    [FORMAT_GIF] = &gif_reader,
    [FORMAT_PSD] = &psd_reader,
};

bool read_header(Bytes file, const ReadOptions *options, ImageHeader *header, Report *report) {
    *header = (ImageHeader){.format = recognise_format(file, report)};
    return header->format != FORMAT_NONE &&
           readers[header->format]->read_header(file, options, header, report) && !failed(report);
}

void decode_image(Executor *exec, Bytes file, const ImageHeader *header, const ReadOptions *options,
                  const Image *image) {
    size_t mark = exec_mark(exec);
    readers[header->format]->decode(exec, file, header, options, image);
    exec_release(exec, mark);
}

bool suits_gpu_decoder(Bytes file, const ImageHeader *header, const ReadOptions *options) {
    return header->format == FORMAT_JPG && !options->keep_on_host && !options->prefer_stb &&
           jpeg_can_stage(file);
}

void decode_on_gpu(Executor *exec, Bytes file, const Image *image) {
    size_t mark = exec_mark(exec->host);
    JpegScan staged = jpeg_stage(exec->host, file);
    gpu_jpeg_decode(exec, &staged, image);
    exec_release(exec->host, mark);
}
