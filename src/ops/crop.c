#include "ops/crop.h"

#include <inttypes.h>

#include "ops/crop_scale.h"
#include "ops/slide.h"

enum {
    MAX_JUDGED_TILES = 64 * MAX_RESULTS, // --tissue keeps only some of a grid's tiles.
};

// Sums of fractions may fall short of a share by this much.
#define SHARE_NOISE 1e-9

static bool open_input(const void *opaque, InputName name, const Slide *slide, void **state,
                       Report *report) {
    const CropSettings *settings = opaque;
    return !settings->each_path || ((*state = array_of_zeros(1, sizeof(ImageBoxes), report)) &&
                                    box_source_open_image(&settings->source, name, slide->full,
                                                          slide->scan_corner, *state, report));
}

static void close_input(void *state) {
    image_boxes_close(state);
    free(state);
}

typedef struct {
    Area area;
    ResultName name;
    // These are set last. The first is the area in the input at its due size, and the second is
    // zero unless the result is to be resampled.
    Area due_area;
    Size due_size;
} Cut;

typedef ARRAY_OF(Cut) Cuts;

static Placement placement_of_part(const Frame *input, Area area) {
    Placement placement = input->placement;
    placement_crop(&placement, area);
    return placement;
}

static void name_corner(ResultName *name, const Frame *input, Area area) {
    if (input->slide && input->slide->counts_in_full_pixels) {
        Placement part = placement_of_part(input, area);
        name->x = (size_t)(part.seen_from[0] + 0.5);
        name->y = (size_t)(part.seen_from[1] + 0.5);
    } else {
        name->x = (name->has_corner ? name->x : 0) + (size_t)area.left;
        name->y = (name->has_corner ? name->y : 0) + (size_t)area.top;
    }
}

static void add_cut(Cuts *cuts, const Frame *input, Area area, ResultName name, bool is_one_of_many,
                    Report *report) {
    if (is_one_of_many || !name.has_corner)
        name_corner(&name, input, area);
    name.has_corner |= is_one_of_many;
    (void)ARRAY_APPEND(*cuts, ((Cut){.area = area, .name = name}), report);
}

static Size at_most(Size size, Shape shape) {
    return (Size){min_size(size.width, shape.width), min_size(size.height, shape.height)};
}

// Returns how many tiles lie along a side. Under --edge drop, the side has room for one.
static size_t count_tiles(size_t side, size_t tile, size_t step, Edge edge) {
    return (edge == EDGE_DROP ? (side - tile) / step : divide_up(side - tile, step)) + 1;
}

// Padding is no tissue, whether it is yet to be added or an earlier step has added it.
static bool has_enough_tissue(const CropSettings *settings, const Frame *input, Area area) {
    Placement part = placement_of_part(input, area);
    Shape tile = shape_of_area(input->whole, area);
    if (settings->edge == EDGE_PAD)
        tile = resized(tile, settings->grid.width, settings->grid.height);
    double pixels = tissue_area(&input->slide->tissue, input->slide->full, &part) *
                    fabs(part.scale[0] * part.scale[1]);
    return pixels / ((double)tile.width * (double)tile.height) >= settings->tissue - SHARE_NOISE;
}

static void list_tiles(const CropSettings *settings, const Task *task, const Frame *input,
                       Cuts *cuts) {
    Report *report = task->exec->report;
    Shape shape = input->whole;
    Size tile = at_most(settings->grid, shape), step = settings->step;
    size_t across = count_tiles(shape.width, tile.width, step.width, settings->edge),
           down = count_tiles(shape.height, tile.height, step.height, settings->edge);
    int limit = settings->tissue ? MAX_JUDGED_TILES : MAX_RESULTS;
    if (across * down > (size_t)limit)
        fail(report, "%zu tiles are more than the limit of %d; make --grid larger", across * down,
             limit);
    if (!settings->tissue && check_result_count(task, across * down))
        (void)ARRAY_RESERVE(*cuts, across * down, report);
    for (size_t i = 0; i < across * down && !failed(report); i++) {
        ResultName name = input->name;
        name.number = name.is_numbered ? name.number : i;
        size_t left = i % across * step.width, top = i / across * step.height;
        if (settings->edge == EDGE_SHIFT) {
            left = min_size(left, shape.width - tile.width);
            top = min_size(top, shape.height - tile.height);
        }
        Area area = area_within(area_at(left, top, tile), area_of_image(shape));
        if (!settings->tissue ||
            (has_enough_tissue(settings, input, area) && check_result_count(task, cuts->count + 1)))
            add_cut(cuts, input, area, name, true, report);
    }
    if (!cuts->count && !failed(report))
        add_warning(report, "no tile is at least %g%% tissue, so it gives no result",
                    100 * settings->tissue);
}

