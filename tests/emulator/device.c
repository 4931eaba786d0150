// The emulated GPU's description and its errors.
#include "device.h"

#include <pthread.h>
#include <stdlib.h>

#include "emulator.h"

enum {
    MULTIPROCESSORS = 2,
    CAPABILITY_MAJOR = 7,
    CAPABILITY_MINOR = 5,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool faulted;
static _Thread_local cudaError_t last_error;

size_t emulator_setting(const char *name, size_t otherwise) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

void device_lock(void) {
    pthread_mutex_lock(&lock);
}

cudaError_t device_unlock(cudaError_t status) {
    if (faulted)
        status = cudaErrorIllegalAddress;
    pthread_mutex_unlock(&lock);
    if (status != cudaSuccess)
        last_error = status;
    return status;
}

void device_fault(void) {
    faulted = true;
}

bool device_has_faulted(void) {
    return faulted;
}

cudaError_t cudaGetLastError(void) {
    cudaError_t status = last_error;
    last_error = cudaSuccess;
    return status;
}

const char *cudaGetErrorString(cudaError_t status) {
    switch (status) {
    case cudaSuccess:
        return "no error";
    case cudaErrorInvalidValue:
        return "invalid argument";
    case cudaErrorMemoryAllocation:
        return "out of memory";
    case cudaErrorInvalidConfiguration:
        return "invalid launch configuration";
    case cudaErrorInsufficientDriver:
        return "the driver is too old for the runtime";
    case cudaErrorNoDevice:
        return "no device is visible";
    case cudaErrorInvalidDevice:
        return "no such device";
    case cudaErrorInvalidDeviceFunction:
    case cudaErrorNoKernelImageForDevice:
        return "no kernel suits the device";
    case cudaErrorUnsupportedPtxVersion:
        return "the driver cannot compile this PTX";
    case cudaErrorNotReady:
        return "device not ready";
    case cudaErrorIllegalAddress:
        return "a kernel used an illegal address";
    case cudaErrorLaunchOutOfResources:
        return "too few resources for the launch";
    }
    return "unknown error";
}

cudaError_t cudaDriverGetVersion(int *version) {
    *version = (int)emulator_setting("NCVTOOL_EMULATOR_DRIVER", CUDART_VERSION);
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    int driver_version;
    cudaDriverGetVersion(&driver_version);
    if (driver_version / 1000 < CUDART_VERSION / 1000)
        return cudaErrorInsufficientDriver;
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    *count = !visible || *visible == '0';
    return *count ? cudaSuccess : cudaErrorNoDevice;
}

// PTX runs on its own architecture and later ones, and needs a driver as new as the toolkit.
cudaError_t emulated_load_kernel(void) {
    size_t ptx_capability = emulator_setting("NCVTOOL_EMULATOR_PTX", 0);
    int driver_version;
    cudaDriverGetVersion(&driver_version);
    if (ptx_capability > 10 * CAPABILITY_MAJOR + CAPABILITY_MINOR)
        return cudaErrorNoKernelImageForDevice;
    return ptx_capability && driver_version < CUDART_VERSION ? cudaErrorUnsupportedPtxVersion
                                                             : cudaSuccess;
}

cudaError_t cudaGetDevice(int *device) {
    *device = 0;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    return device == 0 ? cudaSuccess : cudaErrorInvalidDevice;
}

// Nothing captures graphs here.
cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode) {
    *mode = cudaStreamCaptureModeRelaxed;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
    *properties = (struct cudaDeviceProp){
        .name = "Emulated GPU", .major = CAPABILITY_MAJOR, .minor = CAPABILITY_MINOR};
    size_t free_bytes;
    return device == 0 ? cudaMemGetInfo(&free_bytes, &properties->totalGlobalMem)
                       : cudaErrorInvalidDevice;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
    *value = attribute == cudaDevAttrMultiProcessorCount ? MULTIPROCESSORS
             : attribute == cudaDevAttrIntegrated ? getenv("NCVTOOL_EMULATOR_INTEGRATED") != NULL
                                                  : 0;
    return device == 0 ? cudaSuccess : cudaErrorInvalidValue;
}
