#include "rects/image_boxes.h"

#include <math.h>

#include "rects/keypoint_pairs.h"

enum {
    MAX_UNSORTED_BOXES = 256,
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

static int compare_tops(const void *a, const void *b, void *boxes) {
    double first = ((const Box *)boxes)[*(const uint32_t *)a].top,
           second = ((const Box *)boxes)[*(const uint32_t *)b].top;
    return (first > second) - (first < second);
}

bool image_boxes_open(ImageBoxes *image, const Catalogue *catalogue, const char *path, Shape shape,
                      double min_score, Report *report) {
    BoxSelection selection;
    if (!catalogue_select(catalogue, path, &image->own, &selection, report) ||
        !select_boxes(selection, (double)shape.width, (double)shape.height, min_score,
                      &image->boxes, report))
        return false;
    image->list = selection.list;
    image->given_names = &catalogue->options->class_names;
    image->entry = selection.entries[0];
    return check_stated_size(selection, shape, catalogue->options, report) &&
           image_boxes_index(image, shape, report);
}

bool image_boxes_index(ImageBoxes *image, Shape shape, Report *report) {
    image->shape = shape;
    size_t count = image->boxes.count;
    if (count > MAX_UNSORTED_BOXES)
        image->by_top = array_of_zeros(count, sizeof *image->by_top, report);
    for (uint32_t i = 0; i < count; i++) {
        Box *box = &image->boxes.items[i];
        box->entry = i;
        image->tallest = fmax(image->tallest, box->bottom - box->top);
        if (image->by_top)
            image->by_top[i] = i;
    }
    if (image->by_top)
        qsort_r(image->by_top, count, sizeof *image->by_top, compare_tops, image->boxes.items);
    return !failed(report);
}

void image_boxes_close(ImageBoxes *image) {
    box_list_release(&image->own);
    free(image->boxes.items);
    free(image->by_top);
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

double follow_box(Box *box, InputFigure figure, const Placement *placement, Report *report) {
    double from[] = {box->left, box->top}, to[] = {box->right, box->bottom}, share = 1;
    bool is_cut = false;
    for (size_t axis = 0; axis < 2; axis++) {
        double whole = to[axis] - from[axis];
        is_cut |= figure.figure != NO_FIGURE &&
                  (snapped_to_edge(from[axis], axis, placement) < placement->seen_from[axis] ||
                   snapped_to_edge(to[axis], axis, placement) > placement->seen_to[axis]);
        from[axis] = fmax(from[axis], placement->seen_from[axis]);
        to[axis] = fmin(to[axis], placement->seen_to[axis]);
        if (to[axis] - from[axis] < fmin(whole, 1e-9))
            return 0;
        share *= whole > 0 ? (to[axis] - from[axis]) / whole : 1;
    }
    Remainder left;
    if (is_cut && find_remainder(figure, placement, &left, report)) {
        if (left.share > 0)
            set_edges(box, left.edges, left.edges + 2);
        return left.share;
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
    return (InputFigure){.figures = &image->list->figures,
                         .figure = box->figure,
                         .unit = {in_fractions ? (double)image->shape.width : 1,
                                  in_fractions ? (double)image->shape.height : 1}};
}

double area_factor(const ImageBoxes *image, const Box *followed, const Placement *placement,
                   Report *report) {
    if (!placement->is_moved)
        return 1;
    Box box = image->boxes.items[followed->entry];
    return follow_box(&box, figure_of(image, &box), placement, report) *
           fabs(placement->scale[0] * placement->scale[1]);
}

static size_t count_above(const ImageBoxes *image, double top) {
    size_t low = 0, high = image->boxes.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (image->boxes.items[image->by_top[middle]].top < top)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

BoxRange boxes_in_rows(const ImageBoxes *image, double top, double bottom) {
    return image->by_top ? (BoxRange){count_above(image, top - image->tallest - 1),
                                      count_above(image, bottom + 1)}
                         : (BoxRange){0, image->boxes.count};
}

static int compare_indices(const void *a, const void *b) {
    return (((const Box *)a)->entry > ((const Box *)b)->entry) -
           (((const Box *)a)->entry < ((const Box *)b)->entry);
}

bool follow_boxes(const ImageBoxes *image, const Placement *placement, double min_visible,
                  Boxes *followed, Report *report) {
    size_t had = followed->count;
    BoxRange range = boxes_in_rows(image, placement->seen_from[1], placement->seen_to[1]);
    for (size_t i = range.first; i < range.end; i++) {
        Box box = *box_by_top(image, i);
        double share = follow_box(&box, figure_of(image, &box), placement, report);
        // The points of a figure have only the precision of a float.
        double slack = box.figure == NO_FIGURE ? 1e-9 : 1e-5;
        if (failed(report) ||
            (share > 0 && share >= min_visible - slack && !ARRAY_APPEND(*followed, box, report)))
            return false;
    }
    if (image->by_top && followed->count > had)
        qsort(followed->items + had, followed->count - had, sizeof(Box), compare_indices);
    return true;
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

bool check_mirroring(const ImageBoxes *image, Report *report) {
    for (size_t i = 0; i < image->boxes.count && !failed(report); i++) {
        const Box *box = &image->boxes.items[i];
        const Figures *figures = &image->list->figures;
        const FigurePart *part = find_part(figures, box->figure, PART_KEYPOINTS);
        bool is_labelled = false;
        for (size_t k = 0; part && k < part->count; k += 2)
            is_labelled |= points_of(figures, part)[k + 1].x > 0;
        if (is_labelled)
            check_keypoint_pairs(pair_source(image, box), part->count / 2, report);
    }
    return !failed(report);
}
