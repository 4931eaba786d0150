#include <unistd.h>

#include "base/log.h"
#include "commands/box_options.h"
#include "rects/formats/write.h"
#include "rects/suppress.h"

typedef struct {
    BoxSource source;
    Size size;
    bool keeps_shapes;
    double max_iou; // It is NAN if boxes are grouped, not suppressed.
    int format, split;
    const char *output;
    char *images;
} GrouprectsSettings;

typedef struct {
    const GrouprectsSettings *settings;
    FILE *out;
    BoxSet *set; // Unless this is NULL, it takes the boxes instead of `out`.
    size_t dropped;
    bool has_failures;
    CsvColumns columns; // The table that goes to `out` has these.
    Boxes boxes;
    RectList rects;
} Printer;

static const char *const format_names[] = {"csv", "coco", "yolo", NULL};
static const BoxFormat formats[] = {BOXES_CSV, BOXES_COCO, BOXES_YOLO};

static bool check_options(GrouprectsSettings *settings, Report *report) {
    BoxSource *source = &settings->source;
    bool suppresses = !isnan(settings->max_iou);
    if (settings->max_iou < 0 || settings->max_iou > 1)
        return fail_as(report, FAILURE_USAGE, "--nms takes an overlap from 0 to 1, such as 0.5");
    if (suppresses && (source->min_neighbors >= 0 || !isnan(source->eps)))
        return fail_as(
            report, FAILURE_USAGE,
            "--nms keeps boxes, and --min-neighbors and --eps merge them; choose one way");
    if (settings->keeps_shapes && !suppresses)
        return fail_as(report, FAILURE_USAGE,
                       "merged boxes have no shapes; add --nms, or leave out --shapes");
    if (settings->images && settings->size.width)
        return fail_as(report, FAILURE_USAGE, "--images and --size both give sizes; leave out one");
    source->min_neighbors = source->min_neighbors < 0 ? 1 : source->min_neighbors;
    return true;
}

static bool prepare(void *untyped_settings, Invocation *invocation, Report *report) {
    GrouprectsSettings *settings = untyped_settings;
    if (invocation->operand_count != 1)
        return fail_as(report, FAILURE_USAGE,
                       "grouprects takes one file or folder of boxes, as in 'ncvtool grouprects "
                       "rects.txt'");
    const char *path = invocation->operands[--invocation->operand_count];
    bool names_images = is_data_set_file(path) && !settings->images;
    if (!check_split(settings->split, names_images, report))
        return false;
    BoxSource *source = &settings->source;
    bool groups_by_default =
        isnan(settings->max_iou) && source->min_neighbors < 0 && isnan(source->eps);
    if (!check_options(settings, report))
        return false;
    Declarations *declared = invocation->declared;
    declared->only_prints = isnan(settings->max_iou) && settings->format < 0 && !settings->output &&
                            !settings->images && !names_images;
    declared->inputs.needs_only_headers = true;
    declared->boxes.output = settings->output ? settings->output : "-";
    declared->boxes.output_format =
        settings->format >= 0 ? formats[settings->format] : BOXES_DETECT;
    declared->boxes.are_grouped_by_default = groups_by_default;
    if (settings->images)
        invocation->operands[invocation->operand_count++] = settings->images;
    source->options.reads_shapes = settings->keeps_shapes;
    // An empty table on standard output is the right answer to a detector that found nothing.
    bool may_be_empty = !settings->output && !settings->images && !names_images &&
                        (settings->format < 0 || formats[settings->format] == BOXES_CSV);
    return box_source_open(source, path, invocation, report) &&
           (!names_images || box_source_take_inputs(source, settings->split, invocation, report)) &&
           (may_be_empty ||
            box_source_prepare_writing(
                source,
                "if the boxes ignore the rotation, leave out --images to keep the stated sizes",
                report));
}

