#include <stdatomic.h>
#include <sys/stat.h>

#include "base/log.h"
#include "ops/box_source.h"
#include "ops/conversion.h"
#include "ops/inks.h"
#include "ops/palette.h"
#include "rects/labels/layout.h"

enum {
    HAIRLINE_RATIO = 8, // an outline this much thinner than `auto` is lost on a screen
};

typedef struct {
    atomic_size_t empty, outside;
    atomic_bool has_hairlines;
} Unseen;

typedef struct {
    BoxSource source;
    const char *colour_text, *thickness_text, *font_path;
    int64_t font_size;
    bool filled, no_labels;
    Value colour;
    int64_t thickness; // 0 suits each image
    Font *font;
    Unseen *unseen;
    const Invocation *invocation;
} DrawrectsSettings;

// What one picture gets.
typedef struct {
    Shape shape; // of the result
    Layout layout;
    uint8_t *inks;
} Plan;

// Counting makes the first frame's plan, which later passes and other threads then only read.
typedef struct {
    ImageBoxes boxes;
    bool has_plan;
    Plan plan;
    Shape planned_shape;
    Placement planned_placement;
} InputState;

static bool parse_thickness(DrawrectsSettings *settings, Report *report) {
    const char *text = settings->thickness_text ? settings->thickness_text : "1";
    char *end;
    settings->thickness = clamp_edge(strtoll(text, &end, 10), 0, FILLED);
    if ((*end || !settings->thickness) && strcmp(text, "auto") != 0)
        return fail_as(report, FAILURE_USAGE,
                       "--thickness '%s' is not a width; give a whole number from 1 up, or auto",
                       text);
    if (settings->filled)
        settings->thickness = FILLED;
    return true;
}

// Somewhat heavier than the strokes of the labels' text.
static int64_t auto_thickness(Shape shape) {
    return (text_size_for(shape) + 3) / 7;
}

static int64_t thickness_for(const DrawrectsSettings *settings, Shape shape) {
    return settings->thickness ? settings->thickness : auto_thickness(shape);
}

static bool prepare(void *untyped_settings, Invocation *invocation, Report *report) {
    DrawrectsSettings *settings = untyped_settings;
    if (invocation->operand_count <
        (invocation->has_input_list || invocation->is_later_step ? 1 : 2))
        return fail_as(report, FAILURE_USAGE,
                       "drawrects needs images and then their boxes, as in 'ncvtool drawrects "
                       "img.png rects.txt'");
    const char *last = invocation->operands[invocation->operand_count - 1];
    const char *dot = strrchr(last, '.');
    if (dot && codec_for_extension(dot + 1))
        return fail_as(report, FAILURE_USAGE,
                       "%s is an image; the last operand must be the file or folder of boxes",
                       last);
    if (!isnan(settings->source.eps) && settings->source.min_neighbors < 0)
        return fail_as(report, FAILURE_USAGE, "--eps is for grouping; add --group N");
    if (settings->source.min_neighbors < 0)
        settings->source.min_neighbors = 0;
    settings->colour = value_of_colour(0, 255, 0);
    if (settings->colour_text &&
        !value_parse(&settings->colour, settings->colour_text, "--color", report))
        return false;
    if (!parse_thickness(settings, report))
        return false;
    settings->invocation = invocation;
    invocation->prefers_full_chroma = true;
    if (settings->font_path)
        invocation->side_files[invocation->side_file_count++] = settings->font_path;
    settings->unseen = array_of_zeros(1, sizeof *settings->unseen, report);
    if (!settings->no_labels)
        settings->font = font_open(settings->font_path, report);
    invocation->operand_count--;
    return !failed(report) && box_source_open(&settings->source, last, invocation, report);
}

// Whether a folder gave no image, and has box files for those that were found elsewhere.
static bool holds_boxes_only(const char *path, const DrawrectsSettings *settings,
                             const InputName *inputs, size_t count) {
    struct stat own, boxes;
    if (stat(path, &own) != 0 || !S_ISDIR(own.st_mode) ||
        (stat(settings->source.catalogue.path, &boxes) == 0 && own.st_ino == boxes.st_ino &&
         own.st_dev == boxes.st_dev))
        return false;
    size_t length = strlen(path);
    for (size_t i = 0; i < count; i++)
        if ((size_t)(inputs[i].relative_path - inputs[i].path) - length <= 1 &&
            strncmp(inputs[i].path, path, length) == 0)
            return false;
    BoxFolder folder = {0};
    box_folder_list(&folder, path, settings->invocation->recursive, &(Report){0});
    bool has_boxes = false;
    for (size_t i = 0; i < count && !has_boxes; i++)
        has_boxes = names_find(&folder.stems,
                               without_extension(span_of(inputs[i].relative_path))) != NO_NAME;
    box_folder_release(&folder);
    return has_boxes;
}

