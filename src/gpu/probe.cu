// A kernel whose only use is to find out whether the GPU can run the kernels of this build.
#include "gpu/launch.cuh"

namespace {

__global__ void do_nothing() {
}

} // namespace

cudaError_t gpu_load_probe() {
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, do_nothing);
}