// Replaces the boxes with their groups. The `entry` of each then holds its number of members.
static bool group_in_place(Printer *printer, Boxes *boxes, Report *report) {
    if (!box_source_rects(&printer->settings->source, boxes, &printer->rects, report))
        return false;
    printer->dropped += boxes->count;
    boxes->count = printer->rects.count;
    for (size_t i = 0; i < boxes->count; i++) {
        const Rect *rect = &printer->rects.items[i];
        printer->dropped -= rect->members;
        boxes->items[i] = (Box){.left = (double)rect->area.left,
                                .top = (double)rect->area.top,
                                .right = (double)rect->area.right,
                                .bottom = (double)rect->area.bottom,
                                .score = rect->score,
                                .entry = rect->members,
                                .class_number = rect->class_number,
                                .track = rect->track};
    }
    return true;
}

// This groups or suppresses the image's boxes in place before it adds them.
static bool add_to_set(Printer *printer, ImageBoxes *image, Span name, uint32_t id,
                       Report *report) {
    BoxSet *set = printer->set;
    Boxes *boxes = &image->boxes;
    set->has_members = isnan(printer->settings->max_iou);
    if (set->has_members ? !group_in_place(printer, boxes, report)
                         : !suppress_boxes(boxes, printer->settings->max_iou, report))
        return false;
    Placement as_it_is = {.scale = {1, 1},
                          .seen_from = {-FARTHEST_POINT, -FARTHEST_POINT},
                          .seen_to = {FARTHEST_POINT, FARTHEST_POINT}};
    SetImage added = {.rank = {set->images.count},
                      .width = image->shape.width,
                      .height = image->shape.height,
                      .id = id};
    return box_set_add_image(set, added, name, boxes, image, &as_it_is, report);
}

static size_t side_of(double stated) {
    return stated >= 1 && stated <= FARTHEST_POINT ? (size_t)lround(stated) : 0;
}

static bool print_entry(Printer *printer, const BoxList *list, uint32_t number, Span file,
                        Report *report) {
    const Entry *entry = &list->entries.items[number];
    Size given = printer->settings->size;
    double width = given.width ? (double)given.width : entry->width;
    double height = given.height ? (double)given.height : entry->height;
    BoxSelection selection = {list, {number, NO_NAME}};
    const BoxSource *source = &printer->settings->source;
    printer->boxes.count = 0;
    if (!select_boxes(selection, width, height, source->min_score, &printer->boxes, report))
        return false;
    if (printer->set) {
        ImageBoxes image = {.list = list,
                            .entry = number,
                            .shape = {side_of(width), side_of(height)},
                            .boxes = printer->boxes};
        bool keeps_id = list == &source->catalogue.list && list->is_coco && named_entries(list);
        return add_to_set(printer, &image, file,
                          keeps_id ? names_add(&printer->set->names,
                                               names_text(&list->entry_keys, number), report)
                                   : NO_NAME,
                          report);
    }
    if (!group_in_place(printer, &printer->boxes, report))
        return false;
    for (size_t i = 0; i < printer->boxes.count; i++) {
        const Box *box = &printer->boxes.items[i];
        write_csv_row(printer->columns, box, file, class_name(list, box->class_number),
                      printer->out);
    }
    return true;
}

static bool lacks_size(const BoxList *list, Size given) {
    for (size_t i = 0; i < list->entries.count && list->in_fractions && !given.width; i++) {
        const Entry *entry = &list->entries.items[i];
        if (entry->count && !(entry->width > 0 && entry->height > 0 && isfinite(entry->width) &&
                              isfinite(entry->height)))
            return true;
    }
    return false;
}

// Other data sets have such rows too, with a score or a flag where MOT has the width.
static bool only_looks_like_mot(const BoxList *list, const BoxOptions *options) {
    for (size_t i = 0; i < list->boxes.count; i++)
        if (list->boxes.items[i].right - list->boxes.items[i].left > 1)
            return false;
    return list->is_mot && options->format == BOXES_DETECT;
}