static bool survey(void *untyped_settings, const InputName *inputs, size_t count, Report *report) {
    const Invocation *invocation = ((DrawrectsSettings *)untyped_settings)->invocation;
    for (size_t i = 0; i < invocation->operand_count; i++)
        if (holds_boxes_only(invocation->operands[i], untyped_settings, inputs, count))
            return fail_as(
                report, FAILURE_USAGE,
                "%s holds boxes, not images, but only the last operand is read as boxes; "
                "run drawrects once for each folder of boxes",
                invocation->operands[i]);
    return box_source_survey(&((DrawrectsSettings *)untyped_settings)->source, inputs, count,
                             report);
}

static size_t ramp_bytes(Shape shape) {
    return COVERAGE_LEVELS * pixel_bytes(shape);
}

static void mix_all_inks(const DrawrectsSettings *settings, Plan *plan, unsigned maxval,
                         Report *report) {
    const Layout *layout = &plan->layout;
    plan->inks = array_of_zeros(layout->colours.count, ramp_bytes(plan->shape), report);
    for (size_t i = 0; plan->inks && i < layout->colours.count; i++) {
        Value value = settings->colour;
        if (layout->colours.items[i] != NO_COLOUR) {
            Rgb rgb = class_colour(layout->colours.items[i]);
            value = value_of_colour(rgb.red, rgb.green, rgb.blue);
        }
        mix_inks(&value, plan->shape, maxval, plan->inks + i * ramp_bytes(plan->shape), report);
    }
}

static bool open_input(const void *untyped_settings, InputName name, Shape shape,
                       void **untyped_state, Report *report) {
    const DrawrectsSettings *settings = untyped_settings;
    InputState *state = *untyped_state = array_of_zeros(1, sizeof *state, report);
    return state && box_source_open_image(&settings->source, name, shape, &state->boxes, report);
}

static void release_plan(Plan *plan) {
    layout_release(&plan->layout);
    free(plan->inks);
}

static void close_input(void *untyped_state) {
    InputState *state = untyped_state;
    if (state->has_plan)
        release_plan(&state->plan);
    image_boxes_close(&state->boxes);
    free(state);
}

static bool make_plan(const DrawrectsSettings *settings, const ImageBoxes *boxes,
                      const Frame *frame, Plan *plan, Report *report) {
    Shape shape = frame->whole;
    *plan = (Plan){shape,
                   .layout = {.labels = {settings->font, shape, .size = (int)settings->font_size},
                              .colours_by_class = !settings->colour_text}};
    bool is_moved = frame->placement.is_moved;
    Boxes followed = {0};
    RectList rects = {0};
    if ((!is_moved || follow_boxes(boxes, &frame->placement, settings->invocation->min_visible,
                                   &followed, report)) &&
        box_source_rects(&settings->source, is_moved ? &followed : &boxes->boxes, &rects, report) &&
        lay_out(&plan->layout, &rects, boxes->list, report)) {
        if (rects.count && colour_channels(shape) == 1 && settings->colour.channels > 2)
            plan->shape.channels += 2;
        mix_all_inks(settings, plan, frame->metadata.maxval, report);
    }
    free(followed.items);
    free(rects.items);
    return !failed(report);
}

