#include "base/log.h"
#include "commands/box_gathering.h"
#include "rects/suppress.h"

typedef struct {
    GatheringSettings gathering;
    int overlap;
    double max_iou; // It is NAN if boxes are grouped, not suppressed.
} GrouprectsSettings;

typedef struct {
    const GrouprectsSettings *settings;
    size_t dropped;
    RectList rects;
} Grouping;

static bool check_options(const GrouprectsSettings *settings, BoxFormat format, Report *report) {
    const BoxSource *source = &settings->gathering.source;
    bool suppresses = !isnan(settings->max_iou),
         merges = source->min_neighbors >= 0 || !isnan(source->eps);
    if (settings->max_iou < 0 || settings->max_iou > 1)
        return fail_as(report, FAILURE_USAGE, "--nms takes an overlap from 0 to 1, such as 0.5");
    if (suppresses && merges)
        return fail_as(
            report, FAILURE_USAGE,
            "--nms chooses among boxes, whereas --min-neighbors and --eps merge them; leave out either --nms or those");
    return suppresses || merges || format == BOXES_CSV ||
           fail_as(
               report, FAILURE_USAGE,
               "grouping by default would drop every lone box from the %s output; use "
               "convertrects to keep all boxes and shapes, or add --nms 0.5 to drop duplicates, or "
               "--min-neighbors 1 to merge clusters and drop the rest",
               format == BOXES_COCO ? "COCO" : "YOLO");
}

static bool prepare(void *untyped_settings, Invocation *invocation, Report *report) {
    GrouprectsSettings *settings = untyped_settings;
    GatheringSettings *gathering = &settings->gathering;
    if (invocation->operand_count != 1)
        return fail_as(report, FAILURE_USAGE,
                       "grouprects takes one file or folder of boxes, as in 'ncvtool grouprects "
                       "rects.txt'");
    const char *path = invocation->operands[0];
    if (!gathering_declare(gathering, path, invocation, report) ||
        !check_options(settings, invocation->declared->boxes.output_format, report))
        return false;
    BoxSource *source = &gathering->source;
    source->min_neighbors = source->min_neighbors < 0 ? 1 : source->min_neighbors;
    source->options.reads_shapes = !isnan(settings->max_iou);
    gathering_take_images(gathering, invocation);
    return gathering_open(gathering, source, path, invocation, report);
}

// Replaces the boxes with their groups. The `entry` of each then holds its number of members.
static bool group(void *context, ImageBoxes *image, Report *report) {
    Grouping *grouping = context;
    Boxes *boxes = &image->boxes;
    if (!box_source_rects(&grouping->settings->gathering.source, boxes, &grouping->rects, report))
        return false;
    grouping->dropped += boxes->count;
    boxes->count = grouping->rects.count;
    for (size_t i = 0; i < boxes->count; i++) {
        const Rect *rect = &grouping->rects.items[i];
        grouping->dropped -= rect->members;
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

static bool suppress(void *context, ImageBoxes *image, Report *report) {
    const GrouprectsSettings *settings = ((Grouping *)context)->settings;
    return suppress_boxes(image, (OverlapChoice)settings->overlap, settings->max_iou, report);
}

static bool collect_boxes(void *untyped_settings, const SizedInput *inputs, size_t count,
                          BoxSet *set, Report *report) {
    GrouprectsSettings *settings = untyped_settings;
    BoxSource *source = &settings->gathering.source;
    Grouping grouping = {.settings = settings};
    set->has_members = isnan(settings->max_iou);
    BoxGathering gathering = {.settings = &settings->gathering,
                              .inputs = inputs,
                              .input_count = count,
                              .set = set,
                              .change = set->has_members ? group : suppress,
                              .context = &grouping};
    if (gather_boxes(&gathering, source, report) && grouping.dropped)
        log_message(
            LOG_NOTICE,
            "%zu lone %s dropped for having too few similar boxes, or for lying inside a stronger cluster; to keep lone boxes and the best of overlapping ones, use --nms IOU",
            grouping.dropped, grouping.dropped == 1 ? "box was" : "boxes were");
    free(grouping.rects.items);
    return gathering_finish(&gathering, &source->options.class_names, report);
}

static void release(void *settings) {
    box_source_close(&((GrouprectsSettings *)settings)->gathering.source);
}

typedef GrouprectsSettings Settings;

static const Option options[] = {
    OPTION("min-neighbors", INTEGER, gathering.source.min_neighbors, .value_name = "N",
           .max = INT32_MAX,
           .help = "keep clusters of more than N boxes; 0 only rounds each to whole pixels (1)"),
    EPS_OPTION,
    OPTION("nms", NUMBER, max_iou, .value_name = "IOU",
           .help = "apply non-maximum suppression with this threshold, instead of merging"),
    OVERLAP_OPTION,
    GATHERING_OPTIONS,
    {0},
};

static const Command grouprects_command = {
    .name = "grouprects",
    .summary = "merge or suppress boxes that overlap",
    .usage = "[OPTION]... RECTS",
    .examples = "ncvtool grouprects rects.txt\n"
                "ncvtool grouprects labels/ --size 640x480 --min-neighbors 2 --eps 0.3\n"
                "ncvtool grouprects labels/ --images images/ --nms 0.5 -o kept.json",
    .options = options,
    .defaults =
        &(const GrouprectsSettings){
            .gathering = {.source = {BOX_SOURCE_DEFAULTS, .min_neighbors = -1}, GATHERING_DEFAULTS},
            .max_iou = NAN},
    .settings_size = sizeof(GrouprectsSettings),
    .common_options = "force recursive no-shapes",
    .prepare = prepare,
    .collect_boxes = collect_boxes,
    .release = release,
};
REGISTER_COMMAND(grouprects_command);
