// Gives a job its device, memory and inputs, and times it.
#include "timing.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "base/timer.h"
#include "cpu/runtime.h"
#include "gpu/runtime.h"

enum {
    MIN_SAMPLES = 3,
    MAX_SAMPLES = 9,
    MAX_RUNS_PER_SAMPLE = 50,
    SEEDED_BYTES = 4 << 20, // of an input; its other rows repeat these
};

static ThreadPool *all_threads(void) {
    static ThreadPool *threads;
    if (!threads)
        threads = thread_pool_create(bench.threads);
    return threads;
}

static GpuStream *gpu_stream(void) {
    static GpuStream *stream;
    static Report absence;
    if (stream || failed(&absence))
        return stream;
    if (gpu_select(0, &absence))
        stream = gpu_stream_open(false, &absence);
    if (!stream) {
        warnx("%s", absence.cause);
        bench.failures += bench.skips_cpu;
    }
    return stream;
}

bool bench_uses(Processor processor) {
    return processor == ON_GPU ? !bench.skips_gpu && gpu_stream() : !bench.skips_cpu;
}

static Image add_image(BenchJob *job, Shape shape, bool is_input) {
    if (job->image_count == MAX_JOB_IMAGES)
        errx(1, "a job has more than %d images", MAX_JOB_IMAGES);
    job->bytes += packed_bytes(shape);
    job->is_input[job->image_count] = is_input;
    return job->images[job->image_count++] = exec_alloc_image(job->exec, shape);
}

Image job_output(BenchJob *job, Shape shape) {
    return add_image(job, shape, false);
}

Image job_input_from(BenchJob *job, const Image *host_image) {
    Image image = add_image(job, host_image->shape, true);
    exec_copy_image(job->exec, &image, host_image);
    exec_wait(job->exec);
    return image;
}

// Making a gigabyte of noise on the host would take longer than all the timing.
Image job_input(BenchJob *job, Shape shape, Content content) {
    Image image = add_image(job, shape, true);
    Executor *host = exec_host(job->exec);
    size_t mark = exec_mark(host);
    size_t rows = min_size(shape.height, divide_up(SEEDED_BYTES, row_bytes(shape)) | 1);
    Image source = exec_alloc_image(host, resized(shape, shape.width, rows));
    if (exec_is_live(host))
        fill_content(&source, content, job->image_count, all_threads());
    for (size_t done = 0; done < shape.height;) {
        Image target = image_window(&image, 0, done, shape.width, source.shape.height);
        exec_copy_image(job->exec, &target, &source);
        done += source.shape.height;
        source = image_window(&image, 0, 0, shape.width, min_size(done, shape.height - done));
    }
    exec_wait(job->exec);
    exec_release(host, mark);
    return image;
}

static void run_and_release(BenchJob *job, JobStep step) {
    Executor *host = exec_host(job->exec);
    size_t mark = exec_mark(job->exec), host_mark = exec_mark(host);
    step(job);
    exec_release(job->exec, mark);
    exec_release(host, host_mark);
}

static double sample_ms(BenchJob *job, JobStep step, size_t runs) {
    bool on_gpu = job->exec->backend == BACKEND_GPU;
    double start = monotonic_ms();
    if (on_gpu)
        gpu_stopwatch_start(job->exec);
    for (size_t i = 0; i < runs; i++)
        run_and_release(job, step);
    return (on_gpu ? gpu_stopwatch_stop_ms(job->exec) : monotonic_ms() - start) / (double)runs;
}

static int by_value(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

// A sample lasts about a millisecond or more, so that starting the clock does not count.
static double median_ms(BenchJob *job, JobStep step) {
    sample_ms(job, step, 1); // loads code and touches pages
    double samples[MAX_SAMPLES] = {sample_ms(job, step, 1)};
    size_t runs = (size_t)fmin(ceil(1 / samples[0]), MAX_RUNS_PER_SAMPLE);
    double patience_ms = job->exec->backend == BACKEND_GPU ? 10 : 100;
    size_t count = runs == 1;
    for (double spent = 0; count < MAX_SAMPLES && (count < MIN_SAMPLES || spent < patience_ms);
         count++) {
        samples[count] = sample_ms(job, step, runs);
        spent += samples[count] * (double)runs;
    }
    qsort(samples, count, sizeof samples[0], by_value);
    return failed(job->exec->report) ? NAN : samples[count / 2];
}

// Arenas only grow, since reserving one takes longer than most rows.
typedef struct {
    const MemorySpace *space;
    void *arena;
    size_t capacity;
    Allocator allocator;
} Memory;

static void open_counted_arena(Memory *memory, Report *report) {
    size_t bytes = max_size(memory->allocator.peak, 1);
    if (bytes > memory->capacity) {
        if (memory->arena)
            memory->space->release(memory->arena, memory->capacity);
        memory->arena = memory->space->reserve(bytes, report);
        memory->capacity = memory->arena ? bytes : 0;
        // For some 20 ms after gigabytes change hands, kernels run a tenth slower.
        if (memory->space == &device_memory)
            nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    }
    allocator_open_over(&memory->allocator, memory->space, memory->arena, memory->capacity,
                        MAX_ALIGNMENT, report);
}

static BenchJob prepared_job(const Kernel *kernel, Executor *exec, Shape shape) {
    BenchJob job = {
        .exec = exec, .shape = shape, .variant = kernel->variant, .context = kernel->context};
    if (kernel->prepare)
        kernel->prepare(&job);
    return job;
}

static double time_in_npp(BenchJob *job, JobStep step) {
    run_and_release(job, step);
    return job->npp_calls ? median_ms(job, step) : NAN;
}

Timing time_kernel(const Kernel *kernel, Processor processor, Shape shape) {
    static Memory pageable = {.space = &pageable_memory}, pinned = {.space = &pinned_memory},
                  device = {.space = &device_memory};
    bool on_gpu = processor == ON_GPU;
    Memory *host = on_gpu ? &pinned : &pageable;
    Report report = {0};
    Executor cpu = cpu_executor(cpu_best_backend(), &host->allocator,
                                processor == ON_ONE_THREAD ? NULL : all_threads(), &report);
    Executor gpu = on_gpu ? gpu_executor(&device.allocator, gpu_stream(), &cpu) : cpu;
    Executor *exec = on_gpu ? &gpu : &cpu;

    allocator_open(&host->allocator, ALLOCATOR_COUNTING, host->space, 0, MAX_ALIGNMENT, &report);
    allocator_open(&device.allocator, ALLOCATOR_COUNTING, device.space, 0, MAX_ALIGNMENT, &report);
    BenchJob job = prepared_job(kernel, exec, shape);
    run_and_release(&job, kernel->run);
    if (on_gpu && kernel->npp)
        run_and_release(&job, kernel->npp);

    open_counted_arena(host, &report);
    if (on_gpu)
        open_counted_arena(&device, &report);
    job = prepared_job(kernel, exec, shape);
    Timing timing = {.ours = median_ms(&job, kernel->run), .rival = NAN, .bytes = job.bytes};
    if (on_gpu && kernel->npp)
        timing.rival = time_in_npp(&job, kernel->npp);
    if (!on_gpu && kernel->opencv && !failed(&report))
        timing.rival = time_in_opencv(&job, kernel->opencv);
    if (failed(&report)) {
        warnx("%s: %s", kernel->name ? kernel->name : "a benchmark", report.cause);
        bench.failures++;
    }
    return timing;
}

double bench_time(const Kernel *kernel, Processor processor, Shape shape) {
    return bench_uses(processor) ? time_kernel(kernel, processor, shape).ours : NAN;
}
