#include "ops/crop.h"

#include <inttypes.h>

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
    Area area;
    ResultName name;
} Cut;

typedef ARRAY_OF(Cut) Cuts;

static void add_cut(Cuts *cuts, Area area, ResultName name, bool is_one_of_many, Report *report) {
    if (is_one_of_many || !name.has_corner) {
        name.x = (name.has_corner ? name.x : 0) + (size_t)area.left;
        name.y = (name.has_corner ? name.y : 0) + (size_t)area.top;
    }
    name.has_corner |= is_one_of_many;
    (void)ARRAY_APPEND(*cuts, ((Cut){area, name}), report);
}

static Area area_at(size_t left, size_t top, Size size) {
    return (Area){(int64_t)left, (int64_t)top, (int64_t)(left + size.width),
                  (int64_t)(top + size.height)};
}

static Size at_most(Size size, Shape shape) {
    return (Size){min_size(size.width, shape.width), min_size(size.height, shape.height)};
}

static void list_tiles(const CropSettings *settings, const Task *task, Cuts *cuts) {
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
        add_cut(cuts,
                area_at(min_size(i % across * step.width, shape.width - tile.width),
                        min_size(i / across * step.height, shape.height - tile.height), tile),
                name, true, report);
    }
}

static void list_boxes(const CropSettings *settings, const ImageBoxes *image, const Frame *input,
                       Cuts *cuts, Report *report) {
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
            add_cut(cuts, area, name, true, report);
    }
    free(followed.items);
}

static void list_cuts(const CropSettings *settings, const Task *task, Cuts *cuts) {
    const Frame *input = &task->input;
    Report *report = task->exec->report;
    Shape shape = input->whole;
    Size center = at_most(settings->center, shape);
    Area area = settings->rect_text ? area_within(settings->rect, area_of_image(shape))
                                    : area_at((shape.width - center.width) / 2,
                                              (shape.height - center.height) / 2, center);
    if (settings->grid.width)
        list_tiles(settings, task, cuts);
    else if (settings->each_path)
        list_boxes(settings, task->input_state, input, cuts, report);
    else if (area_is_empty(area))
        fail(report, "--rect %s covers no pixel of the %zux%zu image", settings->rect_text,
             shape.width, shape.height);
    else
        add_cut(cuts, area, input->name, false, report);
    for (size_t i = 0; i < cuts->count; i++) {
        area = cuts->items[i].area;
        Size own = {(size_t)(area.right - area.left), (size_t)(area.bottom - area.top)};
        if (own.width * own.height > settings->max_pixels)
            fail(report,
                 "a result would be %zux%zu, more than %" PRIu64 " pixels; raise --max-pixels",
                 own.width, own.height, settings->max_pixels);
    }
}

// The top left pixel of `held` lies at (`left`, `top`) in the whole image.
static void give_cut(Task *task, const Cut *cuts, size_t count, size_t index, const Image *held,
                     int64_t left, int64_t top) {
    Area area = cuts[index].area;
    Area inside = {area.left - left, area.top - top, area.right - left, area.bottom - top};
    Result *result = add_result(task, window_of_area(held, inside), NO_LEVEL);
    if (!result)
        return;
    result->part = index;
    result->frame.name = cuts[index].name;
    result->frame.is_shared |= count > 1;
    placement_crop(&result->frame.placement, area);
}

static void apply(const void *settings, Task *task) {
    Cuts cuts = {0};
    list_cuts(settings, task, &cuts);
    for (size_t i = 0; i < cuts.count && !failed(task->exec->report); i++)
        give_cut(task, cuts.items, cuts.count, i, &task->input.pixels, 0, 0);
    free(cuts.items);
}

// An image without boxes lists this region, since an empty list would stand for the whole image.
static const Area first_pixel = {0, 0, 1, 1};

static void list_regions(const void *settings, const Task *task, Areas *regions) {
    if (((const CropSettings *)settings)->grid.width)
        return;
    Cuts cuts = {0};
    list_cuts(settings, task, &cuts);
    for (size_t i = 0; i < max_size(cuts.count, 1); i++)
        (void)ARRAY_APPEND(*regions, cuts.count ? cuts.items[i].area : first_pixel,
                           task->exec->report);
    free(cuts.items);
}

typedef struct {
    Gatherer gatherer;
    int64_t left;     // The gatherer's rows start at this column.
    int64_t done_row; // The cuts that end at this row or above have been given out.
    size_t count;
    Cut cuts[];
} Cropper;

static void take_strip(Gatherer *gatherer, Task *task) {
    Cropper *cropper = (Cropper *)gatherer;
    const RowWindow *input = &gatherer->input;
    gatherer->keep_from = input->filled;
    for (size_t i = 0; i < cropper->count; i++) {
        Area area = cropper->cuts[i].area;
        if (area.bottom > (int64_t)input->filled)
            gatherer->keep_from = min_size(gatherer->keep_from, (size_t)area.top);
        else if (area.bottom > cropper->done_row)
            give_cut(task, cropper->cuts, cropper->count, i, &input->buffer, cropper->left,
                     (int64_t)input->top);
    }
    cropper->done_row = (int64_t)input->filled;
}

// The gatherer holds only the columns that the cuts span, and the rows that unfinished cuts need.
static Gatherer *gather(const void *settings, Task *task, size_t strip_rows) {
    Cuts cuts = {0};
    list_cuts(settings, task, &cuts);
    Cropper *cropper =
        array_of_zeros(1, sizeof *cropper + cuts.count * sizeof(Cut), task->exec->report);
    Area bounds = cuts.count ? cuts.items[0].area : first_pixel;
    size_t tallest = 0;
    for (size_t i = 0; cropper && i < cuts.count; i++) {
        Area area = (cropper->cuts[i] = cuts.items[i]).area;
        bounds = area_around(bounds, area);
        tallest = max_size(tallest, (size_t)(area.bottom - area.top));
    }
    free(cuts.items);
    if (!cropper)
        return NULL;
    Shape held = shape_of_area(task->input.whole, bounds);
    held.height = min_size(held.height, tallest + strip_rows);
    size_t top = (size_t)bounds.top;
    cropper->left = bounds.left;
    cropper->count = cuts.count;
    cropper->gatherer = (Gatherer){
        .input = {.buffer = exec_alloc_image(task->exec, held), .top = top, .filled = top},
        .keep_from = top,
        .max_results = max_size(cuts.count, 1),
        .take = take_strip};
    return &cropper->gatherer;
}

const Operation crop_operation = {.open_input = open_input,
                                  .close_input = close_input,
                                  .effect = picks_values,
                                  .apply = apply,
                                  .moves_pixels = true,
                                  .leaves_input_unchanged = true,
                                  .gather = gather,
                                  .list_regions = list_regions};
