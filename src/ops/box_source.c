#include "ops/box_source.h"

#include "rects/formats/read_names.h"
#include "rects/group.h"

static bool check_options(BoxSource *source, Report *report) {
    BoxFormat format = source->options.format;
    if (source->eps < 0)
        return fail_as(report, FAILURE_USAGE, "--eps is negative; give 0 or more, such as 0.2");
    if (source->columns && format != BOXES_DETECT && format != BOXES_CSV && format != BOXES_XYWH &&
        format != BOXES_XYXY)
        return fail_as(report, FAILURE_USAGE,
                       "--rects-format %s has columns of its own; leave out it or --columns",
                       box_format_names[format]);
    return !source->columns ||
           column_choice_parse(&source->options.columns, source->columns, report);
}

bool box_source_open(BoxSource *source, Invocation *invocation, Report *report) {
    const char *path = invocation->operands[--invocation->operand_count];
    const char *files[] = {path, source->names, source->coco_images};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i])
            invocation->side_files[invocation->side_file_count++] = files[i];
    BoxOptions *options = &source->options;
    bool ok = check_options(source, report) &&
              (!source->names || class_names_read(&options->class_names, source->names, report)) &&
              (!source->coco_images ||
               box_options_read_coco_images(options, source->coco_images, report)) &&
              catalogue_open(&source->catalogue, path, invocation->recursive, options, report);
    const BoxList *list = &source->catalogue.list;
    if (ok && !isnan(source->min_score) && list->boxes.count && !list->has_scores)
        add_warning(report,
                    "no box in %s has a score, so --min-score leaves all in; if a column holds "
                    "scores, name it with --columns",
                    list->path);
    return ok;
}

void box_source_close(BoxSource *source) {
    catalogue_close(&source->catalogue);
    box_options_release(&source->options);
}

bool box_source_rects(const BoxSource *source, BoxSelection selection, double width, double height,
                      RectList *rects, Report *report) {
    rects->count = 0;
    return select_rects(selection, width, height, source->min_score, rects, report) &&
           group_rects(rects, (uint32_t)source->min_neighbors,
                       isnan(source->eps) ? DEFAULT_EPS : source->eps, report);
}
