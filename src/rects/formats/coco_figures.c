#include "rects/formats/coco_figures.h"

#include <math.h>

#include "rects/formats/number.h"

static Figures *figures_of(const CocoFigures *coco) {
    return &coco->stream->reader->list->figures;
}

static Report *report_of(const CocoFigures *coco) {
    return coco->stream->reader->report;
}

static bool is_within(CocoFigures *coco, size_t count, int limit, const char *things) {
    return count <= (size_t)limit
               ? !failed(report_of(coco))
               : refuse_large_shape(coco->stream->reader, json_stream_line(coco->stream), limit,
                                    things);
}

// Stores one more number, and returns true once a group of `count` is complete.
static bool gather(CocoFigures *coco, Span text, size_t count) {
    coco->is_unsound |= !parse_number(text, &coco->values[coco->value_count++]);
    coco->value_count = coco->value_count < count ? coco->value_count : 0;
    return coco->value_count == 0;
}

static void add(CocoFigures *coco, double x, double y) {
    coco->is_unsound |= !add_point(figures_of(coco), x, y, report_of(coco));
}

void segmentation_key(CocoFigures *coco, Span key) {
    coco->member = span_is(key, "counts") ? IN_COUNTS : span_is(key, "size") ? IN_SIZE : IN_OTHER;
    coco->value_count = 0;
}

bool segmentation_value(CocoFigures *coco, Span text, bool is_listed) {
    if (coco->member == IN_POLYGON && is_listed && gather(coco, text, 2)) {
        add(coco, coco->values[0], coco->values[1]);
        coco->vertices++;
    } else if (coco->member == IN_SIZE && gather(coco, text, 2)) {
        coco->height = coco->values[0], coco->width = coco->values[1];
    } else if (coco->member == IN_COUNTS && !is_listed) {
        coco->is_unsound |= !unpack_run_lengths(text, &coco->runs, report_of(coco));
    } else if (coco->member == IN_COUNTS && gather(coco, text, 1)) {
        double run = coco->values[0];
        coco->is_unsound |= !(is_whole(run) && run >= 0 && run < 0x1p50 &&
                              ARRAY_APPEND(coco->runs, (int64_t)run, report_of(coco)));
    }
    return is_within(coco, coco->vertices, MAX_VERTICES, "vertices") &&
           is_within(coco, coco->runs.count, MAX_MASK_RUNS, "runs");
}

static void end_list(CocoFigures *coco, PartKind kind) {
    coco->is_unsound |= coco->value_count > 0;
    coco->value_count = 0;
    end_part(figures_of(coco), kind, report_of(coco));
}

void segmentation_list_end(CocoFigures *coco) {
    if (coco->member == IN_POLYGON)
        end_list(coco, PART_POLYGON);
}

static bool is_side(double side) {
    return is_whole(side) && side >= 1 && side <= MAX_MASK_SIDE;
}

void segmentation_object_end(CocoFigures *coco) {
    if (coco->runs.count)
        coco->is_unsound |= !is_side(coco->width) || !is_side(coco->height) ||
                            !add_mask(figures_of(coco), &coco->runs, (int64_t)coco->width,
                                      (int64_t)coco->height, report_of(coco));
    coco->runs.count = coco->value_count = 0;
    coco->member = IN_POLYGON;
}

bool keypoints_value(CocoFigures *coco, Span text) {
    if (gather(coco, text, 3)) {
        add(coco, coco->values[0], coco->values[1]);
        add(coco, coco->values[2], 0);
        coco->keypoints++;
    }
    return is_within(coco, coco->keypoints, MAX_KEYPOINTS, "keypoints");
}

void keypoints_end(CocoFigures *coco) {
    end_list(coco, PART_KEYPOINTS);
}

bool words_value(CocoFigures *coco, Span text) {
    if (!ARRAY_RESERVE(coco->words, text.length + 1, report_of(coco)))
        return false;
    for (size_t i = 0; i < text.length; i++)
        coco->words.items[coco->words.count++] =
            (char)(strchr("\n", text.start[i]) ? ' ' : text.start[i]);
    coco->words.items[coco->words.count++] = '\n';
    return is_within(coco, ++coco->keypoints / 2, MAX_KEYPOINTS, "keypoints or bones");
}

uint32_t words_end(CocoFigures *coco) {
    Span words = {coco->words.items, coco->words.count};
    coco->words.count = coco->keypoints = 0;
    return words.length ? names_add(&coco->stream->reader->list->titles, words, report_of(coco))
                        : NO_NAME;
}

uint32_t coco_figures_take(CocoFigures *coco) {
    *coco = (CocoFigures){.stream = coco->stream, .runs = coco->runs, .words = coco->words};
    return end_figure(figures_of(coco));
}

void coco_figures_release(CocoFigures *coco) {
    free(coco->runs.items);
    free(coco->words.items);
}
