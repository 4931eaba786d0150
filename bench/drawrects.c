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
        marks[i] = (Mark){.area = {x, y, x + width, y + height},
                          .ink = (uint32_t)i % 256,
                          .coverage_offset = NO_COVERAGE};
    }
    job_input_from(job, &(Image){{bytes, 1, 1, SAMPLE_U8}, (uint8_t *)marks, bytes, MEMORY_PINNED});
}

static void draw(BenchJob *job) {
    const TimedScene *scene = job->context;
    Drawing drawing = {.marks = (const Mark *)job->images[2].data,
                       .mark_count = scene->count,
                       .thickness = scene->thickness,
                       .inks = job->images[1].data,
                       .coverage = NULL};
    KERNELS(job->exec, drawrects)->draw(job->exec, &job->images[0], &drawing);
}

BENCHMARK(drawrects) {
    static TimedScene scenes[] = {
        {.name = "20 outlines",
         .count = 20,
         .longest_side = 600,
         .thickness = 2,
         .shape = {2268, 1512, 3, SAMPLE_U8},
         .most_gpu_ms = 0.05},
        {.name = "100,000 outlines",
         .count = 100000,
         .longest_side = 200,
         .thickness = 1,
         .shape = {6000, 4000, 3, SAMPLE_U8},
         .most_gpu_ms = 0.5},
        {.name = "100,000 filled",
         .count = 100000,
         .longest_side = 200,
         .thickness = FILLED,
         .shape = {6000, 4000, 3, SAMPLE_U8},
         .most_gpu_ms = 0.5},
    };
    for (TimedScene *scene = scenes; scene < scenes + COUNT_OF(scenes); scene++) {
        Kernel kernel = {.name = "drawrects",
                         .format = scene->shape,
                         .context = scene,
                         .prepare = prepare,
                         .run = draw};
        for (Processor processor = ON_ALL_THREADS; processor <= ON_GPU; processor++)
            bench_figure((Figure){.value = bench_time(&kernel, processor, scene->shape),
                                  .unit = "ms",
                                  .at_most = processor == ON_GPU ? scene->most_gpu_ms : 0},
                         "drawrects, %s on %zux%zu RGB, %s", scene->name, scene->shape.width,
                         scene->shape.height, processor == ON_GPU ? "GPU" : "CPU");
    }
}
