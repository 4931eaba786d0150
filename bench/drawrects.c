#include "kernels/drawrects.h"

#include "../tests/unit/harness/random.h"
#include "harness/bench.h"

typedef struct {
    const char *name;
    size_t count, longest_side;
    int64_t thickness;
    Shape shape;
    double most_gpu_ms;
} TimedScene;

static void prepare(BenchJob *job) {
    const TimedScene *scene = job->context;
    Executor *exec = job->exec;
    job_output(job, job->shape);
    job_input(job, resized(job->shape, 256, 1), CONTENT_NOISE);
    size_t bytes = scene->count * sizeof(Mark);
    Mark *marks = exec_alloc(exec_host(exec), bytes);
    uint64_t random = 1;
    for (size_t i = 0; i < scene->count && exec_is_live(exec); i++) {
        int64_t x = (int64_t)random_below(&random, job->shape.width);
        int64_t y = (int64_t)random_below(&random, job->shape.height);
        int64_t width = 1 + (int64_t)random_below(&random, scene->longest_side);
        int64_t height = 1 + (int64_t)random_below(&random, scene->longest_side);
        marks[i] = (Mark){{x, y, x + width, y + height}, (uint32_t)i % 256, NO_COVERAGE};
    }
    job_input_from(job, &(Image){{bytes, 1, 1, SAMPLE_U8}, (uint8_t *)marks, bytes, MEMORY_PINNED});
}

static void draw(BenchJob *job) {
    const TimedScene *scene = job->context;
    Drawing drawing = {(const Mark *)job->images[2].data, scene->count, scene->thickness,
                       job->images[1].data, NULL};
    KERNELS(job->exec, drawrects)->draw(job->exec, &job->images[0], &drawing);
}

BENCHMARK(drawrects) {
    static TimedScene scenes[] = {
        {"20 outlines", 20, 600, 2, {2268, 1512, 3, SAMPLE_U8}, 0.05},
        {"100,000 outlines", 100000, 200, 1, {6000, 4000, 3, SAMPLE_U8}, 0.5},
        {"100,000 filled", 100000, 200, FILLED, {6000, 4000, 3, SAMPLE_U8}, 0.5},
    };
    for (TimedScene *scene = scenes; scene < scenes + COUNT_OF(scenes); scene++) {
        Kernel kernel = {"drawrects", scene->shape, .context = scene, .prepare = prepare,
                         .run = draw};
        for (Processor processor = ON_ALL_THREADS; processor <= ON_GPU; processor++)
            bench_figure((Figure){bench_time(&kernel, processor, scene->shape), .unit = "ms",
                                  .at_most = processor == ON_GPU ? scene->most_gpu_ms : 0},
                         "drawrects, %s on %zux%zu RGB, %s", scene->name, scene->shape.width,
                         scene->shape.height, processor == ON_GPU ? "GPU" : "CPU");
    }
}