static void keep_plan(const DrawrectsSettings *settings, InputState *state, const Frame *frame,
                      Plan plan) {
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

static bool reaches_into(Mark mark, const Frame *strip) {
    return mark.area.bottom > (int64_t)strip->top &&
           mark.area.top < (int64_t)(strip->top + strip->pixels.shape.height);
}

// Marks, inks and coverage lie in one block, so that a GPU gets them in one copy.
static Drawing stage_drawing(Executor *exec, const Plan *plan, const Frame *strip,
                             int64_t thickness) {
    const Layout *layout = &plan->layout;
    size_t count = 0;
    for (size_t i = 0; i < layout->marks.count; i++)
        count += reaches_into(layout->marks.items[i], strip);
    if (!count)
        return (Drawing){0};
    size_t inks_at = count * sizeof(Mark);
    size_t coverage_at = inks_at + layout->colours.count * ramp_bytes(plan->shape);
    size_t bytes = coverage_at + layout->labels.coverage_bytes;
    uint8_t *staged = exec_alloc(exec_host(exec), bytes);
    if (exec_is_live(exec)) {
        Mark *next = (Mark *)staged;
        for (size_t i = 0; i < layout->marks.count; i++)
            if (reaches_into(layout->marks.items[i], strip)) {
                *next = layout->marks.items[i];
                next->area.top -= (int64_t)strip->top;
                next++->area.bottom -= (int64_t)strip->top;
            }
        memcpy(staged + inks_at, plan->inks, coverage_at - inks_at);
        labels_render(&layout->labels, staged + coverage_at, exec->report);
    }
    const uint8_t *block = exec_upload(exec, staged, bytes);
    return (Drawing){(const Mark *)block, count, thickness, block + inks_at, block + coverage_at};
}

static void draw_plan(const DrawrectsSettings *settings, const Plan *plan, Task *task) {
    const Layout *layout = &plan->layout;
    Executor *exec = task->exec;
    Image image = rechannel_image(exec, &task->input.pixels, plan->shape.channels);
    Drawing drawing =
        stage_drawing(exec, plan, &task->input, thickness_for(settings, task->input.whole));
    if (drawing.mark_count)
        KERNELS(exec, drawrects)->draw(exec, &image, &drawing);
    add_result(task, image, NO_LEVEL);
    task->heap_bytes = layout_bytes(layout);
    task->keeps_profile = task->keeps_maxval = task->keeps_place = true;
    // A number is an index, but the inks of a label are not.
    if (plan->shape.channels == task->input.pixels.shape.channels && !layout->labels.coverage_bytes)
        keep_palette_up_to(task, layout->marks.count ? plan->inks[0] : 0);
}

static void apply(const void *settings, Task *task) {
    InputState *state = task->input_state;
    const Frame *frame = &task->input;
    if (state->has_plan && same_shape(state->planned_shape, frame->whole) &&
        same_placement(&state->planned_placement, &frame->placement)) {
        draw_plan(settings, &state->plan, task);
        return;
    }
    Plan plan;
    bool is_made = make_plan(settings, &state->boxes, frame, &plan, task->exec->report);
    if (is_made)
        draw_plan(settings, &plan, task);
    if (is_made && !state->has_plan)
        keep_plan(settings, state, frame, plan);
    else
        release_plan(&plan);
}

static StripUse strip_use(const void *settings) {
    (void)settings;
    return TAKES_EACH_STRIP;
}

static bool conclude(void *untyped_settings, Report *report) {
    DrawrectsSettings *settings = untyped_settings;
    size_t empty = settings->unseen->empty, outside = settings->unseen->outside;
    char boxes[128];
    snprintf(boxes, sizeof boxes, "%zu %s empty, %zu outside %s image", empty,
             empty == 1 ? "box was" : "boxes were", outside, outside == 1 ? "its" : "their");
    if (settings->unseen->has_hairlines)
        log_message(LOG_NOTICE, "outlines of one pixel vanish when so large an image is scaled to "
                                "a screen; --thickness auto suits them to it");
    if (!box_source_tell_of_unmatched(&settings->source, boxes, report) && (empty || outside))
        log_message(LOG_NOTICE, "%s", boxes);
    return !failed(report);
}

static void release(void *untyped_settings) {
    DrawrectsSettings *settings = untyped_settings;
    box_source_close(&settings->source);
    font_close(settings->font);
    free(settings->unseen);
}

static const Operation operation = {
    .survey = survey,
    .open_input = open_input,
    .close_input = close_input,
    .apply = apply,
    .strip_use = strip_use,
    .conclude = conclude,
};

static const Option options[] = {
    {.name = "color",
     .kind = OPTION_TEXT,
     .offset = offsetof(DrawrectsSettings, colour_text),
     .value_name = "V",
     .help = "one colour or value for all boxes (by class, else '#00ff00')"},
    {.name = "thickness",
     .kind = OPTION_TEXT,
     .offset = offsetof(DrawrectsSettings, thickness_text),
     .value_name = "N|auto",
     .help = "the width of outlines, which grow inward; auto suits each image (1)"},
    {.name = "filled",
     .kind = OPTION_FLAG,
     .offset = offsetof(DrawrectsSettings, filled),
     .help = "fill the boxes"},
    {.name = "no-labels",
     .kind = OPTION_FLAG,
     .offset = offsetof(DrawrectsSettings, no_labels),
     .help = "leave out class names and scores"},
    {.name = "font",
     .kind = OPTION_PATH,
     .offset = offsetof(DrawrectsSettings, font_path),
     .value_name = "FILE",
     .help = "a TrueType or OpenType font for labels (DejaVu Sans)"},
    {.name = "font-size",
     .kind = OPTION_INTEGER,
     .offset = offsetof(DrawrectsSettings, font_size),
     .value_name = "N",
     .least = 1,
     .greatest = 4096,
     .help = "in pixels (to suit each image)"},
    {.name = "group",
     .kind = OPTION_INTEGER,
     .offset = offsetof(BoxSource, min_neighbors),
     .value_name = "N",
     .greatest = INT32_MAX,
     .help = "draw one box for each cluster of more than N alike ones"},
    EPS_OPTION,
    BOX_SOURCE_OPTIONS,
    {0},
};

static const Command drawrects_command = {
    .name = "drawrects",
    .summary = "draw boxes and their labels",
    .usage = "[OPTION]... INPUT... RECTS",
    .examples = "ncvtool drawrects img.png rects.txt\n"
                "ncvtool drawrects images/ coco.json -o review/ --format jpg\n"
                "ncvtool drawrects images/ labels/ --names classes.txt --thickness auto -o review/",
    .options = options,
    .defaults = &(const DrawrectsSettings){.source = {BOX_SOURCE_DEFAULTS, .min_neighbors = -1}},
    .settings_size = sizeof(DrawrectsSettings),
    .prepare = prepare,
    .operation = &operation,
    .release = release,
};
REGISTER_COMMAND(drawrects_command);