// Logs the failure of one image or file at once and clears it, so that the others can go on.
static void pass_on(Printer *printer, Report *own, Report *report) {
    printer->has_failures |= failed(own);
    if (failed(own))
        log_message(LOG_ERROR, "%s", own->cause);
    own->failure = FAILURE_NONE;
    if (own->warning_count)
        report_merge(report, own, NULL);
    own->warning_count = 0;
}

// In a folder, `stems` names the image of each list.
static bool print_lists(Printer *printer, const BoxList *lists, size_t count, const Names *stems,
                        Report *report) {
    printer->columns.file = stems;
    for (const BoxList *list = lists; list < lists + count; list++) {
        if (lacks_size(list, printer->settings->size))
            return fail_as(
                report, FAILURE_USAGE,
                "%s holds fractions of an image; give its size with --size WxH, or the images with --images DIR",
                list->path);
        if (only_looks_like_mot(list, &printer->settings->source.options))
            return fail_at(report, list->path, 0,
                           "its rows look like MOT's, but no box would be wider than a pixel; "
                           "say what they hold, as in --columns x,y,w,h,score,class,_,_");
        printer->columns.file |= named_entries(list) > 0;
        printer->columns.class_name |= list->classes.count > 0;
        printer->columns.score |= list->has_scores;
    }
    if (!printer->set)
        write_csv_header(printer->columns, printer->out);
    Report own = {0};
    for (uint32_t i = 0; i < count && printer->set; i++)
        box_set_add_classes(printer->set, &lists[i], report);
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t entry = 0;
             entry < lists[i].entries.count && (printer->set || !ferror(printer->out)); entry++) {
            bool goes_by_stem = stems && named_entries(&lists[i]) <= 1;
            print_entry(printer, &lists[i], entry,
                        goes_by_stem ? names_text(stems, i) : entry_name(&lists[i], entry), &own);
            pass_on(printer, &own, report);
        }
    return true;
}

static bool print_folder(Printer *printer, const Catalogue *catalogue, Report *report) {
    const BoxFolder *folder = &catalogue->folder;
    BoxList *lists = array_of_zeros(folder->files.count, sizeof *lists, report);
    if (!lists)
        return false;
    Report own = {0};
    for (uint32_t i = 0; i < folder->files.count; i++) {
        const char *path = box_folder_file(folder, i, &own);
        // An image without objects belongs to a set too.
        if (path && box_list_read(&lists[i], path, catalogue->options, &own) &&
            !lists[i].entries.count)
            box_list_entry(&lists[i], span_of(""), &own);
        pass_on(printer, &own, report);
    }
    bool ok = print_lists(printer, lists, folder->files.count, &folder->stems, report);
    for (size_t i = 0; i < folder->files.count; i++)
        box_list_release(&lists[i]);
    free(lists);
    return ok;
}

static void print_entries(Printer *printer, Report *report) {
    const Catalogue *catalogue = &printer->settings->source.catalogue;
    if (failed(&catalogue->unreadable))
        report_merge(report, &catalogue->unreadable, NULL);
    else if (catalogue->is_folder)
        print_folder(printer, catalogue, report);
    else
        print_lists(printer, &catalogue->list, 1, NULL, report);
}

static bool finish(Printer *printer, Report *report) {
    if (printer->dropped && !failed(report))
        log_message(
            LOG_NOTICE,
            "%zu lone %s dropped, with too few alike or inside a stronger cluster; --nms IOU keeps the best of overlapping boxes and all lone ones",
            printer->dropped, printer->dropped == 1 ? "box was" : "boxes were");
    free(printer->boxes.items);
    free(printer->rects.items);
    return !failed(report);
}

static bool print(void *settings, FILE *out, Report *report) {
    Printer printer = {.settings = settings,
                       .out = out,
                       .columns = {.members = true, .is_for_terminal = isatty(fileno(out))}};
    print_entries(&printer, report);
    return finish(&printer, report);
}

