#include "cli/outcome_text.h"

#include "base/paths.h"
#include "base/text.h"
#include "image/json_shape.h"

void write_paths(const Job *job, const Outcome *outcome, bool to_terminal, FILE *out) {
    if (failed(&outcome->report) || outcome->skipped ||
        (is_standard_stream(job->output) && !job->dry_run))
        return;
    char terminator = job->nul_separated ? '\0' : '\n';
    for (size_t i = 0; i < outcome->outputs.count; i++) {
        if (to_terminal)
            put_escaped(outcome->outputs.items[i].path, false, out);
        else
            fputs(outcome->outputs.items[i].path, out);
        fputc(terminator, out);
    }
    if (job->dry_run)
        fprintf(out, "peak_bytes: %zu%c", outcome->peak_bytes, terminator);
}

static void add_places(yajl_gen json, const Outcome *outcome) {
    json_key(json, "levels");
    yajl_gen_array_open(json);
    for (size_t i = 0; i < outcome->places.count; i++) {
        AtlasPlace place = outcome->places.items[i];
        yajl_gen_map_open(json);
        json_count(json, "level", place.level);
        if (!outcome->tile_count) {
            json_count(json, "x", place.x);
            json_count(json, "y", place.y);
        }
        json_count(json, "width", place.width);
        json_count(json, "height", place.height);
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
}

static void add_outputs(yajl_gen json, const Outcome *outcome) {
    json_key(json, "outputs");
    yajl_gen_array_open(json);
    for (size_t i = 0; i < outcome->outputs.count && !failed(&outcome->report); i++) {
        const Output *output = &outcome->outputs.items[i];
        yajl_gen_map_open(json);
        json_text(json, "path", output->path);
        json_shape(json, output->shape);
        if (output->level != NO_LEVEL)
            json_count(json, "level", (size_t)output->level);
        if (outcome->places.count && i == 0)
            add_places(json, outcome);
        if (outcome->tile_count && i == 0)
            json_count(json, "tiles", outcome->tile_count);
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
}

bool write_json(const Outcome *outcome, FILE *out) {
    const Report *report = &outcome->report;
    yajl_gen json = json_begin_line(out);
    if (!json)
        return false;
    json_text(json, "input", outcome->input);
    json_flag(json, "ok", !failed(report));
    json_flag(json, "skipped", outcome->skipped);
    json_text(json, "error", failed(report) ? report->cause : NULL);
    json_key(json, "warnings");
    yajl_gen_array_open(json);
    for (size_t i = 0; i < report->warning_count; i++)
        json_text(json, NULL, report->warnings[i]);
    yajl_gen_array_close(json);
    json_text(json, "device", outcome->on_gpu ? "gpu" : "cpu");
    json_count(json, "peak_bytes", outcome->peak_bytes);
    json_key(json, "ms");
    yajl_gen_map_open(json);
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        json_milliseconds(json, stage_names[stage], outcome->clock.ms[stage]);
    json_milliseconds(json, "total", total_of_stages(&outcome->clock));
    yajl_gen_map_close(json);
    add_outputs(json, outcome);
    const Findings *findings = failed(report) ? NULL : outcome->findings;
    if (findings)
        json_count(json, "boxes", findings->counts.boxes);
    if (findings && findings->is_judged) {
        json_count(json, "found", findings->counts.found);
        json_count(json, "false", findings->counts.false_alarms);
        json_count(json, "missed", findings->counts.missed);
    }
    return json_end_line(json, out);
}
