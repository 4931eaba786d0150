#include "ops/box_source.h"

#include "rects/group.h"

void box_source_check_scores(const BoxSource *source, Report *report) {
    const BoxList *list = &source->catalogue.list;
    if (!isnan(source->min_score) && list->boxes.count && !list->has_scores)
        add_warning(report,
                    "no box in %s has a score, so --min-score keeps them all; if a column holds "
                    "scores, name it with --columns",
                    list->path);
}

// The pages of one file are inputs with the same path.
static bool check_one_image(const BoxList *list, const InputName *inputs, size_t count,
                            Report *report) {
    for (size_t i = 1; i < count; i++)
        if (strcmp(path_for_matching(inputs[i]), path_for_matching(inputs[0])) != 0)
            return fail_as(report, FAILURE_USAGE,
                           "%s holds the outlines of one image, but there are several inputs; give "
                           "a folder instead, with a file for each image that has the image's stem",
                           list->path);
    return true;
}

bool box_source_match(BoxSource *source, const InputName *inputs, size_t count, Report *report) {
    const BoxList *list = &source->catalogue.list;
    if (list->is_of_one_image && !named_entries(list) &&
        !check_one_image(list, inputs, count, report))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!catalogue_add_image(&source->catalogue, path_for_matching(inputs[i]),
                                 inputs[i].path ? inputs[i].relative_path : "-", report))
            return false;
    return catalogue_match(&source->catalogue, report);
}

bool box_source_open_image(const BoxSource *source, InputName name, Shape shape, ScanCorner corner,
                           ImageBoxes *boxes, Report *report) {
    return image_boxes_open(boxes, &source->catalogue, path_for_matching(name), shape, corner,
                            source->min_score, report);
}

bool box_source_rects(const BoxSource *source, const Boxes *boxes, RectList *rects,
                      Report *report) {
    return round_boxes(boxes, rects, report) &&
           group_rects(rects, (uint32_t)source->min_neighbors,
                       isnan(source->eps) ? DEFAULT_EPS : source->eps, report);
}
