#include "cli/outcome_text.h"

#include "base/paths.h"
#include "base/text.h"
#include "image/json_shape.h"

static char terminator_for(const Job *job) {
    return job->request.nul_separated ? '\0' : '\n';
}

void write_path(const Job *job, const char *path, bool to_terminal, FILE *out) {
    if (to_terminal)
        put_escaped(path, false, out);
    else
        fputs(path, out);
    fputc(terminator_for(job), out);
}

void write_paths(const Job *job, const Outcome *outcome, bool to_terminal, FILE *out) {
    // Results in a stream, a tar or a stack have no paths of their own.
    bool has_paths = !is_standard_stream(job->request.output) &&
                     (!job->request.packing || outcome->turn.is_archive);
    if (failed(&outcome->report) || outcome->skipped || (!has_paths && !job->request.dry_run))
        return;
    for (size_t i = 0; i < outcome->outputs.count; i++) {
        const Output *output = &outcome->outputs.items[i];
        write_path(job, output->path, to_terminal, out);
        if (output->mask_path)
            write_path(job, output->mask_path, to_terminal, out);
    }
    if (job->request.dry_run && !outcome->turn.is_archive)
        fprintf(out, "peak_bytes: %zu%c", outcome->peak_bytes, terminator_for(job));
}

static void add_level(yajl_gen json, AtlasLevel level, bool has_corner) {
    yajl_gen_map_open(json);
    json_count(json, "level", level.level);
    if (has_corner) {
        json_count(json, "x", level.x);
        json_count(json, "y", level.y);
    }
    json_count(json, "width", level.width);
    json_count(json, "height", level.height);
    yajl_gen_map_close(json);
}

// Lists the levels of an atlas or of a tiled pyramid.
static void add_levels(yajl_gen json, const Job *job, const Task *task) {
    if (!task->atlas.count && !task->tiled.shape.width)
        return;
    TileGrid grid = task->tiled.shape.width
                        ? tile_grid_of(&job->declared.results.tiling, task->tiled.shape)
                        : (TileGrid){0};
    json_key(json, "levels");
    yajl_gen_array_open(json);
    for (size_t i = 0; i < task->atlas.count; i++)
        add_level(json, task->atlas.items[i], true);
    for (size_t i = 0; i < grid.level_count; i++)
        add_level(json,
                  (AtlasLevel){
                      .level = i, .width = grid.levels[i].width, .height = grid.levels[i].height},
                  false);
    yajl_gen_array_close(json);
    if (grid.tile_count)
        json_count(json, "tiles", grid.tile_count);
}

static void add_outputs(yajl_gen json, const Job *job, const Outcome *outcome) {
    json_key(json, "outputs");
    yajl_gen_array_open(json);
    for (size_t i = 0; i < outcome->outputs.count && !failed(&outcome->report); i++) {
        const Output *output = &outcome->outputs.items[i];
        yajl_gen_map_open(json);
        json_text(json, "path", output->path);
        if (output->mask_path)
            json_text(json, "mask", output->mask_path);
        if (outcome->turn.is_archive) {
            yajl_gen_map_close(json);
            continue;
        }
        Shape shape = output->shape;
        shape.channels =
            band_count(shape, outcome->piece->whole.task.results.items->frame.metadata.roles);
        json_shape(json, shape);
        if (job->declared.names.has_corners && job_layout(job) == LAYOUT_FILES) {
            ResultName name = outcome->piece->whole.task.results.items[i].frame.name;
            json_count(json, "x", name.x);
            json_count(json, "y", name.y);
            if (name.class_name && *name.class_name)
                json_text(json, "class", name.class_name);
        }
        if (output->level != NO_LEVEL)
            json_count(json, "level", (size_t)output->level);
        if (i == 0)
            add_levels(json, job, &outcome->piece->whole.task);
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
}

bool write_json(const Job *job, const Outcome *outcome, FILE *out) {
    const Report *report = &outcome->report;
    if (outcome->turn.is_archive && !failed(report) && !report->warning_count &&
        !outcome->outputs.count)
        return true;
    yajl_gen json = json_begin_line(out);
    if (!json)
        return false;
    json_text(json, "input", outcome->input);
    if (job->request.takes_all_pages)
        json_count(json, "page", outcome->piece->whole.input.name.number);
    json_flag(json, "ok", !failed(report));
    json_flag(json, "skipped", outcome->skipped);
    json_text(json, "error", failed(report) ? report->cause : NULL);
    json_key(json, "warnings");
    yajl_gen_array_open(json);
    for (size_t i = 0; i < report->warning_count; i++)
        json_text(json, NULL, report->warnings[i]);
    yajl_gen_array_close(json);
    if (outcome->turn.is_archive) {
        json_flag(json, "archive", true);
        add_outputs(json, job, outcome);
        return json_end_line(json, out);
    }
    json_text(json, "device", outcome->on_gpu ? "gpu" : "cpu");
    json_count(json, "peak_bytes", outcome->peak_bytes);
    json_count(json, "arena_bytes", outcome->arena_bytes);
    json_flag(json, "streamed", outcome->piece->is_streamed);
    json_key(json, "ms");
    yajl_gen_map_open(json);
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        json_milliseconds(json, stage_names[stage], outcome->clock.ms[stage]);
    json_milliseconds(json, "total", total_of_stages(&outcome->clock));
    yajl_gen_map_close(json);
    add_outputs(json, job, outcome);
    const Findings *findings = failed(report) ? NULL : outcome->findings;
    if (findings)
        json_count(json, "boxes", findings->counts.boxes);
    if (findings && findings->is_judged) {
        json_count(json, "found", findings->counts.found);
        json_count(json, "false", findings->counts.false_alarms);
        json_count(json, "missed", findings->counts.missed);
        json_count(json, "crowds", findings->counts.crowds);
        json_count(json, "difficult", findings->counts.difficult);
    }
    return json_end_line(json, out);
}
