// A build without CUDA never has a GPU executor, so nothing calls these.
#include "codec/deflate/inflate_gpu.h"
#include "codec/jpeg/decode_gpu.h"
#include "codec/jpeg/encode_gpu.h"
#include "codec/jpeg/progressive_gpu.h"
#include "codec/jpeg2000/decode_gpu.h"
#include "codec/png/decode_gpu.h"
#include "codec/tiff/differences.h"
#include "codec/tiff/predictor_gpu.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static void refuse(Executor *exec) {
    fail_as(exec->report, FAILURE_NO_DEVICE, "no GPU: this ncvtool was built without CUDA");
}

void gpu_inflate(Executor *exec, const Inflation *job, InflateVerdict *verdict) {
    refuse(exec);
}

void gpu_jpeg_decode(Executor *exec, const JpegScan *staged, const JpegTarget *target) {
    refuse(exec);
}

void gpu_jpeg_decode_progressive(Executor *exec, const ProgressiveJpeg *staged,
                                 const JpegTarget *target) {
    refuse(exec);
}

void gpu_jpeg_encode(Executor *exec, const JpegEncoding *job) {
    refuse(exec);
}

void gpu_jpeg2000_decode_blocks(Executor *exec, const GpuTiles *tiles) {
    refuse(exec);
}

void gpu_jpeg2000_paint(Executor *exec, const GpuTiles *tiles, size_t first, size_t count,
                        size_t left, size_t top, const Image *target) {
    refuse(exec);
}

void gpu_png_unfilter(Executor *exec, FilteredRows rows, const uint8_t *above, const Image *target,
                      unsigned *is_declined) {
    refuse(exec);
}

void gpu_png_expand(Executor *exec, const GpuExpansion *job, unsigned *has_index_past_table) {
    refuse(exec);
}

void gpu_tiff_prepare_rows(Executor *exec, const Image *image, const Image *rows) {
    refuse(exec);
}

void gpu_undo_predictor(Executor *exec, const Image *stored, const Image *target) {
    refuse(exec);
}