// torchvision rounds half of an odd number of spare pixels to the even number.
static size_t half_of_spare(const CropSettings *settings, size_t spare) {
    return spare / 2 + (settings->rounds_as_torchvision && spare % 4 == 3);
}

// Returns the part for each kind of crop that has only one.
static Area only_area(const CropSettings *settings, const Frame *input) {
    Shape shape = input->whole;
    Size size = at_most(fixed_crop_size(settings), shape);
    Chance chance = chance_for(settings->chance, input->chance_key);
    if (settings->rect_text)
        return area_within(settings->rect, area_of_image(shape));
    if (settings->shares_text)
        return random_area_of_share(&chance, shape, settings->shares, settings->aspects);
    if (settings->random.width)
        return random_area_of_size(&chance, shape, size);
    return area_at(half_of_spare(settings, shape.width - size.width),
                   half_of_spare(settings, shape.height - size.height), size);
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
            add_cut(cuts, input, area, name, true, report);
    }
    free(followed.items);
}

// The settings and the areas count the pixels of `input`.
static void list_areas(const CropSettings *settings, const Task *task, const Frame *input,
                       Cuts *cuts) {
    Report *report = task->exec->report;
    Shape shape = input->whole;
    Size size = fixed_crop_size(settings);
    Area area = only_area(settings, input);
    // Messages about --rect give the size in whose pixels its corner counts.
    bool is_whole_slide = input->slide && input->slide->counts_in_full_pixels &&
                          shows_whole_input(&input->placement, input->slide->full);
    Shape named = is_whole_slide ? input->slide->full : shape;
    if (settings->edge == EDGE_DROP && (size.width > shape.width || size.height > shape.height))
        add_warning(report, "%zux%zu does not fit into the %zux%zu image, so it gives no result",
                    size.width, size.height, shape.width, shape.height);
    else if (settings->grid.width)
        list_tiles(settings, task, input, cuts);
    else if (settings->each_path)
        list_boxes(settings, task->input_state, input, cuts, report);
    else if (area_is_empty(area))
        fail(report, "--rect %s covers no pixel of the %zux%zu image", settings->rect_text,
             named.width, named.height);
    else
        add_cut(cuts, input, area, input->name, false, report);
}

