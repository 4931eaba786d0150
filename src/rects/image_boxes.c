#include "rects/image_boxes.h"

#include <math.h>

#include "rects/keypoint_pairs.h"

// In pixels, this is how far the rounding in a file may part a box from the bounds of its shape.
#define MAX_ROUNDING_OF_BOUNDS 0.02

#define DEFAULT_MIN_VISIBLE 0.1

enum {
    MAX_UNINDEXED_BOXES = 256,
    STEPS_PER_PIXEL = 10000,
};

// A wrong size fails the image if its boxes are written to a file, where nobody would notice that
// they are misplaced. In a picture they can be seen, so a warning is enough.
static bool check_stated_size(BoxSelection selection, Shape shape, const BoxOptions *options,
                              Report *report) {
    for (size_t i = 0; i < COUNT_OF(selection.entries); i++) {
        if (selection.entries[i] == NO_NAME)
            continue;
        const Entry *entry = &selection.list->entries.items[selection.entries[i]];
        double width = (double)shape.width, height = (double)shape.height;
        if (!(entry->width > 0 && entry->height > 0) || !isfinite(entry->width + entry->height) ||
            (entry->width == width && entry->height == height))
            continue;
        bool is_turned = entry->width == height && entry->height == width;
        if (options->are_written)
            return fail(
                report,
                "the image is %zux%zu but %s says %.0fx%.0f, so its boxes would be misplaced; %s%s",
                shape.width, shape.height, selection.list->path, entry->width, entry->height,
                is_turned ? "the sides are merely swapped, as an EXIF rotation swaps them, so "
                          : "give the image that was annotated, or correct the stated size",
                is_turned ? options->advice_for_swapped_sides : "");
        add_warning(report, "the image is %zux%zu but %s says %.0fx%.0f; %s", shape.width,
                    shape.height, selection.list->path, entry->width, entry->height,
                    is_turned ? "if the boxes ignore its EXIF rotation, use --no-auto-orient"
                              : "boxes may be misplaced if it was resized");
    }
    return true;
}

static Bounds box_bounds(const void *boxes, size_t index) {
    const Box *box = (const Box *)boxes + index;
    return (Bounds){{box->left, box->top}, {box->right, box->bottom}};
}

// A list that several images share stays as it is.
static bool shift_to_scan(ImageBoxes *image, Report *report) {
    ScanCorner corner = image->scan_corner;
    image->is_shifted = image->list->counts_from_scan_corner && (corner.x || corner.y);
    if (!image->is_shifted)
        return true;
    if (image->list != &image->own)
        append_figures(&image->own.figures, &image->list->figures, report);
    shift_figures(&image->own.figures, corner.x, corner.y);
    for (size_t i = 0; i < image->boxes.count; i++) {
        Box *box = &image->boxes.items[i];
        box->left += corner.x, box->right += corner.x;
        box->top += corner.y, box->bottom += corner.y;
    }
    return !failed(report);
}

bool image_boxes_open(ImageBoxes *image, const Catalogue *catalogue, const char *path, Shape shape,
                      ScanCorner corner, double min_score, Report *report) {
    BoxSelection selection;
    if (!catalogue_select(catalogue, path, &image->own, &selection, report) ||
        !select_boxes(selection, (double)shape.width, (double)shape.height, min_score,
                      &image->boxes, report))
        return false;
    image->list = selection.list;
    image->given_names = &catalogue->options->class_names;
    image->entry = selection.entries[0];
    image->scan_corner = corner;
    return check_stated_size(selection, shape, catalogue->options, report) &&
           shift_to_scan(image, report) && image_boxes_index(image, shape, report);
}

bool image_boxes_index(ImageBoxes *image, Shape shape, Report *report) {
    image->shape = shape;
    size_t count = image->boxes.count;
    for (uint32_t i = 0; i < count && !failed(report); i++) {
        Box *box = &image->boxes.items[i];
        box->entry = i;
        if (box->figure != NO_FIGURE)
            long_figures_add(&image->long_figures, image_figures(image), box->figure,
                             fmax(box->right - box->left, box->bottom - box->top), report);
    }
    long_figures_sort(&image->long_figures);
    if (count > MAX_UNINDEXED_BOXES)
        bounds_tree_of_scatter(&image->tree, image->boxes.items, count, box_bounds, report);
    return !failed(report);
}

