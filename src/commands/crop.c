#include <inttypes.h>

#include "commands/rect_option.h"
#include "ops/box_source.h"
#include "ops/row_window.h"

typedef struct {
    BoxSource source;
    const char *rect_text, *each_path;
    Size center, grid;
    int64_t overlap; // -1 until given
    double margin;   // NAN until given

    Area rect;
    double min_visible;
    uint64_t max_pixels;
} CropSettings;

typedef CropSettings Settings;

static const Option options[] = {
    OPTION("rect", TEXT, rect_text, .value_name = "X,Y,W,H",
           .help = "this part, clipped to the image"),
    OPTION("center", SIZE, center, .value_name = "WxH", .help = "so much from the middle"),
    OPTION("grid", SIZE, grid, .value_name = "WxH",
           .help = "tiles of this size; the last of a row or column ends at the edge"),
    OPTION("overlap", INTEGER, overlap, .value_name = "N",
           .help = "pixels that neighbouring tiles share (0)", .max = INT64_MAX),
    OPTION("each", PATH, each_path, .value_name = "RECTS", .help = "one result for each box"),
    OPTION("margin", NUMBER, margin, .value_name = "F",
           .help = "grow each box on each side by F of its size (0)"),
    BOX_SOURCE_OPTIONS,
    {0},
};

static bool check_options(const CropSettings *settings, Report *report) {
    int given = !!settings->rect_text + !!settings->center.width + !!settings->grid.width +
                !!settings->each_path;
    if (given != 1)
        return fail_as(report, FAILURE_USAGE,
                       "crop takes %s of --rect, --center, --grid and --each",
                       given ? "only one" : "one");
    if (settings->overlap >= 0 && !settings->grid.width)
        return fail_as(report, FAILURE_USAGE, "--overlap is for --grid; leave it out");
    if (settings->overlap > 0 &&
        (size_t)settings->overlap >= min_size(settings->grid.width, settings->grid.height))
        return fail_as(report, FAILURE_USAGE, "--overlap has to be less than the sides of --grid");
    if (!isnan(settings->margin) && !settings->each_path)
        return fail_as(report, FAILURE_USAGE, "--margin is for --each; leave it out");
    return !(settings->margin <= -0.5) ||
           fail_as(report, FAILURE_USAGE,
                   "--margin %g would leave nothing of a box; give more than -0.5",
                   settings->margin);
}

static bool prepare(void *opaque, Invocation *invocation, Report *report) {
    CropSettings *settings = opaque;
    if (!check_options(settings, report) ||
        (settings->rect_text && !parse_rect(settings->rect_text, &settings->rect, report)))
        return false;
    if (settings->rect_text && area_is_empty(settings->rect))
        return fail_as(report, FAILURE_USAGE,
                       "--rect %s is empty; give a width and a height from 1 up",
                       settings->rect_text);
    settings->overlap = settings->overlap < 0 ? 0 : settings->overlap;
    settings->margin = isnan(settings->margin) ? 0 : settings->margin;
    settings->min_visible = invocation->min_visible;
    settings->max_pixels = invocation->read.max_pixels;
    invocation->keeps_format = invocation->has_corners = true;
    invocation->cuts_grid |= settings->grid.width > 0;
    if (!settings->each_path)
        return true;
    invocation->numbers_results = invocation->has_classes = true;
    return box_source_open(&settings->source, settings->each_path, invocation, report);
}

static bool survey(void *opaque, const InputName *inputs, size_t count, Report *report) {
    CropSettings *settings = opaque;
    return !settings->each_path || box_source_survey(&settings->source, inputs, count, report);
}

static bool open_input(const void *opaque, InputName name, Shape shape, void **state,
                       Report *report) {
    const CropSettings *settings = opaque;
    return !settings->each_path ||
           ((*state = array_of_zeros(1, sizeof(ImageBoxes), report)) &&
            box_source_open_image(&settings->source, name, shape, *state, report));
}

static void close_input(void *state) {
    image_boxes_close(state);
    free(state);
}

typedef struct {
    Area area; // in the image
    ResultName name;
} Part;

typedef ARRAY_OF(Part) Parts;

