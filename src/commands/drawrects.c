#include <sys/stat.h>

#include "base/log.h"
#include "base/paths.h"
#include "commands/box_options.h"
#include "ops/drawrects.h"

enum {
    OVERLAP_UNCHOSEN = -1,
    PALETTE_UNCHOSEN = -1,
    PALETTE_CLASSIC,
    PALETTE_DISTINCT,
};

#define DEFAULT_OPACITY 0.4
#define DEFAULT_IOU 0.5

static bool parse_thickness(DrawrectsSettings *settings, Report *report) {
    const char *text = settings->thickness_text ? settings->thickness_text : "1";
    char *end;
    settings->style.thickness = clamp_edge(strtoll(text, &end, 10), 0, FILLED);
    if ((*end || !settings->style.thickness) && strcmp(text, "auto") != 0)
        return fail_as(report, FAILURE_USAGE,
                       "--thickness '%s' is not a width; give a whole number from 1 up, or auto",
                       text);
    if (settings->filled)
        settings->style.thickness = FILLED;
    return true;
}

// Returns the first option that was given and works only with --against, or NULL.
static const char *review_option_in(const DrawrectsSettings *settings) {
    return !isnan(settings->min_iou)                   ? "--iou"
           : settings->only_errors                     ? "--only-errors"
           : settings->overlap != OVERLAP_UNCHOSEN     ? "--overlap"
           : settings->class_offset != UNSTATED_OFFSET ? "--class-offset"
           : settings->summary_path                    ? "--summary"
           : settings->no_pictures                     ? "--no-pictures"
                                                       : NULL;
}

static bool check_no_pictures(const DrawrectsSettings *settings, Report *report) {
    const Request *request = settings->request;
    const char *option = request->output        ? "-o"
                         : settings->has_viewer ? "--viewer"
                         : request->rects_out   ? "--rects-out"
                         : request->masks       ? "--masks"
                                                : NULL;
    if (settings->has_no_images && request->takes_all_pages)
        option = "--page all";
    return !settings->no_pictures || !option ||
           fail_as(report, FAILURE_USAGE,
                   "%s is for pictures, but this run draws none; leave it out, or %s", option,
                   settings->has_no_images ? "name the images before the truth"
                                           : "leave out --no-pictures");
}

static bool check_review_options(const DrawrectsSettings *settings, Report *report) {
    const Style *style = &settings->style;
    bool is_review = settings->predictions_path;
    if (!isnan(style->opacity) &&
        !(style->draws_figures && style->opacity >= 0 && style->opacity <= 1))
        return fail_as(report, FAILURE_USAGE,
                       "--opacity takes a number from 0 to 1, and needs --shapes");
    if (!is_review && review_option_in(settings))
        return fail_as(report, FAILURE_USAGE, "%s needs predictions; add --against PREDICTIONS",
                       review_option_in(settings));
    if (settings->min_iou <= 0 || settings->min_iou > 1)
        return fail_as(report, FAILURE_USAGE,
                       "--iou takes a number above 0 and up to 1, such as 0.5");
    if (is_review && (settings->colour_text || settings->palette != PALETTE_UNCHOSEN))
        return fail_as(report, FAILURE_USAGE,
                       "--against has colours of its own; leave out --color and --palette");
    if (settings->colour_text && settings->palette != PALETTE_UNCHOSEN)
        return fail_as(report, FAILURE_USAGE,
                       "--color gives all boxes one colour; leave out either --color or --palette");
    return !settings->source.min_neighbors || !(is_review || style->draws_figures) ||
           fail_as(
               report, FAILURE_USAGE,
               "--group merges only plain boxes, so it does not go with --against or --shapes; leave out either --group or those");
}

static void choose_style(DrawrectsSettings *settings, const Invocation *invocation) {
    Style *style = &settings->style;
    style->colours_by_class = !settings->colour_text;
    style->opacity = isnan(style->opacity) ? DEFAULT_OPACITY : style->opacity;
    style->min_visible = invocation->request->min_visible;
    if (settings->palette == PALETTE_UNCHOSEN && !settings->review && !settings->colour_text &&
        (style->draws_figures || settings->has_viewer || settings->source.options.is_data_set))
        settings->palette = PALETTE_DISTINCT;
    if (settings->review) {
        style->palette = verdict_colours, style->palette_size = COUNT_OF(verdict_colours);
        style->keeps_labels_apart = true;
    } else if (settings->palette == PALETTE_DISTINCT) {
        choose_distinct_colours(settings->distinct_colours);
        style->palette = settings->distinct_colours, style->palette_size = DISTINCT_COLOUR_COUNT;
    }
}

