#include "run/device.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "codec/jpeg/encode_gpu.h"
#include "gpu/runtime.h"

// From the whole-process benchmarks; docs/batch.md explains the rule.
#define GPU_SET_UP_MS 250.0 // pinning memory, opening streams and closing down
#define NVJPEG_START_MS 400.0
#define GPU_IMAGE_MS 0.5     // launches and waits
#define BUS_BYTES_PER_MS 2e7 // up and down
enum {
    LEAST_GPU_IMAGE_BYTES = 512 << 10,
    FEW_INPUTS = 32,
    MANY_INPUTS = 12000,
};

typedef enum {
    GPU_UNTOUCHED,
    GPU_STARTING,
    GPU_STARTED,
    GPU_FAILED_TO_START,
    GPU_IN_USE,
    GPU_UNUSED,
} GpuState;

// Static, since a run that ends first does not wait for the thread that starts CUDA.
static struct {
    _Atomic GpuState state;
    size_t index, free_memory;
    bool encodes_jpeg;
    Report start_report;

    const Job *job;
    Budget *budget;
    pthread_mutex_t lock;
    size_t images_timed;
    double total_ms, saved_ms;
} choice = {.lock = PTHREAD_MUTEX_INITIALIZER};

// A thread that cannot start only costs speed.
static void in_background(void *(*work)(void *)) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, NULL) == 0)
        pthread_detach(thread);
}

static void *start_nvjpeg(void *unused) {
    if (choice.encodes_jpeg && gpu_select(choice.index, &(Report){0}))
        gpu_jpeg_start_encoder();
    return unused;
}

static void start_cuda(void) {
    if (gpu_select(choice.index, &choice.start_report))
        choice.free_memory = gpu_free_memory(&choice.start_report);
    choice.state = failed(&choice.start_report) ? GPU_FAILED_TO_START : GPU_STARTED;
}

// nvJPEG comes first, so that no lane leaves the CPU only to wait for it.
static void *start_everything(void *unused) {
    start_nvjpeg(unused);
    start_cuda();
    return unused;
}

static bool takes_every_image(void) {
    return choice.job->device == DEVICE_GPU || choice.job->gpu_start_ms == 0;
}

// Each queue to the GPU slows CUDA's start and end. A few images need only one, while nvJPEG's
// encoders hold each other up in the default eight.
static void choose_queue_count(size_t input_count) {
    if (input_count <= FEW_INPUTS)
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", false);
    else if (input_count >= MANY_INPUTS && choice.encodes_jpeg)
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", "16", false);
}

bool device_choice_open(const Job *job, size_t input_count, Format output, Budget *budget,
                        Report *report) {
    choice.job = job;
    choice.budget = budget;
    choice.index = job->gpu_index;
    choice.encodes_jpeg = job->write.fast_jpeg && output == FORMAT_JPG;
    choose_queue_count(input_count);
    bool insists = job->device == DEVICE_GPU;
    if (job->device == DEVICE_CPU || (!insists && (!gpu_is_built_in || job->dry_run))) {
        choice.state = GPU_UNUSED;
    } else if (job->dry_run && gpu_is_built_in) {
        choice.state = GPU_IN_USE;
    } else if (takes_every_image()) {
        start_cuda();
        if (choice.encodes_jpeg && input_count > 1 && !failed(&choice.start_report))
            in_background(start_nvjpeg);
        if (insists && failed(&choice.start_report))
            return fail_as(report, FAILURE_NO_DEVICE, "%s; use --device cpu or auto",
                           choice.start_report.cause);
    }
    return true;
}

void give_up_on_gpu(const Report *why) {
    if (atomic_exchange(&choice.state, GPU_UNUSED) != GPU_UNUSED)
        log_message(LOG_WARNING, "%.*s; going on with the CPU alone", (int)strcspn(why->cause, ";"),
                    why->cause);
}

bool gpu_is_in_use(void) {
    GpuState state = choice.state;
    if (state == GPU_FAILED_TO_START)
        give_up_on_gpu(&choice.start_report);
    if (state == GPU_STARTED) {
        budget_cap_device(choice.budget, spare_share(choice.free_memory));
        if (atomic_compare_exchange_strong(&choice.state, &state, GPU_IN_USE))
            log_message(LOG_DETAIL, "GPU %zu is ready", choice.index);
    }
    return choice.state == GPU_IN_USE;
}

static bool is_worth_the_trip(Shape input) {
    return packed_bytes(input) >= LEAST_GPU_IMAGE_BYTES;
}

bool should_use_gpu(Shape input) {
    return gpu_is_in_use() && (takes_every_image() || is_worth_the_trip(input));
}

static bool start_would_pay(size_t inputs_left) {
    double cpu_ms_left = choice.total_ms / (double)choice.images_timed * (double)inputs_left /
                         (double)choice.job->threads;
    double ms_left_once_started =
        cpu_ms_left - choice.job->gpu_start_ms - (choice.encodes_jpeg ? NVJPEG_START_MS : 0);
    return choice.saved_ms > 0 &&
           ms_left_once_started * choice.saved_ms / choice.total_ms > GPU_SET_UP_MS;
}

void note_cpu_time(Shape input, double total_ms, double movable_ms, size_t inputs_left) {
    if (choice.state != GPU_UNTOUCHED)
        return;
    pthread_mutex_lock(&choice.lock);
    choice.images_timed++;
    choice.total_ms += total_ms;
    if (is_worth_the_trip(input))
        choice.saved_ms +=
            movable_ms - GPU_IMAGE_MS - (double)packed_bytes(input) / BUS_BYTES_PER_MS;
    if (choice.state == GPU_UNTOUCHED && start_would_pay(inputs_left)) {
        choice.state = GPU_STARTING;
        in_background(start_everything);
    }
    pthread_mutex_unlock(&choice.lock);
}
