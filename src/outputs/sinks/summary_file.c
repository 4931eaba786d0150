#include "base/json.h"
#include "base/log.h"
#include "ops/review.h"
#include "outputs/files/text_output.h"
#include "outputs/sinks/box_files.h"
#include "outputs/sinks/collectors.h"

typedef struct {
    Collector collector;
    RunOutputs *run;
    char path[PATH_MAX];
} SummaryFile;

static void add_number_or_null(yajl_gen json, const char *key, double number) {
    if (isnan(number))
        json_text(json, key, NULL);
    else
        json_number(json, key, number);
}

static void add_measures(yajl_gen json, const ClassSummary *row) {
    add_number_or_null(json, "ap", row->ap.mean);
    add_number_or_null(json, "ap50", row->ap.at_50);
    add_number_or_null(json, "ap75", row->ap.at_75);
    json_count(json, "boxes", row->counts.boxes);
    json_count(json, "found", row->counts.found);
    json_count(json, "false", row->counts.false_alarms);
    json_count(json, "missed", row->counts.missed);
    json_count(json, "crowds", row->counts.crowds);
    json_count(json, "difficult", row->counts.difficult);
    add_number_or_null(json, "precision", precision_of(row->counts));
    add_number_or_null(json, "recall", recall_of(row->counts));
}

static const char *name_of(const Summary *summary, uint32_t class_number) {
    return class_number == NO_NAME ? NULL : summary->classes.items[class_number].name;
}

static bool write_summary(const Summary *summary, size_t input_count, FILE *out) {
    yajl_gen json = out ? json_begin_line(out) : NULL;
    if (!json)
        return false;
    json_text(json, "overlap", summary_measured(summary));
    json_count(json, "without_shape", summary_without_shape(summary));
    json_number(json, "iou", summary->min_iou);
    add_number_or_null(json, "min_score", summary->min_score);
    json_count(json, "images", summary->image_count);
    json_count(json, "images_left_out", input_count - summary->image_count);
    add_measures(json, &summary->all);
    json_key(json, "classes");
    yajl_gen_array_open(json);
    for (uint32_t i = 0; i < summary->classes.count; i++) {
        yajl_gen_map_open(json);
        json_text(json, "name", name_of(summary, i));
        add_measures(json, &summary->classes.items[i]);
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
    json_key(json, "confusion");
    yajl_gen_array_open(json);
    for (size_t i = 0; i < summary->matrix.count; i++) {
        const Confusion *cell = &summary->matrix.items[i];
        yajl_gen_map_open(json);
        json_text(json, "truth", name_of(summary, cell->truth));
        json_text(json, "predicted", name_of(summary, cell->predicted));
        json_count(json, "count", cell->count);
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
    return json_end_line(json, out);
}

// A run in which no image could be judged leaves an earlier file alone.
static void finish(Collector *collector, Report *report) {
    SummaryFile *file = (SummaryFile *)collector;
    RunOutputs *run = file->run;
    Summary *summary = &run->job->declared.results.review->summary;
    Report own = {0};
    if ((summary->image_count || !run->count) && summary_finish(summary, &own)) {
        MemoryStream memory;
        FILE *out = memory_stream_open(&memory);
        bool is_whole = write_summary(summary, run->image_count, out);
        store_text(destination_at(&run->store, file->path, true), out, &memory, is_whole, &own);
    }
    report_merge(report, &own, file->path);
}

Collector *summary_file_open(RunOutputs *outputs, Report *report) {
    SummaryFile *file = array_of_zeros(1, sizeof *file, report);
    if (!file)
        return NULL;
    *file = (SummaryFile){.collector.finish = finish, .run = outputs};
    const Job *job = outputs->job;
    const char *given = job->declared.results.summary_path, *rects_out = job->request.rects_out;
    if (strcasecmp(path_extension(given), "json") != 0)
        fail_as(report, FAILURE_USAGE, "--summary takes a .json file, not '%s'", given);
    else if (rects_out && (strcmp(given, rects_out) == 0 || lead_to_one_place(given, rects_out)))
        fail_as(report, FAILURE_USAGE,
                "--summary and --rects-out name one file; give each its own");
    else if (expand_shard(job, given, "--summary", file->path, report))
        check_box_files(file->path, BOXES_COCO, &outputs->store, report);
    return &file->collector;
}