// Without images, the inputs are those that the truth names: its entries, or its files.
static bool take_stated_images(DrawrectsSettings *settings, Invocation *invocation,
                               Report *report) {
    const Catalogue *truth = &settings->source.catalogue;
    if (failed(&truth->unreadable)) {
        report_merge(report, &truth->unreadable, NULL);
        return false;
    }
    for (uint32_t i = 0; i < truth->list.entries.count && !failed(report); i++)
        if (i != unnamed_entry(&truth->list))
            names_add(&settings->stated_images, entry_name(&truth->list, i), report);
    const BoxFolder *folder = &truth->folder;
    for (uint32_t i = 0; i < folder->files.count && !failed(report); i++) {
        char name[PATH_MAX];
        snprintf(name, sizeof name, "%s.%s", names_text(&folder->stems, i).start,
                 path_extension(names_text(&folder->paths, folder->files.items[i].file).start));
        names_add(&settings->stated_images, span_of(name), report);
    }
    invocation->declared->inputs.stated_images = &settings->stated_images;
    return !failed(report) &&
           (names_count(&settings->stated_images) ||
            fail_as(
                report, FAILURE_USAGE,
                "%s has no boxes that name an image; give the images and then the truth, as in 'ncvtool drawrects img.png truth.txt --against found.csv'",
                truth->path));
}

static bool open_review(DrawrectsSettings *settings, Invocation *invocation, Report *report) {
    Declarations *declared = invocation->declared;
    if (declared->results.summary_path || (declared->results.review && settings->summary_path))
        return fail_as(
            report, FAILURE_USAGE,
            "--summary is for a chain with one --against; leave out the other steps that have one");
    declare_side_file(invocation, settings->predictions_path);
    bool measures_boxes = settings->overlap == OVERLAP_OF_BOXES;
    settings->review = review_open(
        &(ReviewOptions){.predictions = {.path = settings->predictions_path,
                                         .class_offset = settings->class_offset,
                                         .reads_shapes = !measures_boxes ||
                                                         settings->source.options.reads_shapes,
                                         .recursive = settings->request->recursive},
                         .overlap = measures_boxes ? OVERLAP_OF_BOXES : OVERLAP_OF_SHAPES,
                         .min_iou = isnan(settings->min_iou) ? DEFAULT_IOU : settings->min_iou,
                         .threads = settings->request->threads,
                         .keeps_scores = declared->results.has_gallery},
        &settings->source, report);
    declared->results.review = settings->review;
    declared->results.summary_path = settings->summary_path;
    declared->results.are_only_counts |= settings->no_pictures;
    declared->inputs.needs_only_headers |= settings->no_pictures;
    return settings->review &&
           (!settings->has_no_images || take_stated_images(settings, invocation, report));
}

