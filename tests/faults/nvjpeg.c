// Faults of the kind "nvjpeg". Its calls are looked up by name, so the seam answers the look-up.
#include <string.h>

#include "codec/jpeg/nvjpeg_library.h"
#include "seam.h"

static Nvjpeg real;

#define REFUSE(name, parameters, arguments)                                                        \
    static nvjpegStatus_t refuse_##name parameters {                                               \
        return fault_strikes("nvjpeg", #name) ? NVJPEG_STATUS_EXECUTION_FAILED                     \
                                              : real.name arguments;                               \
    }

typedef nvjpegHandle_t Handle;
typedef nvjpegEncoderState_t State;
typedef nvjpegEncoderParams_t Settings;
typedef nvjpegChromaSubsampling_t Sampling;

REFUSE(CreateEx,
       (nvjpegBackend_t backend, nvjpegDevAllocator_t *device, nvjpegPinnedAllocator_t *pinned,
        unsigned flags, Handle *handle),
       (backend, device, pinned, flags, handle))
REFUSE(SetDeviceMemoryPadding, (size_t bytes, Handle handle), (bytes, handle))
REFUSE(SetPinnedMemoryPadding, (size_t bytes, Handle handle), (bytes, handle))
REFUSE(EncoderStateCreate, (Handle handle, State *state, cudaStream_t stream),
       (handle, state, stream))
REFUSE(EncoderParamsCreate, (Handle handle, Settings *settings, cudaStream_t stream),
       (handle, settings, stream))
REFUSE(EncoderParamsSetQuality, (Settings settings, int quality, cudaStream_t stream),
       (settings, quality, stream))
REFUSE(EncoderParamsSetSamplingFactors, (Settings settings, Sampling sampling, cudaStream_t stream),
       (settings, sampling, stream))
REFUSE(EncodeImage,
       (Handle handle, State state, Settings settings, const nvjpegImage_t *source,
        nvjpegInputFormat_t format, int width, int height, cudaStream_t stream),
       (handle, state, settings, source, format, width, height, stream))
REFUSE(EncodeYUV,
       (Handle handle, State state, Settings settings, const nvjpegImage_t *source,
        Sampling sampling, int width, int height, cudaStream_t stream),
       (handle, state, settings, source, sampling, width, height, stream))
REFUSE(EncodeRetrieveBitstream,
       (Handle handle, State state, unsigned char *bytes, size_t *size, cudaStream_t stream),
       (handle, state, bytes, size, stream))

WRAP(dlsym, void *, void *library, const char *symbol) {
    void *found = __real_dlsym(library, symbol);
#define STAND_IN(name)                                                                             \
    if (found && strcmp(symbol, "nvjpeg" #name) == 0) {                                            \
        real.name = found;                                                                         \
        return refuse_##name;                                                                      \
    }
    FOR_EACH_NVJPEG_CALL(STAND_IN)
    return found;
}