static void add_part(Parts *parts, Area area, ResultName name, bool is_one_of_many,
                     Report *report) {
    if (is_one_of_many || !name.has_corner) {
        name.x = (name.has_corner ? name.x : 0) + (size_t)area.left;
        name.y = (name.has_corner ? name.y : 0) + (size_t)area.top;
    }
    name.has_corner |= is_one_of_many;
    (void)ARRAY_APPEND(*parts, ((Part){area, name}), report);
}

static Area area_at(size_t left, size_t top, Size size) {
    return (Area){(int64_t)left, (int64_t)top, (int64_t)(left + size.width),
                  (int64_t)(top + size.height)};
}

static Size at_most(Size size, Shape shape) {
    return (Size){min_size(size.width, shape.width), min_size(size.height, shape.height)};
}

static void list_tiles(const CropSettings *settings, const Task *task, Parts *parts) {
    const Frame *input = &task->input;
    Report *report = task->exec->report;
    Shape shape = input->whole;
    Size tile = at_most(settings->grid, shape);
    Size step = {settings->grid.width - (size_t)settings->overlap,
                 settings->grid.height - (size_t)settings->overlap};
    size_t across = divide_up(shape.width - tile.width, step.width) + 1,
           down = divide_up(shape.height - tile.height, step.height) + 1;
    if (across * down > MAX_RESULTS)
        fail(report, "%zu tiles are more than the limit of %d; make --grid larger", across * down,
             MAX_RESULTS);
    check_result_count(task, across * down);
    for (size_t i = 0; i < across * down && !failed(report); i++) {
        ResultName name = input->name;
        name.number = name.is_numbered ? name.number : i;
        add_part(parts,
                 area_at(min_size(i % across * step.width, shape.width - tile.width),
                         min_size(i / across * step.height, shape.height - tile.height), tile),
                 name, true, report);
    }
}

static void list_boxes(const CropSettings *settings, const ImageBoxes *image, const Frame *input,
                       Parts *parts, Report *report) {
    Boxes followed = {0};
    const Boxes *boxes = input->placement.is_moved ? &followed : &image->boxes;
    if (input->placement.is_moved)
        follow_boxes(image, &input->placement, settings->min_visible, &followed, report);
    for (size_t i = 0; i < boxes->count && !failed(report); i++) {
        Box box = boxes->items[i];
        double across = settings->margin ? settings->margin * (box.right - box.left) : 0;
        double down = settings->margin ? settings->margin * (box.bottom - box.top) : 0;
        box.left -= across, box.right += across;
        box.top -= down, box.bottom += down;
        Area area = area_within(area_of_box(&box), area_of_image(input->whole));
        ResultName name = input->name;
        number_result(&name, box.entry, image->boxes.count);
        name.class_name = class_name(image->list, box.class_number).start;
        if (area_is_empty(area))
            add_warning(report, "box %u is empty or outside the image, so it gives no result",
                        box.entry);
        else
            add_part(parts, area, name, true, report);
    }
    free(followed.items);
}

static void list_parts(const CropSettings *settings, const Task *task, Parts *parts) {
    const Frame *input = &task->input;
    Report *report = task->exec->report;
    Shape shape = input->whole;
    Size center = at_most(settings->center, shape);
    Area area = settings->rect_text ? area_within(settings->rect, area_of_image(shape))
                                    : area_at((shape.width - center.width) / 2,
                                              (shape.height - center.height) / 2, center);
    if (settings->grid.width)
        list_tiles(settings, task, parts);
    else if (settings->each_path)
        list_boxes(settings, task->input_state, input, parts, report);
    else if (area_is_empty(area))
        fail(report, "--rect %s covers no pixel of the %zux%zu image", settings->rect_text,
             shape.width, shape.height);
    else
        add_part(parts, area, input->name, false, report);
    for (size_t i = 0; i < parts->count; i++) {
        area = parts->items[i].area;
        Size own = {(size_t)(area.right - area.left), (size_t)(area.bottom - area.top)};
        if (own.width * own.height > settings->max_pixels)
            fail(report,
                 "a result would be %zux%zu, more than %" PRIu64 " pixels; raise --max-pixels",
                 own.width, own.height, settings->max_pixels);
    }
}

