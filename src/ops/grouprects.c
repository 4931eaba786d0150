#include <inttypes.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "ops/box_source.h"
#include "rects/formats/write.h"

typedef struct {
    BoxSource source;
    Size size;
    bool recursive;
} GrouprectsSettings;

typedef struct {
    const GrouprectsSettings *settings;
    FILE *out;
    bool is_terminal, has_files, has_classes, has_scores;
    Boxes boxes;
    RectList rects;
} Printer;

static bool prepare(void *untyped_settings, Invocation *invocation, Report *report) {
    GrouprectsSettings *settings = untyped_settings;
    if (invocation->operand_count != 1)
        return fail_as(report, FAILURE_USAGE,
                       "grouprects takes one file or folder of boxes, as in 'ncvtool grouprects "
                       "rects.txt'");
    invocation->recursive = settings->recursive;
    return box_source_open(&settings->source, invocation->operands[--invocation->operand_count],
                           invocation, report);
}

static void print_text_cell(const Printer *printer, Span text) {
    if (printer->is_terminal) {
        fputc(',', printer->out);
        put_escaped(text.start, false, printer->out);
    } else {
        put_text_cell(text, printer->out);
    }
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
    if (!select_boxes(selection, width, height, source->min_score, &printer->boxes, report) ||
        !box_source_rects(source, &printer->boxes, &printer->rects, report))
        return false;
    for (size_t i = 0; i < printer->rects.count; i++) {
        const Rect *rect = &printer->rects.items[i];
        fprintf(printer->out, "%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRIu32,
                rect->area.left, rect->area.top, rect->area.right - rect->area.left,
                rect->area.bottom - rect->area.top, rect->members);
        if (printer->has_files)
            print_text_cell(printer, file);
        if (printer->has_classes)
            print_text_cell(printer, class_name(list, rect->class_number));
        if (printer->has_scores)
            put_score_cell(rect->score, printer->out);
        fputc('\n', printer->out);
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

// The failure of one image or file is said at once, and costs the others nothing.
static void pass_on(Report *own, Report *report) {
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
    printer->has_files = stems;
    for (const BoxList *list = lists; list < lists + count; list++) {
        if (lacks_size(list, printer->settings->size))
            return fail_as(report, FAILURE_USAGE,
                           "%s holds fractions of an image; give its size with --size WxH",
                           list->path);
        if (only_looks_like_mot(list, &printer->settings->source.options))
            return fail_at(report, list->path, 0,
                           "its rows look like MOT's, but no box would be wider than a pixel; "
                           "say what they hold, as in --columns x,y,w,h,score,class,_,_");
        printer->has_files |= named_entries(list) > 0;
        printer->has_classes |= list->classes.count > 0;
        printer->has_scores |= list->has_scores;
    }
    fprintf(printer->out, "x,y,w,h,members%s%s%s\n", printer->has_files ? ",file" : "",
            printer->has_classes ? ",class" : "", printer->has_scores ? ",score" : "");
    Report own = {0};
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t entry = 0; entry < lists[i].entries.count && !ferror(printer->out); entry++) {
            bool goes_by_stem = stems && named_entries(&lists[i]) <= 1;
            print_entry(printer, &lists[i], entry,
                        goes_by_stem ? names_text(stems, i) : entry_name(&lists[i], entry), &own);
            pass_on(&own, report);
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
        if (path)
            box_list_read(&lists[i], path, catalogue->options, &own);
        pass_on(&own, report);
    }
    bool ok = print_lists(printer, lists, folder->files.count, &folder->stems, report);
    for (size_t i = 0; i < folder->files.count; i++)
        box_list_release(&lists[i]);
    free(lists);
    return ok;
}

static bool print(void *untyped_settings, const Invocation *invocation, FILE *out, Report *report) {
    (void)invocation;
    const GrouprectsSettings *settings = untyped_settings;
    const Catalogue *catalogue = &settings->source.catalogue;
    Printer printer = {.settings = settings, .out = out, .is_terminal = isatty(fileno(out))};
    if (failed(&catalogue->unreadable))
        report_merge(report, &catalogue->unreadable, NULL);
    else if (catalogue->is_folder)
        print_folder(&printer, catalogue, report);
    else
        print_lists(&printer, &catalogue->list, 1, NULL, report);
    free(printer.boxes.items);
    free(printer.rects.items);
    return !failed(report);
}

static void release(void *settings) {
    box_source_close(&((GrouprectsSettings *)settings)->source);
}

static const Option options[] = {
    {.name = "min-neighbors",
     .kind = OPTION_INTEGER,
     .offset = offsetof(BoxSource, min_neighbors),
     .value_name = "N",
     .greatest = INT32_MAX,
     .help = "keep clusters of more than N boxes; 0 changes nothing (1)"},
    EPS_OPTION,
    BOX_SOURCE_OPTIONS,
    {.name = "size",
     .kind = OPTION_SIZE,
     .offset = offsetof(GrouprectsSettings, size),
     .value_name = "WxH",
     .help = "the size of the images, for boxes in fractions"},
    {.name = "recursive",
     .kind = OPTION_FLAG,
     .offset = offsetof(GrouprectsSettings, recursive),
     .letter = 'r',
     .help = "descend into the folders of a box folder"},
    {0},
};

static const Command grouprects_command = {
    .name = "grouprects",
    .summary = "merge clusters of alike boxes, and print them as CSV",
    .usage = "[OPTION]... RECTS",
    .examples = "ncvtool grouprects rects.txt\n"
                "ncvtool grouprects coco.json --min-neighbors 0 > boxes.csv\n"
                "ncvtool grouprects labels/ --size 640x480 --min-neighbors 2 --eps 0.3",
    .options = options,
    .defaults = &(const GrouprectsSettings){.source = {BOX_SOURCE_DEFAULTS, .min_neighbors = 1}},
    .settings_size = sizeof(GrouprectsSettings),
    .prepare = prepare,
    .print = print,
    .release = release,
};
REGISTER_COMMAND(grouprects_command);