static void list_cuts(const CropSettings *settings, const Task *task, Cuts *cuts) {
    Report *report = task->exec->report;
    Frame due = frame_at_due_size(&task->input);
    double factors[2];
    pixels_in_one_of(settings->mpp, &due, factors);
    warn_if_enlarged(settings->mpp, &task->input, report);
    CropSettings scaled = crop_settings_in_pixels_of(settings, &due, factors);
    list_areas(&scaled, task, &due, cuts);
    for (Cut *cut = cuts->items; cut < cuts->items + cuts->count; cut++) {
        cut->due_area = cut->area;
        cut->area = area_at_other_size(cut->area, due.whole, task->input.whole);
        Shape own = shape_of_area(due.whole, cut->area);
        Size size = due_size_of_cut(settings, cut->due_area, factors);
        if (size.width != own.width || size.height != own.height)
            cut->due_size = size;
        if (own.width * own.height > settings->max_pixels)
            fail(report,
                 "a crop covers %zux%zu pixels of the input, more than the limit of %" PRIu64
                 "; raise --max-pixels",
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
    result->frame.whole = result->frame.pixels.shape;
    result->frame.left = result->frame.top = 0;
    result->frame.name = cuts[index].name;
    result->frame.is_shared |= count > 1;
    result->frame.due_size = cuts[index].due_size;
    // A mask is placed exactly as its image is, though its edges are rounded to its own pixels.
    Frame due = frame_at_due_size(&task->input);
    Shape own = result->frame.whole, meant = shape_of_area(own, cuts[index].due_area);
    result->frame.placement = placement_of_part(&due, cuts[index].due_area);
    placement_scale(&result->frame.placement, (double)own.width / (double)meant.width,
                    (double)own.height / (double)meant.height);
}

static void apply(const void *settings, Task *task) {
    Cuts cuts = {0};
    list_cuts(settings, task, &cuts);
    if (!failed(task->exec->report))
        (void)ARRAY_RESERVE(task->results, cuts.count, task->exec->report);
    for (size_t i = 0; i < cuts.count && !failed(task->exec->report); i++)
        give_cut(task, cuts.items, cuts.count, i, &task->input.pixels, (int64_t)task->input.left,
                 (int64_t)task->input.top);
    free(cuts.items);
}

// An image that gives no result lists this region, since an empty list would stand for the whole
// image.
static const Area first_pixel = {0, 0, 1, 1};

static void list_regions(const void *opaque, const Task *task, Areas *regions) {
    const CropSettings *settings = opaque;
    if (settings->grid.width && settings->edge != EDGE_DROP && !settings->tissue)
        return;
    Cuts cuts = {0};
    list_cuts(settings, task, &cuts);
    Area region = cuts.count ? cuts.items[0].area : first_pixel;
    for (size_t i = 1; i < cuts.count; i++) {
        Area area = cuts.items[i].area;
        // One region covers a whole grid, or else each run of the tiles that are kept in a row.
        if (settings->grid.width &&
            (!settings->tissue || (area.top == region.top && area.left <= region.right))) {
            region = area_around(region, area);
        } else {
            (void)ARRAY_APPEND(*regions, region, task->exec->report);
            region = area;
        }
    }
    (void)ARRAY_APPEND(*regions, region, task->exec->report);
    free(cuts.items);
}

typedef struct {
    Gatherer gatherer;
    int64_t left;      // The gatherer's rows start at this column.
    int64_t done_row;  // The cuts that end at this row or above have been given out.
    size_t first_open; // So have all cuts before this one.
    bool is_sorted;    // No cut starts above an earlier one, as in a grid.
    size_t count;
    Cut cuts[];
} Cropper;

static void take_strip(Gatherer *gatherer, Task *task) {
    Cropper *cropper = (Cropper *)gatherer;
    const RowWindow *input = &gatherer->input;
    gatherer->keep_from = input->filled;
    for (size_t i = cropper->first_open; i < cropper->count; i++) {
        Area area = cropper->cuts[i].area;
        if (cropper->is_sorted && area.top >= (int64_t)input->filled)
            break;
        if (area.bottom > (int64_t)input->filled) {
            gatherer->keep_from = min_size(gatherer->keep_from, (size_t)area.top);
            continue;
        }
        cropper->first_open += cropper->first_open == i;
        if (area.bottom > cropper->done_row)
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
    bool is_sorted = true;
    for (size_t i = 0; cropper && i < cuts.count; i++) {
        Area area = (cropper->cuts[i] = cuts.items[i]).area;
        bounds = area_around(bounds, area);
        is_sorted &= !i || area.top >= cuts.items[i - 1].area.top;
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
    cropper->is_sorted = is_sorted;
    cropper->gatherer = (Gatherer){
        .input = {.buffer = exec_alloc_image(task->exec, held), .top = top, .filled = top},
        .keep_from = top,
        .max_results = max_size(cuts.count, 1),
        .take = take_strip};
    return &cropper->gatherer;
}

static LevelNeed level_need(const void *opaque, const Slide *slide) {
    const CropSettings *settings = opaque;
    return settings->mpp ? level_need_for_mpp(settings->mpp, slide) : (LevelNeed){.shares = {1, 1}};
}

const Operation crop_operation = {.open_input = open_input,
                                  .close_input = close_input,
                                  .effect = picks_values,
                                  .apply = apply,
                                  .moves_pixels = true,
                                  .leaves_input_unchanged = true,
                                  .gather = gather,
                                  .list_regions = list_regions,
                                  .level_need = level_need};