// `held` has the image's pixels from `left` and `top` on.
static void give_part(Task *task, const Parts *parts, size_t index, const Image *held, int64_t left,
                      int64_t top) {
    const Part *part = &parts->items[index];
    Area area = part->area;
    Result *result = add_result(task,
                                window_of_area(held, (Area){area.left - left, area.top - top,
                                                            area.right - left, area.bottom - top}),
                                NO_LEVEL);
    if (!result)
        return;
    result->part = index;
    result->frame.name = part->name;
    result->frame.is_shared |= parts->count > 1;
    placement_crop(&result->frame.placement, area);
}

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

// Keeps the columns that any part has, and of those the rows that an unfinished one has.
static void cut_from_strips(Task *task, const Parts *parts) {
    Executor *exec = task->exec;
    Area all = parts->items[0].area;
    size_t tallest = 0;
    for (size_t i = 0; i < parts->count; i++) {
        Area area = parts->items[i].area;
        all = (Area){least(all.left, area.left), least(all.top, area.top),
                     -least(-all.right, -area.right), -least(-all.bottom, -area.bottom)};
        tallest = max_size(tallest, (size_t)(area.bottom - area.top));
    }
    size_t width = (size_t)(all.right - all.left),
           rows = min_size(tallest + task->feed->rows, (size_t)(all.bottom - all.top));
    RowWindow window = {.buffer = exec_alloc_image(exec, resized(task->input.whole, width, rows))};
    for (InputStrip strip = {0}; next_strip(task, &strip);) {
        size_t end = min_size(strip.top + strip.pixels.shape.height, (size_t)all.bottom),
               first = end;
        for (size_t i = 0; i < parts->count; i++)
            if ((size_t)parts->items[i].area.bottom > strip.top)
                first = min_size(first, (size_t)parts->items[i].area.top);
        if (first == end)
            continue;
        slide_window(exec, &window, first);
        size_t start = max_size(first, strip.top);
        Image from =
            image_window(&strip.pixels, (size_t)all.left, start - strip.top, width, end - start);
        Image to = rows_in_window(&window, start, end - start);
        exec_copy_image(exec, &to, &from);
        window.filled = end;
        for (size_t i = 0; i < parts->count; i++)
            if ((size_t)parts->items[i].area.bottom > strip.top &&
                (size_t)parts->items[i].area.bottom <= end)
                give_part(task, parts, i, &window.buffer, all.left, (int64_t)window.top);
    }
}

static void apply(const void *settings, Task *task) {
    task->keeps_profile = task->keeps_maxval = task->keeps_palette = true;
    Parts parts = {0};
    list_parts(settings, task, &parts);
    if (task->feed && parts.count && !failed(task->exec->report))
        cut_from_strips(task, &parts);
    for (size_t i = 0; !task->feed && i < parts.count && !failed(task->exec->report); i++)
        give_part(task, &parts, i, &task->input.pixels, 0, 0);
    free(parts.items);
}

static StripUse strip_use(const void *settings) {
    (void)settings;
    return GATHERS_STRIPS;
}

static bool conclude(void *opaque, Report *report) {
    const CropSettings *settings = opaque;
    if (settings->each_path)
        box_source_conclude(&settings->source, report);
    return !failed(report);
}

static void release(void *settings) {
    box_source_close(&((CropSettings *)settings)->source);
}

static const Command crop_command = {
    .name = "crop",
    .summary = "cut out a rectangle, a grid of tiles, or each box",
    .usage = "INPUT... --rect X,Y,W,H | --center WxH | --grid WxH | --each RECTS",
    .examples = "ncvtool crop photo.png --rect 10,20,100,50\n"
                "ncvtool crop photo.png --grid 64x64 --overlap 8 -o tiles/\n"
                "ncvtool crop images/ --each coco.json -o 'crops/{class}/{stem}_{n}.jpg'",
    .options = options,
    .defaults =
        &(const CropSettings){.source = {BOX_SOURCE_DEFAULTS}, .overlap = -1, .margin = NAN},
    .settings_size = sizeof(CropSettings),
    .prepare = prepare,
    .operation = &(const Operation){.survey = survey,
                                    .open_input = open_input,
                                    .close_input = close_input,
                                    .apply = apply,
                                    .strip_use = strip_use,
                                    .only_reads = true,
                                    .conclude = conclude},
    .release = release,
};
REGISTER_COMMAND(crop_command);
