#include "flow/chain.h"

#include <math.h>

#include "cpu/runtime.h"

static size_t count_strip_steps(Chain chain) {
    size_t count = 0;
    while (count < chain.count && chain.steps[count].operation->takes_strips)
        count++;
    return count;
}

size_t chain_gathering_step(Chain chain) {
    for (size_t i = 0; i < chain.count; i++)
        if (chain.steps[i].operation->always_gathers)
            return i;
    size_t index = count_strip_steps(chain);
    return index < chain.count && chain.steps[index].operation->gather ? index : chain.count;
}

bool chain_can_stream(Chain chain) {
    size_t index = chain_gathering_step(chain);
    return index < chain.count && index == count_strip_steps(chain);
}

bool chain_open(Chain chain, InputName name, const Slide *slide, Report *report) {
    for (size_t i = 0; i < chain.count && !failed(report); i++)
        if (chain.steps[i].operation->open_input)
            chain.steps[i].operation->open_input(chain.steps[i].settings, name, slide,
                                                 &chain.states[i], report);
    return !failed(report);
}

void chain_close(Chain chain) {
    for (size_t i = 0; i < chain.count; i++)
        if (chain.states[i])
            chain.steps[i].operation->close_input(chain.states[i]);
}

bool chain_needs_colours(Chain chain, size_t palette_size) {
    Metadata indices = {.is_categorical = true, .palette.colours.size = 3 * palette_size};
    for (const Step *step = chain.steps; step < chain.steps + chain.count; step++)
        if (needs_colours(step->operation->effect(step->settings, &indices)))
            return true;
    return false;
}

static Resolution resolution_after(const Frame *input, const Placement *placement) {
    Resolution own = input->metadata.resolution;
    size_t turn = placement->swaps != input->placement.swaps;
    double across = fabs(placement->scale[0] / input->placement.scale[turn]),
           down = fabs(placement->scale[1] / input->placement.scale[!turn]);
    if (!own.follows_scaling && (across != 1 || down != 1))
        return (Resolution){0};
    const double old[] = {own.across, own.down};
    own.across = old[turn] * across;
    own.down = old[!turn] * down;
    return own;
}

void follow_placements(Task *task, size_t first) {
    for (size_t i = first; i < task->results.count; i++) {
        Frame *result = &task->results.items[i].frame;
        Metadata *metadata = &result->metadata;
        if (palette_size(&task->input) && !palette_size(result) && task->effect != VALUES_MAPPED)
            add_warning(
                task->exec->report,
                task->effect == VALUES_BLENDED
                    ? "blending palette indices gives labels that the image did not have; use --filter nearest, or leave out --palette-index"
                    : "some painted values are not indices of the palette, so the result is written without its palette");
        if (same_placement(&result->placement, &task->input.placement))
            continue;
        const Placement *placement = &result->placement;
        metadata->has_input_samples = false;
        metadata->from_input = (Matrix){0};
        for (size_t axis = 0; axis < 2; axis++) {
            metadata->from_input.m[axis][axis ^ (size_t)placement->swaps] = placement->scale[axis];
            metadata->from_input.m[axis][2] = placement->offset[axis];
        }
        if (metadata->resolution.across)
            metadata->resolution = resolution_after(&task->input, placement);
    }
}

static void apply_first_step(Chain chain, Task *task) {
    const Operation *operation = chain.steps->operation;
    Frame *input = &task->input;
    if (input->is_shared && !operation->leaves_input_unchanged) {
        Image own = exec_alloc_image(task->exec, input->pixels.shape);
        exec_copy_image(task->exec, &own, &input->pixels);
        input->pixels = own;
        input->is_shared = false;
    }
    size_t first = task->results.count;
    task->input_state = chain.states[0];
    task->effect = operation->effect(chain.steps->settings, &input->metadata);
    operation->apply(chain.steps->settings, task);
    follow_placements(task, first);
    check_result_count(task, task->results.count);
}

static void apply_from(Chain chain, Frame input, Task *whole) {
    Task own = {.exec = whole->exec,
                .input = input,
                .max_results = whole->max_results,
                .is_reference = whole->is_reference};
    bool is_last = chain.count == 1;
    if (is_last) {
        own.format = whole->format;
        own.results = whole->results;
        own.atlas = whole->atlas;
        own.atlas.count = 0;
    }
    apply_first_step(chain, &own);
    whole->heap_bytes = max_size(whole->heap_bytes, own.heap_bytes);
    whole->tiled = own.tiled.shape.width ? own.tiled : whole->tiled;
    if (is_last) {
        whole->results = own.results;
        whole->atlas = own.atlas;
        return;
    }
    whole->exec->works_on_parts |= own.results.count > 1;
    for (size_t i = 0; i < own.results.count && !failed(own.exec->report); i++) {
        size_t first = whole->results.count;
        apply_from(chain_range(chain, 1, chain.count), own.results.items[i].frame, whole);
        for (; chain.steps->operation->gather && first < whole->results.count; first++)
            whole->results.items[first].part = own.results.items[i].part;
    }
    task_release(&own);
}

void chain_apply(Chain chain, Task *task) {
    task->effect = VALUES_PICKED;
    if (chain.count)
        apply_from(chain, task->input, task);
    else
        add_result(task, task->input.pixels, NO_LEVEL);
}

Frame chain_result(Chain chain, Executor *exec, Frame input) {
    if (!chain.count)
        return input;
    Task task = {.exec = exec, .input = input};
    chain_apply(chain, &task);
    Frame result = task.results.count ? task.results.items[0].frame : (Frame){.whole = input.whole};
    task_release(&task);
    return result;
}

void chain_describe(Chain chain, Task *task, Report *report) {
    Allocator counter;
    allocator_open(&counter, ALLOCATOR_COUNTING, &pageable_memory, 0, MAX_ALIGNMENT, report);
    Executor exec = cpu_executor(BACKEND_PLAIN, &counter, NULL, report);
    task->exec = &exec;
    task->input.pixels = exec_alloc_image(&exec, task->input.whole);
    chain_apply(chain, task);
    task->exec = NULL;
    allocator_unwind(&counter, 0);
}