void image_boxes_close(ImageBoxes *image) {
    box_list_release(&image->own);
    free(image->boxes.items);
    bounds_tree_release(&image->tree);
    long_figures_release(&image->long_figures);
    *image = (ImageBoxes){0};
}

// Rounds to four decimals, so that the number reads back exactly as it was written.
static double snapped(double value) {
    return round(value * STEPS_PER_PIXEL) / STEPS_PER_PIXEL + 0.0;
}

static void set_edges(Box *box, const double one[2], const double other[2]) {
    double start[2], size[2];
    for (size_t axis = 0; axis < 2; axis++) {
        start[axis] = fmin(snapped(one[axis]), snapped(other[axis]));
        size[axis] = snapped(fabs(snapped(other[axis]) - snapped(one[axis])));
    }
    box->left = start[0], box->right = start[0] + size[0];
    box->top = start[1], box->bottom = start[1] + size[1];
}

bool is_bounds_of(const Box *box, InputFigure figure) {
    const double own[] = {box->left, box->top, box->right, box->bottom};
    double edges[4];
    bool is_tight = figure_bounds(figure.figures, figure.figure, edges);
    for (size_t i = 0; i < 4 && is_tight; i++)
        is_tight = fabs(edges[i] * figure.unit[i % 2] - own[i]) < MAX_ROUNDING_OF_BOUNDS;
    return is_tight;
}

// Returns whether a box passes an edge of the part that is shown, by more than a file's rounding.
// `is_cut` is set if that edge lies inside the input.
static bool passes_edge(const Box *box, Shape input, const Placement *placement, bool *is_cut) {
    const double from[] = {box->left, box->top}, to[] = {box->right, box->bottom},
                 sides[] = {(double)input.width, (double)input.height};
    bool passes = *is_cut = false;
    for (size_t axis = 0; axis < 2; axis++) {
        double first = placement->seen_from[axis], last = placement->seen_to[axis];
        bool passes_first = snapped_to_edge(from[axis], axis, placement) < first;
        bool passes_last = snapped_to_edge(to[axis], axis, placement) > last;
        passes |= passes_first || passes_last;
        *is_cut |= (passes_first && first > EDGE_NOISE) ||
                   (passes_last && last < sides[axis] - EDGE_NOISE);
    }
    return passes;
}

double clip_box(Box *box, InputFigure figure, Shape input, const Placement *placement,
                Report *report) {
    double from[] = {box->left, box->top}, to[] = {box->right, box->bottom}, share = 1;
    for (size_t axis = 0; axis < 2; axis++) {
        double whole = to[axis] - from[axis];
        from[axis] = fmax(from[axis], placement->seen_from[axis]);
        to[axis] = fmin(to[axis], placement->seen_to[axis]);
        if (to[axis] - from[axis] < fmin(whole, 1e-9))
            return 0;
        share *= whole > 0 ? (to[axis] - from[axis]) / whole : 1;
    }
    Remainder left;
    bool is_cut;
    if (figure.figure != NO_FIGURE && passes_edge(box, input, placement, &is_cut) &&
        find_remainder(figure, placement, &left, report)) {
        share = left.share;
        if (share > 0 && (is_cut || is_bounds_of(box, figure))) {
            set_edges(box, left.edges, left.edges + 2);
            return share;
        }
    }
    set_edges(
        box,
        (double[]){placed_coordinate(placement, 0, from), placed_coordinate(placement, 1, from)},
        (double[]){placed_coordinate(placement, 0, to), placed_coordinate(placement, 1, to)});
    return share;
}

static InputFigure figure_of(const ImageBoxes *image, const Box *box) {
    if (box->figure == NO_FIGURE)
        return (InputFigure){.figure = NO_FIGURE};
    bool in_fractions = image->list->in_fractions;
    return (InputFigure){.figures = image_figures(image),
                         .figure = box->figure,
                         .index = long_figures_find(&image->long_figures, box->figure),
                         .unit = {in_fractions ? (double)image->shape.width : 1,
                                  in_fractions ? (double)image->shape.height : 1}};
}

bool lies_outside_input(const ImageBoxes *image, size_t index) {
    Placement whole = placement_of_input(image->shape);
    Box box = image->boxes.items[index];
    return clip_box(&box, (InputFigure){0}, image->shape, &whole, NULL) == 0;
}

