#include <unistd.h>

#include "base/log.h"
#include "base/paths.h"
#include "commands/box_gathering.h"
#include "commands/operands.h"
#include "rects/formats/losses.h"
#include "rects/formats/read.h"
#include "rects/formats/read_names.h"

typedef struct {
    GatheringSettings gathering; // Its source holds only the options, which each RECTS starts with.
    BoxSource *sources;
    size_t source_count;
} ConvertrectsSettings;

static bool check_merging(const GatheringSettings *settings, const Invocation *invocation,
                          Report *report) {
    if (invocation->operand_count > MAX_MERGED_SOURCES)
        return fail_as(report, FAILURE_USAGE,
                       "convertrects merges at most %d files or folders; merge them in stages",
                       MAX_MERGED_SOURCES);
    for (size_t i = 0; i < invocation->operand_count; i++) {
        const char *path = invocation->operands[i];
        if (is_data_set_file(path))
            return fail_as(report, FAILURE_USAGE,
                           "%s stands for a whole set; convert it alone, and merge the result",
                           path);
        if (settings->images && settings->output && !is_folder(path) &&
            lead_to_one_place(path, settings->output))
            return fail_as(report, FAILURE_USAGE,
                           "%s would lose the entries that --images lacks; merge into a new file",
                           path);
    }
    return true;
}

// A YOLO folder, such as one that --rects-out wrote, names its classes in a file of its own.
static bool read_own_names(BoxSource *source, Report *report) {
    char path[PATH_MAX];
    return source->names || source->options.is_data_set || !source->catalogue.is_folder ||
           snprintf(path, sizeof path, "%s/" CLASS_NAMES_FILE, source->catalogue.path) >=
               PATH_MAX ||
           access(path, F_OK) != 0 || class_names_read(&source->options.class_names, path, report);
}

static bool lists_images(const BoxList *list) {
    return list->coco && list->coco->has_images;
}

// Results have only ids. Those refer to the last annotations file before them, or else the first
// after.
static void name_results(ConvertrectsSettings *settings, Report *report) {
    const BoxList *known = NULL;
    for (size_t i = 0; i < settings->source_count && !known; i++)
        if (lists_images(&settings->sources[i].catalogue.list))
            known = &settings->sources[i].catalogue.list;
    for (size_t i = 0; i < settings->source_count && known && !failed(report); i++) {
        BoxList *list = &settings->sources[i].catalogue.list;
        if (lists_images(list))
            known = list;
        else if (list->coco)
            name_coco_results(list, known, report);
    }
}

static bool prepare(void *untyped_settings, Invocation *invocation, Report *report) {
    ConvertrectsSettings *settings = untyped_settings;
    const GatheringSettings *gathering = &settings->gathering;
    size_t count = invocation->operand_count;
    if (!count)
        return fail_as(report, FAILURE_USAGE,
                       "convertrects takes files or folders of boxes, as in 'ncvtool convertrects "
                       "coco.json -o labels/'");
    if (!gathering->output && !check_last_operand_is_no_output(invocation->operands, count, report))
        return false;
    if (!gathering_declare(gathering, invocation->operands[0], invocation, report) ||
        (count > 1 && !check_merging(gathering, invocation, report)) ||
        !(settings->sources = array_of_zeros(count, sizeof *settings->sources, report)))
        return false;
    Declarations *declared = invocation->declared;
    declared->boxes.has_several_sources = count > 1;
    while (settings->source_count < count && !failed(report)) {
        const char *path = invocation->operands[settings->source_count];
        BoxSource *source = &settings->sources[settings->source_count++];
        *source = gathering->source;
        source->options.reads_shapes = !invocation->request->omits_shapes;
        source->options.keeps_coco_text = source->options.notes_unread_fields = true;
        source->options.copies_coco_shapes = declared->boxes.output_format != BOXES_YOLO;
        source->options.names_results_later = count > 1 && !is_folder(path);
        if (gathering_open(gathering, source, path, invocation, report))
            read_own_names(source, report);
    }
    if (!gathering->source.coco_images)
        name_results(settings, report);
    for (size_t i = 0; i < settings->source_count && !failed(report); i++) {
        BoxSource *source = &settings->sources[i];
        if (awaits_class_names(&source->catalogue.list, &source->options))
            box_list_name_classes(&source->catalogue.list, &source->options, report);
    }
    gathering_take_images(gathering, invocation);
    return !failed(report);
}

// Folders that each name their own classes are merged by those names, so no list numbers them all.
static bool collect_boxes(void *untyped_settings, const SizedInput *inputs, size_t count,
                          BoxSet *set, Report *report) {
    static const ClassNames no_names;
    ConvertrectsSettings *settings = untyped_settings;
    BoxGathering gathering = {
        .settings = &settings->gathering, .inputs = inputs, .input_count = count, .set = set};
    bool has_one_list = settings->source_count == 1 || settings->gathering.source.names;
    set->is_conversion = true;
    for (size_t i = 0; i < settings->source_count && !failed(report); i++) {
        BoxSource *source = &settings->sources[i];
        set->id_group += !has_one_list;
        if (has_one_list || box_set_add_names(set, &source->options.class_names, report))
            gather_boxes(&gathering, source, report);
    }
    if (!gathering_finish(
            &gathering, has_one_list ? &settings->sources->options.class_names : &no_names, report))
        return false;
    if (set->merged_images && !count)
        log_message(LOG_NOTICE, "%zu %s in more than one input, and got the boxes of each",
                    set->merged_images, set->merged_images == 1 ? "image was" : "images were");
    tell_of_losses(set, report);
    return !failed(report);
}

static void release(void *untyped_settings) {
    ConvertrectsSettings *settings = untyped_settings;
    for (size_t i = 0; i < settings->source_count; i++)
        box_source_close(&settings->sources[i]);
    free(settings->sources);
}

static const Option options[] = {
    GATHERING_OPTIONS,
    {0},
};

static const Command convertrects_command = {
    .name = "convertrects",
    .summary = "convert and merge files of boxes",
    .usage = "[OPTION]... RECTS...",
    .examples = "ncvtool convertrects coco.json --images images/ -o yolo/\n"
                "ncvtool convertrects labels/ --images images/ -o labels.json\n"
                "ncvtool convertrects part0.json part1.json -o whole.json",
    .options = options,
    .defaults = &(const ConvertrectsSettings){.gathering = {.source = {BOX_SOURCE_DEFAULTS},
                                                            GATHERING_DEFAULTS}},
    .settings_size = sizeof(ConvertrectsSettings),
    .common_options = "force recursive no-shapes",
    .prepare = prepare,
    .collect_boxes = collect_boxes,
    .release = release,
};
REGISTER_COMMAND(convertrects_command);
