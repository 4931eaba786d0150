// The hardware engines are fast only on batches, while each caller has one image. So callers queue,
// and one that finds a decoder idle leads: it decodes for all that wait. Batches thus grow with the
// load, and a lone image never waits for company.
#include <pthread.h>

#include "gpu/jpeg.h"
#include "gpu/nvjpeg_library.h"
#include "gpu/stream.h"

enum {
    MAX_BATCH = 14, // two rounds of Hopper's seven engines
};

typedef struct Request {
    Bytes file;
    const Image *image;
    nvjpegStatus_t status;
    bool is_done;
    pthread_cond_t wake;
    struct Request *next;
} Request;

typedef struct {
    nvjpegJpegState_t state;
    size_t batch_size; // what the state is set up for, with `format`; 0 is nothing
    nvjpegOutputFormat_t format;
    bool is_busy;
} Decoder;

static struct {
    bool is_started;
    pthread_mutex_t lock;
    Decoder decoders[NVJPEG_DECODERS];
    Request *queue;
} shared = {.lock = PTHREAD_MUTEX_INITIALIZER};

// All at once, since making one later would stall every thread's CUDA calls for half a second.
// Without engines nvJPEG does half the work on the CPU and is 3 levels off, so it is not used.
static void start(void) {
    shared.is_started = nvjpeg_start() && nvjpeg.engines > 0;
    for (size_t i = 0; i < NVJPEG_DECODERS && shared.is_started; i++)
        shared.is_started = nvjpeg.JpegStateCreate(nvjpeg.handle, &shared.decoders[i].state) ==
                            NVJPEG_STATUS_SUCCESS;
}

bool gpu_jpeg_start_decoder(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return shared.is_started;
}

static nvjpegOutputFormat_t format_of(const Request *request) {
    return request->image->shape.channels == 1 ? NVJPEG_OUTPUT_Y : NVJPEG_OUTPUT_RGBI;
}

// A failure of the GPU goes to the leader's report.
static nvjpegStatus_t decode_batch(Executor *leader, Decoder *decoder, Request *const *batch,
                                   size_t count) {
    const uint8_t *files[MAX_BATCH];
    size_t sizes[MAX_BATCH];
    nvjpegImage_t targets[MAX_BATCH];
    for (size_t i = 0; i < count; i++) {
        files[i] = batch[i]->file.data;
        sizes[i] = batch[i]->file.size;
        targets[i] = nvjpeg_view(batch[i]->image);
    }
    nvjpegOutputFormat_t format = format_of(batch[0]);
    nvjpegStatus_t status = NVJPEG_STATUS_SUCCESS;
    if (decoder->batch_size != count || decoder->format != format)
        status =
            nvjpeg.DecodeBatchedInitialize(nvjpeg.handle, decoder->state, (int)count, 1, format);
    if (status == NVJPEG_STATUS_SUCCESS)
        status = nvjpeg.DecodeBatched(nvjpeg.handle, decoder->state, files, sizes, targets,
                                      leader->stream->handle);
    if (!exec_wait(leader))
        status = NVJPEG_STATUS_EXECUTION_FAILED;
    decoder->batch_size = status == NVJPEG_STATUS_SUCCESS ? count : 0;
    decoder->format = format;
    return status;
}

// The engines take an image each and finish together, so a part of a round waits for the next
// batch.
static size_t best_batch_size(const Request *oldest) {
    size_t alike = 0;
    for (const Request *request = oldest; request && alike < MAX_BATCH; request = request->next)
        alike += format_of(request) == format_of(oldest);
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): without engines the decoder never starts
    return alike > nvjpeg.engines ? alike - alike % nvjpeg.engines : alike;
}

// `oldest`, which heads the queue, and the next ones of its format.
static size_t take_batch(Request *oldest, Request **batch) {
    size_t count = 1, wanted = best_batch_size(oldest);
    batch[0] = oldest;
    shared.queue = oldest->next;
    for (Request **link = &shared.queue; *link && count < wanted;) {
        Request *request = *link;
        if (format_of(request) != format_of(oldest)) {
            link = &request->next;
            continue;
        }
        *link = request->next;
        batch[count++] = request;
    }
    return count;
}

static Decoder *idle_decoder(void) {
    for (size_t i = 0; i < NVJPEG_DECODERS; i++)
        if (!shared.decoders[i].is_busy)
            return &shared.decoders[i];
    return NULL;
}

static void call_next_leader(void) {
    if (shared.queue && idle_decoder())
        pthread_cond_signal(&shared.queue->wake);
}

// Is called with the lock held, and gives it up meanwhile.
static void lead(Executor *exec, Decoder *decoder, Request *own) {
    Request *batch[MAX_BATCH];
    size_t count = take_batch(own, batch);
    decoder->is_busy = true;
    call_next_leader();
    pthread_mutex_unlock(&shared.lock);

    Executor leader = on_nvjpeg_stream(exec, (size_t)(decoder - shared.decoders));
    // nvJPEG does not say which file spoilt a batch, so then each is tried alone.
    nvjpegStatus_t status = decode_batch(&leader, decoder, batch, count);
    bool is_settled = status == NVJPEG_STATUS_SUCCESS || count == 1;
    for (size_t i = 0; i < count; i++)
        batch[i]->status = is_settled ? status : decode_batch(&leader, decoder, &batch[i], 1);

    pthread_mutex_lock(&shared.lock);
    decoder->is_busy = false;
    call_next_leader();
    for (size_t i = 0; i < count; i++) {
        batch[i]->is_done = true;
        pthread_cond_signal(&batch[i]->wake);
    }
}

void gpu_jpeg_decode(Executor *exec, Bytes file, const Image *image) {
    if (!gpu_jpeg_start_decoder())
        nvjpeg_check(NVJPEG_STATUS_NOT_INITIALIZED, exec->report);
    // A decoder's stream writes the image, so this one must be through with its memory.
    if (!exec_wait(exec))
        return;
    Request request = {.file = file, .image = image, .wake = PTHREAD_COND_INITIALIZER};
    pthread_mutex_lock(&shared.lock);
    Request **end = &shared.queue;
    while (*end)
        end = &(*end)->next;
    *end = &request;
    while (!request.is_done) {
        Decoder *decoder = shared.queue == &request ? idle_decoder() : NULL;
        if (decoder)
            lead(exec, decoder, &request);
        else
            pthread_cond_wait(&request.wake, &shared.lock);
    }
    pthread_mutex_unlock(&shared.lock);
    pthread_cond_destroy(&request.wake);
    nvjpeg_check(request.status, exec->report);
}
