#include "codec/decode.h"

#include "codec/reader.h"
#include "codec/recognise.h"

static const Reader *reader_of(Format format) {
    switch (format) {
    case FORMAT_NPY:
        return &npy_reader;
    case FORMAT_PFM:
    case FORMAT_PNM:
        return &netpbm_reader;
    default:
        return &stb_reader;
    }
}

bool read_header(Bytes file, const ReadOptions *options, ImageHeader *header, Report *report) {
    *header = (ImageHeader){.format = recognise_format(file, report)};
    return header->format != FORMAT_NONE &&
           reader_of(header->format)->read_header(file, options, header, report);
}

void decode_image(Executor *exec, Bytes file, const ImageHeader *header, const ReadOptions *options,
                  const Image *image) {
    size_t mark = exec_mark(exec);
    reader_of(header->format)->decode(exec, file, header, options, image);
    exec_release(exec, mark);
}
