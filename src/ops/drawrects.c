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

// What one image gets.
typedef struct {
    Shape shape; // of the result
    Layout layout;
    uint8_t *inks;
} Plan;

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
    if (invocation->operand_count < (invocation->has_input_list ? 1 : 2))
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
    return !failed(report) && box_source_open(&settings->source, invocation, report);
}

static const char *example(char *text, size_t size, size_t count, const char *name) {
    if (!count)
        return "";
    snprintf(text, size, " (%s%s)", count == 1 ? "" : "such as ", name);
    return text;
}

// For a catalogue that has entries, none of which found an image.
static const char *matching_advice(const Catalogue *catalogue) {
    if (catalogue->is_folder)
        return "a box folder has a STEM.txt, .xml, .json or .csv for each image, in the same tree; "
               "if one file holds all the boxes, give that file";
    if (catalogue->list.is_mot)
        return "the rows were read as MOT, whose first number an image's stem must end in; if they "
               "are not, use --columns";
    if (catalogue->list.entries.items[0].is_numbered)
        return "an image's stem must be or end in its id; for COCO results, --coco-images can give "
               "the file names";
    return "the names of entries must match those of the images";
}

static void tell_of_unmatched(const Unmatched *unmatched, const char *ending) {
    size_t images = unmatched->images_without_entry, entries = unmatched->entries_without_image;
    char image[256], entry[256];
    log_message(LOG_NOTICE, "%zu %s had no entry%s, %zu %s had no image%s%s%s", images,
                images == 1 ? "image" : "images",
                example(image, sizeof image, images, unmatched->image_example), entries,
                entries == 1 ? "entry" : "entries",
                example(entry, sizeof entry, entries, unmatched->entry_example),
                *ending ? ", " : "", ending);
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
    Catalogue *catalogue = &((DrawrectsSettings *)untyped_settings)->source.catalogue;
    for (size_t i = 0; i < count; i++)
        if (!catalogue_add_image(catalogue, inputs[i].path, inputs[i].relative_path, report))
            return false;
    if (!catalogue_match(catalogue, report))
        return false;
    // Found before any image is written, since unmarked copies would pass for finished ones.
    Unmatched unmatched = catalogue_unmatched(catalogue, report);
    if (!unmatched.images || unmatched.images_without_entry < unmatched.images ||
        !unmatched.entries)
        return !failed(report);
    tell_of_unmatched(&unmatched, "");
    return fail_at(report, catalogue->path, 0, "no image has an entry, so nothing was drawn; %s",
                   matching_advice(catalogue));
}

