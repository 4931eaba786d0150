#include "ops/drawrects.h"

#include "ops/slide.h"
enum {
    HAIRLINE_RATIO = 8, // An outline this many times thinner than `auto` vanishes on a screen.
};

// Counting makes the first frame's plan, which later passes and other threads then only read.
typedef struct {
    ImageBoxes boxes, judged;
    Findings findings;
    bool has_plan;
    DrawingPlan plan;
    Shape planned_shape;
    Placement planned_placement;
} InputState;

static bool open_input(const void *untyped_settings, InputName name, const Slide *slide,
                       void **untyped_state, Report *report) {
    const DrawrectsSettings *settings = untyped_settings;
    InputState *state = *untyped_state = array_of_zeros(1, sizeof *state, report);
    Shape shape = slide->full;
    if (!state ||
        (settings->has_no_images &&
         !find_stated_shape(&settings->review->predictions, name, &shape, report)) ||
        !box_source_open_image(&settings->source, name, shape, slide->scan_corner, &state->boxes,
                               report))
        return false;
    Findings *findings = &state->findings;
    if (!settings->review && settings->has_viewer)
        return count_by_class(&state->boxes, findings, report);
    if (!settings->review) {
        findings->counts.boxes = state->boxes.boxes.count;
        return true;
    }
    review_image(settings->review, name, &state->boxes,
                 settings->no_pictures ? NULL : &state->judged, findings, report);
    findings->is_passed_over =
        settings->only_errors && !findings->counts.false_alarms && !findings->counts.missed;
    return !failed(report);
}

static const Findings *findings_of(const void *state) {
    return &((const InputState *)state)->findings;
}

static void close_input(void *untyped_state) {
    InputState *state = untyped_state;
    if (state->has_plan)
        drawing_plan_release(&state->plan);
    image_boxes_close(&state->boxes);
    image_boxes_close(&state->judged);
    findings_release(&state->findings);
    free(state);
}

static void keep_plan(const DrawrectsSettings *settings, InputState *state, const Frame *frame,
                      DrawingPlan plan) {
    state->has_plan = true;
    state->plan = plan;
    state->planned_shape = frame->whole;
    state->planned_placement = frame->placement;
    settings->unseen->empty += plan.layout.empty_count;
    settings->unseen->outside += plan.layout.outside_count;
    if (plan.layout.marks.count && !settings->thickness_text && !settings->filled &&
        auto_thickness(frame->whole) >= HAIRLINE_RATIO)
        settings->unseen->has_hairlines = true;
}

static void apply(const void *untyped_settings, Task *task) {
    const DrawrectsSettings *settings = untyped_settings;
    InputState *state = task->input_state;
    const Frame *frame = &task->input;
    if (state->has_plan && same_shape(state->planned_shape, frame->whole) &&
        same_placement(&state->planned_placement, &frame->placement)) {
        draw_plan(&settings->style, &state->plan, task);
        return;
    }
    DrawingPlan plan;
    bool is_made = plan_drawing(&settings->style, &settings->source,
                                settings->review ? &state->judged : &state->boxes, frame, &plan,
                                task->exec->report);
    if (is_made)
        draw_plan(&settings->style, &plan, task);
    if (is_made && !state->has_plan)
        keep_plan(settings, state, frame, plan);
    else
        drawing_plan_release(&plan);
}

const Operation drawrects_operation = {.open_input = open_input,
                                       .close_input = close_input,
                                       .findings = findings_of,
                                       .effect = colours_values,
                                       .apply = apply,
                                       .takes_strips = true};