static void collect_by_image(Printer *printer, BoxSource *source, const SizedInput *inputs,
                             size_t count, Report *report) {
    InputName *names = array_of_zeros(count, sizeof *names, report);
    for (size_t i = 0; names && i < count; i++)
        names[i] = inputs[i].name;
    if (failed(&source->catalogue.unreadable))
        report_merge(report, &source->catalogue.unreadable, NULL);
    if (!failed(report) && box_source_survey(source, names, count, report))
        box_set_add_classes(printer->set, &source->catalogue.list, report);
    for (const SizedInput *input = inputs; input < inputs + count && !failed(report); input++) {
        Report own = {0}, named = {0};
        ImageBoxes image = {0};
        printer->has_failures |= !input->shape.width;
        if (input->shape.width &&
            box_source_open_image(source, input->name, input->shape, &image, &own))
            add_to_set(printer, &image, span_of(input->name.relative_path), NO_NAME, &own);
        image_boxes_close(&image);
        report_merge(&named, &own, input->name.path);
        pass_on(printer, &named, report);
    }
    if (!failed(report))
        box_source_conclude(source, report);
    free(names);
}

static bool collect_boxes(void *untyped_settings, const SizedInput *inputs, size_t count,
                          BoxSet *set, Report *report) {
    GrouprectsSettings *settings = untyped_settings;
    Printer printer = {.settings = settings, .set = set};
    if (settings->images || settings->source.options.is_data_set)
        collect_by_image(&printer, &settings->source, inputs, count, report);
    else
        print_entries(&printer, report);
    // The output may be the only other copy of the boxes that are missing from it.
    if (printer.has_failures && settings->output)
        fail_at(report, settings->output, 0,
                "not written, since it would lack the boxes above; correct or remove those");
    return finish(&printer, report) &&
           box_set_finish(set, &settings->source.options.class_names, report);
}

static void release(void *settings) {
    box_source_close(&((GrouprectsSettings *)settings)->source);
}

typedef GrouprectsSettings Settings;

static const Option options[] = {
    OPTION("min-neighbors", INTEGER, source.min_neighbors, .value_name = "N", .max = INT32_MAX,
           .help = "keep clusters of more than N boxes; 0 changes nothing (1)"),
    EPS_OPTION,
    OPTION("nms", NUMBER, max_iou, .value_name = "IOU",
           .help = "merge nothing, but drop boxes that a better one overlaps by more than IOU"),
    OPTION("shapes", FLAG, keeps_shapes, .help = "with --nms, keep polygons, masks and keypoints"),
    OPTION("to", CHOICE, format, .choices = format_names,
           .help = "the format to write (by the name of -o, else csv)"),
    OPTION("output", PATH, output, .value_name = "PATH", .letter = 'o',
           .help = "a file, or a folder for YOLO (standard output)"),
    OPTION("images", PATH, images, .value_name = "DIR",
           .help = "the images, which give each one's name and size"),
    SPLIT_OPTION,
    BOX_SOURCE_OPTIONS,
    OPTION("size", SIZE, size, .value_name = "WxH",
           .help = "the size of the images, for boxes in fractions"),
    {0},
};

static const Command grouprects_command = {
    .name = "grouprects",
    .summary = "merge, suppress or convert boxes",
    .usage = "[OPTION]... RECTS",
    .examples = "ncvtool grouprects rects.txt\n"
                "ncvtool grouprects coco.json --min-neighbors 0 > boxes.csv\n"
                "ncvtool grouprects labels/ --size 640x480 --min-neighbors 2 --eps 0.3\n"
                "ncvtool grouprects labels/ --images images/ --nms 0.5 -o kept.json",
    .options = options,
    .defaults = &(const GrouprectsSettings){.source = {BOX_SOURCE_DEFAULTS, .min_neighbors = -1},
                                            .max_iou = NAN,
                                            .format = -1,
                                            .split = EVERY_SPLIT},
    .settings_size = sizeof(GrouprectsSettings),
    .common_options = "force recursive",
    .prepare = prepare,
    .print = print,
    .collect_boxes = collect_boxes,
    .release = release,
};
REGISTER_COMMAND(grouprects_command);
