#include "flow/survey.h"

#include "codec/source.h"
#include "cpu/runtime.h"
#include "flow/strips.h"

// Returns whether the step wants another pass, and raises `bytes` to what this one took.
static bool survey_once(const Part *whole, const FileBuffer *file, size_t index, Executor *exec,
                        size_t *bytes) {
    const Step *step = &whole->chain.steps[index];
    Chain before = chain_range(whole->chain, 0, index);
    Task described = {.input = whole->input};
    chain_describe(before, &described, whole->report);
    Regions all = {0};
    regions_plan(&all, whole->input.whole, (StripPlan){0}, true);
    Strips strips = {.exec = exec,
                     .source = whole->source,
                     .input = whole->input,
                     .chain = before,
                     .regions = &all,
                     .rows = whole->flow->strip_rows};
    strips_open(&strips);
    Task task = {.exec = exec, .input_state = whole->chain.states[index]};
    if (!failed(whole->report))
        task.input = described.results.items[0].frame;
    Shape shape = task.input.whole;
    Image buffer = exec_alloc_image(exec, resized(shape, shape.width, strips.rows));
    if (!exec_is_live(exec))
        strips_count(&strips);
    for (size_t top = 0; top < shape.height && !failed(whole->report); top += strips.rows) {
        size_t mark = exec_mark(exec);
        task.input.pixels =
            image_window(&buffer, 0, 0, shape.width, min_size(strips.rows, shape.height - top));
        if (exec_is_live(exec)) {
            strips_stage(&strips, 0, top, &task.input.pixels);
            strips_end(&strips);
            file_drop_pages(file);
        }
        step->operation->survey(step->settings, &task);
        exec_release(exec, mark);
        if (whole->flow->is_cancelled && *whole->flow->is_cancelled)
            fail_as(whole->report, FAILURE_CANCELLED, "the job was cancelled");
    }
    task.input.pixels = (Image){0};
    bool wants_more = exec_is_live(exec) && step->operation->survey(step->settings, &task);
    *bytes = max_size(*bytes, exec->allocator->peak + strips.heap_bytes);
    strips_close(&strips);
    task_release(&described);
    allocator_unwind(exec->allocator, 0);
    return wants_more;
}

size_t survey_strips(const Part *whole, const FileBuffer *file, size_t step_count,
                     bool is_counting) {
    size_t bytes = 0;
    for (size_t i = 0; i < step_count && source_can_stream(whole->source); i++) {
        if (!whole->chain.steps[i].operation->survey)
            continue;
        Allocator allocator;
        allocator_open(&allocator, is_counting ? ALLOCATOR_COUNTING : ALLOCATOR_NATIVE,
                       &pageable_memory, 0, MAX_ALIGNMENT, whole->report);
        Executor exec =
            cpu_executor(whole->flow->cpu_backend, &allocator, whole->threads, whole->report);
        while (survey_once(whole, file, i, &exec, &bytes))
            continue;
    }
    return bytes;
}
