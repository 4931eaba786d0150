#include "run/lanes.h"

#include <stdatomic.h>

#include "base/resources.h"
#include "run/attempts.h"

enum {
    INPUTS_PER_EXTRA_LANE = 8, // fewer would not repay its pinned memory
    MOST_LANES = 1024,
    DESCRIPTORS_PER_LANE = 4, // its own, and its share of the unnamed files and the libraries'
};

typedef struct {
    Run *run;
    atomic_size_t next_input;
    size_t cpu_lanes;
    pthread_t threads[MOST_LANES]; // the caller is lane 0, and alone starts the others
    size_t lane_count, most_lanes;
    atomic_size_t next_lane;
} Lanes;

// Lanes that wait for the GPU leave CPUs idle, so then there are more lanes than CPUs.
static size_t lanes_for_gpu(const Lanes *lanes, size_t inputs_left) {
    size_t threads = lanes->run->job->threads;
    return min_size(threads + threads / 4 + 1, inputs_left / INPUTS_PER_EXTRA_LANE);
}

static void *run_lane(void *context);

// A thread that cannot start only costs speed.
static void start_lanes(Lanes *lanes, size_t wanted) {
    while (lanes->lane_count < min_size(wanted, lanes->most_lanes) &&
           pthread_create(&lanes->threads[lanes->lane_count], NULL, run_lane, lanes) == 0)
        lanes->lane_count++;
}

static void serve(Lanes *lanes, size_t lane) {
    Run *run = lanes->run;
    Workspace workspace = {
        .job = run->job, .budget = &run->budget, .has_neighbours = run->count > 1};
    Item item = {0};
    thread_pool_enter(run->flow.threads);
    while (lane < lanes->cpu_lanes || gpu_is_in_use(&run->chooser)) {
        size_t index = atomic_fetch_add(&lanes->next_input, 1);
        if (index >= run->count)
            break;
        size_t inputs_left = run->count - index - 1;
        if (lane == 0 && !run->job->dry_run && gpu_is_in_use(&run->chooser))
            start_lanes(lanes, lanes_for_gpu(lanes, inputs_left));

        if (item_open(&item, run, index))
            work_alone(&item, &workspace);
        item_close(&item);
        if (budget_is_contended(&run->budget)) {
            file_release(&item.file);
            workspace_vacate(&workspace);
        }
    }
    thread_pool_leave(run->flow.threads);
    file_release(&item.file);
    workspace_close(&workspace);
}

static void *run_lane(void *context) {
    Lanes *lanes = context;
    serve(lanes, atomic_fetch_add(&lanes->next_lane, 1));
    return NULL;
}

void run_lanes(Run *run) {
    Lanes lanes = {.run = run,
                   .cpu_lanes = min_size(run->job->threads, run->count),
                   .lane_count = 1,
                   .most_lanes = min_size(spare_descriptors() / DESCRIPTORS_PER_LANE, MOST_LANES),
                   .next_lane = 1};
    start_lanes(&lanes, lanes.cpu_lanes);
    serve(&lanes, 0);
    for (size_t lane = 1; lane < lanes.lane_count; lane++)
        pthread_join(lanes.threads[lane], NULL);
}
