// A build without CUDA never has a GPU executor, so nothing calls these.
#include "codec/jpeg/decode_gpu.h"
#include "codec/jpeg/encode_gpu.h"

void gpu_jpeg_decode(Executor *exec, const JpegScan *staged, const Image *image) {
    (void)staged, (void)image;
    fail_as(exec->report, FAILURE_NO_DEVICE, "no GPU: this ncvtool was built without CUDA");
}

void gpu_jpeg_encode(Executor *exec, const JpegEncoding *job) {
    (void)job;
    fail_as(exec->report, FAILURE_NO_DEVICE, "no GPU: this ncvtool was built without CUDA");
}