// A review reads the truth again if it needs its shapes, which a pipe does not allow.
static bool can_be_read_twice(const char *path) {
    struct stat status;
    return !is_standard_stream(path) && stat(path, &status) == 0 &&
           (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

static bool is_only_operand(const Invocation *invocation) {
    return invocation->operand_count == 1 && !invocation->has_other_inputs &&
           !invocation->follows_another;
}

static bool open_boxes(DrawrectsSettings *settings, const char *path, Invocation *invocation,
                       Report *report) {
    BoxSource *source = &settings->source;
    bool names_inputs = is_data_set_file(path) && is_only_operand(invocation);
    invocation->operand_count--;
    if (!check_split(settings->split, names_inputs, report))
        return false;
    source->is_truth = settings->predictions_path;
    source->options.reads_shapes =
        settings->style.draws_figures ||
        (source->is_truth && settings->overlap != OVERLAP_OF_BOXES && !can_be_read_twice(path));
    if (!box_source_open(source, path, invocation, report) ||
        (names_inputs && !box_source_take_inputs(source, settings->split, invocation, report)) ||
        (settings->predictions_path && !open_review(settings, invocation, report)))
        return false;
    choose_style(settings, invocation);
    return true;
}

static bool prepare(void *untyped_settings, Invocation *invocation, Report *report) {
    DrawrectsSettings *settings = untyped_settings;
    settings->request = invocation->request;
    settings->has_no_images =
        is_only_operand(invocation) && !is_data_set_file(invocation->operands[0]);
    settings->no_pictures |= settings->has_no_images;
    if (!invocation->operand_count || (settings->has_no_images && !settings->predictions_path))
        return fail_as(report, FAILURE_USAGE,
                       "drawrects needs images and then their boxes, as in 'ncvtool drawrects "
                       "img.png rects.txt'");
    const char *last = invocation->operands[invocation->operand_count - 1];
    const char *dot = strrchr(last, '.');
    if (dot && codec_for_extension(dot + 1))
        return fail_as(
            report, FAILURE_USAGE,
            "%s is an image; the last operand must be the file or folder of boxes, and only -o names an output",
            last);
    if (!isnan(settings->source.eps) && settings->source.min_neighbors < 0)
        return fail_as(report, FAILURE_USAGE, "--eps is for grouping; add --group N");
    if (settings->source.min_neighbors < 0)
        settings->source.min_neighbors = 0;
    settings->style.colour = value_of_colour(0, 255, 0);
    if (settings->colour_text &&
        !value_parse(&settings->style.colour, settings->colour_text, "--color", report))
        return false;
    if (!parse_thickness(settings, report) || !check_review_options(settings, report) ||
        !check_no_pictures(settings, report))
        return false;
    invocation->declared->results.prefers_full_chroma = true;
    invocation->declared->results.has_gallery |= settings->has_viewer;
    declare_side_file(invocation, settings->font_path);
    settings->unseen = array_of_zeros(1, sizeof *settings->unseen, report);
    if (!settings->no_labels && !settings->no_pictures)
        settings->style.font = font_open(settings->font_path, report);
    return !failed(report) && open_boxes(settings, last, invocation, report);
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
    box_folder_list(&folder, path, settings->request->recursive, &(Report){0});
    bool has_boxes = false;
    for (size_t i = 0; i < count && !has_boxes; i++)
        has_boxes = names_find(&folder.stems,
                               without_extension(span_of(inputs[i].relative_path))) != NO_NAME;
    box_folder_release(&folder);
    return has_boxes;
}

static bool survey(void *untyped_settings, const InputName *inputs, size_t count, Report *report) {
    DrawrectsSettings *settings = untyped_settings;
    const Request *request = settings->request;
    for (size_t i = 0; i < request->operand_count; i++)
        if (holds_boxes_only(request->operands[i], settings, inputs, count))
            return fail_as(
                report, FAILURE_USAGE,
                "%s holds boxes, not images, but only the last operand is read as boxes; "
                "run drawrects once for each folder of boxes",
                request->operands[i]);
    return box_source_survey(&settings->source, inputs, count, report) &&
           (!settings->review ||
            review_survey(settings->review, inputs, count,
                          settings->has_no_images ? NULL : &request->read, report)) &&
           (settings->palette != PALETTE_DISTINCT ||
            catalogue_list_classes(&settings->source.catalogue, &settings->style.palette_order,
                                   report));
}

static void conclude(void *untyped_settings, Report *report) {
    DrawrectsSettings *settings = untyped_settings;
    size_t empty = settings->style.draws_figures ? 0 : settings->unseen->empty,
           outside = settings->unseen->outside;
    char boxes[128];
    snprintf(boxes, sizeof boxes, "%zu %s empty, %zu outside %s image", empty,
             empty == 1 ? "box was" : "boxes were", outside, outside == 1 ? "its" : "their");
    if (settings->unseen->has_hairlines)
        log_message(LOG_NOTICE, "outlines of one pixel vanish when so large an image is scaled to "
                                "a screen; add --thickness auto to make them thicker");
    if (settings->no_pictures)
        box_source_conclude(&settings->source, report);
    else if (!box_source_tell_of_unmatched(&settings->source, boxes, report) && (empty || outside))
        log_message(LOG_NOTICE, "%s", boxes);
    if (settings->review) {
        box_source_tell_of_strays(&settings->review->predictions.source, &settings->source, report);
        if (summary_finish(&settings->review->summary, report))
            summary_log(&settings->review->summary);
    }
}

static void release(void *untyped_settings) {
    DrawrectsSettings *settings = untyped_settings;
    review_close(settings->review);
    box_source_close(&settings->source);
    names_release(&settings->style.palette_order);
    names_release(&settings->stated_images);
    font_close(settings->style.font);
    free(settings->unseen);
}

typedef DrawrectsSettings Settings;

static const Option options[] = {
    OPTION("color", TEXT, colour_text, .value_name = "V",
           .help = "draw all boxes in this colour (default: one for each class, else "
                   "'#00ff00')"),
    OPTION("thickness", TEXT, thickness_text, .value_name = "N|auto",
           .help = "the width of outlines, which grow inward; auto suits each image (1)"),
    OPTION("filled", FLAG, filled, .help = "fill the boxes"),
    OPTION("no-labels", FLAG, no_labels, .help = "leave out class names and scores"),
    OPTION("font", PATH, font_path, .is_rare = true, .value_name = "FILE",
           .help = "a TrueType or OpenType font for labels (DejaVu Sans)"),
    OPTION("font-size", INTEGER, style.font_size, .is_rare = true, .value_name = "N", .min = 1,
           .max = 4096, .help = "the size of labels in pixels (default: by image size)"),
    OPTION("group", INTEGER, source.min_neighbors, .is_rare = true, .value_name = "N",
           .max = INT32_MAX, .help = "draw one box for each cluster of more than N similar ones"),
    EPS_OPTION,
    {.name = "palette",
     .is_rare = true,
     .kind = OPTION_CHOICE,
     .offset = offsetof(DrawrectsSettings, palette),
     .choices = (const char *const[]){"classic", "distinct", NULL},
     .help = "class colours (distinct with --shapes, --viewer or a data.yaml, else classic)"},
    OPTION("shapes", FLAG, style.draws_figures, .help = "also draw polygons, masks and keypoints"),
    OPTION("opacity", NUMBER, style.opacity, .is_rare = true, .value_name = "A",
           .help = "the opacity of polygons and masks, from 0 to 1 (0.4)"),
    OPTION("against", PATH, predictions_path, .value_name = "PREDICTIONS",
           .help = "take RECTS as the ground truth, and draw found, false and missed boxes"),
    OPTION("iou", NUMBER, min_iou, .value_name = "T",
           .help = "the least IoU at which a prediction matches an object (0.5)"),
    OVERLAP_OPTION,
    OPTION("class-offset", INTEGER, class_offset, .is_rare = true, .value_name = "N",
           .min = -MAX_CLASS_ID, .max = MAX_CLASS_ID,
           .help = "add N to the predictions' class numbers (default: detected)"),
    OPTION("summary", PATH, summary_path, .value_name = "FILE.json",
           .help = "write AP, the counts and the confusion between classes"),
    OPTION("no-pictures", FLAG, no_pictures, .is_rare = true,
           .help = "only evaluate the predictions, and draw nothing"),
    OPTION("only-errors", FLAG, only_errors, .help = "skip images with no false or missed box"),
    OPTION("viewer", FLAG, has_viewer, .help = "write a gallery, index.html, in the output folder"),
    SPLIT_OPTION,
    BOX_SOURCE_OPTIONS,
    {0},
};

static const Command drawrects_command = {
    .name = "drawrects",
    .summary = "draw boxes, shapes and labels, and evaluate a detector",
    .usage =
        "[OPTION]... INPUT... RECTS\n[OPTION]... DATA.yaml\n[OPTION]... TRUTH --against PREDICTIONS",
    .examples =
        "ncvtool drawrects img.png rects.txt\n"
        "ncvtool drawrects images/ coco.json -o review/ --format jpg\n"
        "ncvtool drawrects images/ labels/ --names classes.txt --thickness auto -o review/\n"
        "ncvtool drawrects images/ coco.json --against results.json --viewer -o review/\n"
        "ncvtool drawrects coco.json --against results.json --summary summary.json",
    .options = options,
    .defaults = &(const DrawrectsSettings){.source = {BOX_SOURCE_DEFAULTS, .min_neighbors = -1},
                                           .palette = PALETTE_UNCHOSEN,
                                           .split = EVERY_SPLIT,
                                           .overlap = OVERLAP_UNCHOSEN,
                                           .class_offset = UNSTATED_OFFSET,
                                           .min_iou = NAN,
                                           .style.opacity = NAN},
    .settings_size = sizeof(DrawrectsSettings),
    .prepare = prepare,
    .operation = &drawrects_operation,
    .survey = survey,
    .conclude = conclude,
    .release = release,
};
REGISTER_COMMAND(drawrects_command);