static void check_stated_size(BoxSelection selection, Shape shape, Report *report) {
    for (size_t i = 0; i < COUNT_OF(selection.entries); i++) {
        if (selection.entries[i] == NO_NAME)
            continue;
        const Entry *entry = &selection.list->entries.items[selection.entries[i]];
        double width = (double)shape.width, height = (double)shape.height;
        if (!(entry->width > 0 && entry->height > 0) ||
            (entry->width == width && entry->height == height))
            continue;
        bool is_turned = entry->width == height && entry->height == width;
        add_warning(report, "the image is %zux%zu but %s says %.0fx%.0f; %s", shape.width,
                    shape.height, selection.list->path, entry->width, entry->height,
                    is_turned ? "if the boxes ignore its EXIF rotation, use --no-auto-orient"
                              : "boxes may be misplaced if it was resized");
    }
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

static bool open_input(const void *untyped_settings, InputName name, const Frame *input,
                       void **state, Report *report) {
    const DrawrectsSettings *settings = untyped_settings;
    Shape shape = input->whole;
    Plan *plan = *state = array_of_zeros(1, sizeof *plan, report);
    if (!plan)
        return false;
    *plan = (Plan){shape,
                   .layout = {.labels = {settings->font, shape, .size = (int)settings->font_size},
                              .colours_by_class = !settings->colour_text}};
    Layout *layout = &plan->layout;
    BoxList own = {0};
    BoxSelection selection;
    RectList rects = {0};
    if (catalogue_select(&settings->source.catalogue, name.path, &own, &selection, report) &&
        box_source_rects(&settings->source, selection, (double)shape.width, (double)shape.height,
                         &rects, report) &&
        lay_out(layout, &rects, selection.list, report)) {
        check_stated_size(selection, shape, report);
        if (rects.count && colour_channels(shape) == 1 && settings->colour.channels > 2)
            plan->shape.channels += 2;
        mix_all_inks(settings, plan, input->metadata.maxval, report);
        settings->unseen->empty += layout->empty_count;
        settings->unseen->outside += layout->outside_count;
        if (layout->marks.count && !settings->thickness_text && !settings->filled &&
            auto_thickness(shape) >= HAIRLINE_RATIO)
            settings->unseen->has_hairlines = true;
    }
    free(rects.items);
    box_list_release(&own);
    return !failed(report);
}

static void close_input(void *state) {
    Plan *plan = state;
    layout_release(&plan->layout);
    free(plan->inks);
    free(plan);
}

// Marks, inks and coverage lie in one block, so that a GPU gets them in one copy.
static Drawing stage_drawing(Executor *exec, const Plan *plan, int64_t thickness) {
    const Layout *layout = &plan->layout;
    size_t inks_at = layout->marks.count * sizeof(Mark);
    size_t coverage_at = inks_at + layout->colours.count * ramp_bytes(plan->shape);
    size_t bytes = coverage_at + layout->labels.coverage_bytes;
    uint8_t *staged = exec_alloc(exec_host(exec), bytes);
    if (exec_is_live(exec)) {
        memcpy(staged, layout->marks.items, inks_at);
        memcpy(staged + inks_at, plan->inks, coverage_at - inks_at);
        labels_render(&layout->labels, staged + coverage_at, exec->report);
    }
    const uint8_t *block = exec->backend == BACKEND_GPU ? exec_upload(exec, staged, bytes) : staged;
    return (Drawing){(const Mark *)block, layout->marks.count, thickness, block + inks_at,
                     block + coverage_at};
}

static void apply(const void *untyped_settings, Task *task) {
    const Plan *plan = task->input_state;
    const Layout *layout = &plan->layout;
    Executor *exec = task->exec;
    Image image = rechannel_image(exec, &task->input.pixels, plan->shape.channels);
    if (layout->marks.count) {
        Drawing drawing =
            stage_drawing(exec, plan, thickness_for(untyped_settings, task->input.whole));
        KERNELS(exec, drawrects)->draw(exec, &image, &drawing);
    }
    add_result(task, image, NO_LEVEL);
    task->heap_bytes = layout_bytes(layout);
    task->keeps_profile = task->keeps_maxval = task->keeps_place = true;
    // A number is an index, but the inks of a label are not.
    if (plan->shape.channels == task->input.pixels.shape.channels && !layout->labels.coverage_bytes)
        keep_palette_up_to(task, layout->marks.count ? plan->inks[0] : 0);
}

static bool conclude(void *untyped_settings, Report *report) {
    DrawrectsSettings *settings = untyped_settings;
    const Catalogue *catalogue = &settings->source.catalogue;
    Unmatched unmatched = catalogue_unmatched(catalogue, report);
    size_t empty = settings->unseen->empty, outside = settings->unseen->outside;
    char boxes[128];
    snprintf(boxes, sizeof boxes, "%zu %s empty, %zu outside %s image", empty,
             empty == 1 ? "box was" : "boxes were", outside, outside == 1 ? "its" : "their");
    if (settings->unseen->has_hairlines)
        log_message(LOG_NOTICE, "outlines of one pixel vanish when so large an image is scaled to "
                                "a screen; --thickness auto suits them to it");
    if (unmatched.images)
        tell_of_unmatched(&unmatched, boxes);
    else if (empty || outside)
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