// Clipping a box that overhangs the input would change how it overlaps others, and so a detector's
// scores. It is clipped only by a step that cuts, or if the overhang is a file's rounding.
static double follow_box(const ImageBoxes *image, Box *box, const Placement *placement,
                         Report *report) {
    if (!shows_whole_input(placement, image->shape) ||
        !passes_edge(box, image->shape, placement, &(bool){false}))
        return clip_box(box, figure_of(image, box), image->shape, placement, report);
    Placement wide = without_edges(placement, FARTHEST_POINT);
    return clip_box(box, (InputFigure){0}, image->shape, &wide, report) > 0;
}

double area_factor(const ImageBoxes *image, const Box *followed, const Placement *placement,
                   Report *report) {
    if (!placement->is_moved)
        return 1;
    Box box = image->boxes.items[followed->entry];
    return follow_box(image, &box, placement, report) *
           fabs(placement->scale[0] * placement->scale[1]);
}

// A tile from the middle of a tumour shows little of the tumour, but nothing else.
static bool outgrows_result(const ImageBoxes *image, const Box *box, const Placement *placement) {
    InputFigure figure = figure_of(image, box);
    if (figure.figure == NO_FIGURE ||
        first_part(figure.figures, figure.figure)->kind == PART_KEYPOINTS)
        return false;
    double width = placement->seen_to[0] - placement->seen_from[0],
           height = placement->seen_to[1] - placement->seen_from[1];
    return box->right - box->left > 2 * width || box->bottom - box->top > 2 * height ||
           figure_area(figure.figures, figure.figure) * figure.unit[0] * figure.unit[1] >
               width * height;
}

bool follow_boxes(const ImageBoxes *image, const Placement *placement, double min_visible,
                  Boxes *followed, Report *report) {
    double least_share = isnan(min_visible) ? DEFAULT_MIN_VISIBLE : min_visible;
    ItemNumbers near = {0};
    bool searches = image->tree.nodes && !shows_whole_input(placement, image->shape);
    if (searches && bounds_tree_find(&image->tree, seen_bounds(placement, 1), &near, report))
        sort_item_numbers(&near);
    for (size_t i = 0; i < (searches ? near.count : image->boxes.count) && !failed(report); i++) {
        const Box *whole = &image->boxes.items[searches ? near.items[i] : i];
        Box box = *whole;
        double share = follow_box(image, &box, placement, report);
        // The points of a figure have only the precision of a float.
        double slack = box.figure == NO_FIGURE ? 1e-9 : 1e-5;
        if (share > 0 && (share >= least_share - slack ||
                          (isnan(min_visible) && outgrows_result(image, whole, placement))))
            (void)ARRAY_APPEND(*followed, box, report);
    }
    free(near.items);
    return !failed(report);
}

static PairSource pair_source(const ImageBoxes *image, const Box *box) {
    return (PairSource){
        .given = image->given_names, .list = image->list, .class_number = box->class_number};
}

uint32_t follow_figure_of(const ImageBoxes *image, const Box *box, const Placement *placement,
                          Figures *figures, Report *report) {
    uint32_t figure = follow_figure(figure_of(image, box), placement, figures, report);
    if (is_mirrored(placement))
        swap_keypoints(pair_source(image, box), figures, figure, report);
    return figure;
}

// Readers clip polygons and masks to the image, so these must not reach into a result's padding.
uint32_t carry_figure_of(const ImageBoxes *image, const Box *box, const Placement *placement,
                         Shape result, Figures *figures, Report *report) {
    if (box->figure == NO_FIGURE || !shows_whole_input(placement, image->shape))
        return follow_figure_of(image, box, placement, figures, report);
    double covered = fabs(placement->scale[0] * placement->scale[1]) * (double)image->shape.width *
                     (double)image->shape.height;
    bool is_padded = covered + 0.5 < (double)result.width * (double)result.height;
    uint32_t figure =
        move_figure(figure_of(image, box), placement,
                    is_padded && !lies_outside_input(image, box->entry), figures, report);
    if (is_mirrored(placement))
        swap_keypoints(pair_source(image, box), figures, figure, report);
    return figure;
}

bool check_mirroring(const ImageBoxes *image, Report *report) {
    for (size_t i = 0; i < image->boxes.count && !failed(report); i++) {
        const Box *box = &image->boxes.items[i];
        const Figures *figures = image_figures(image);
        const FigurePart *part = find_part(figures, box->figure, PART_KEYPOINTS);
        if (part && count_labelled_keypoints(figures, part))
            check_keypoint_pairs(pair_source(image, box), part->count / 2, report);
    }
    return !failed(report);
}
