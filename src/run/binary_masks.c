#include "run/binary_masks.h"

#include "cpu/runtime.h"
#include "inputs/archive_input.h"
#include "ops/resize.h"
#include "run/item_file.h"

enum {
    SURVEYED_SIDE = 1024, // A larger mask is sampled down to this, so that it can be streamed.
    MAX_SURVEYED_MASKS = 256,
    ENOUGH_BINARY_MASKS = 8,
    MAX_WHOLE_BYTES = 8 << 20,
};

typedef struct {
    Sink sink;
    const Flow *flow;
    ReadOptions read;
    size_t masks, binary_masks; // An empty mask shows nothing, and does not count as binary.
    bool has_other_values;
    char example[PATH_MAX];
} Survey;

static bool is_over(const Survey *survey) {
    return survey->has_other_values || survey->masks == MAX_SURVEYED_MASKS ||
           survey->binary_masks == ENOUGH_BINARY_MASKS;
}

static void note_values(Sink *sink, size_t index, const Result *result, const EncodedFile *file,
                        Report *report) {
    (void)index, (void)file, (void)report;
    Survey *survey = (Survey *)sink;
    const Image *mask = &result->frame.pixels;
    bool has_object = false;
    survey->has_other_values = mask->shape.type != SAMPLE_U8;
    for (size_t y = 0; y < mask->shape.height && !survey->has_other_values; y++) {
        const uint8_t *row = image_row(mask, y);
        for (size_t i = 0; i < mask->shape.width * mask->shape.channels; i++) {
            has_object |= row[i] == UINT8_MAX;
            survey->has_other_values |= row[i] && row[i] != UINT8_MAX;
        }
    }
    survey->binary_masks += has_object;
}

static void survey_mask(Survey *survey, const char *path, InputOrigin origin) {
    survey->masks++;
    if (!path)
        return;
    if (!survey->binary_masks)
        snprintf(survey->example, PATH_MAX, "%s", path);
    Report report = {0};
    StageClock clock = {0};
    ItemFile file = {.input.path = (char *)path, .origin = origin};
    if (item_file_open(&file, survey->flow, survey->read, 0, (InputName){0}, &clock, &report)) {
        file.needs = piece_count(&file.piece, false, SIZE_MAX);
        item_file_start(&file, &(ArenaMemory){0}, &survey->sink);
        piece_finish(&file.piece, &survey->sink);
        item_file_close_arenas(&file);
    }
    item_file_close(&file);
    item_file_release(&file);
}

static void survey_archive(Survey *survey, const Run *run, const Input *archive, Report *report) {
    const Request *request = &run->job->request;
    if (is_read_only_once(archive)) {
        if (request->masks_are_fields)
            fail_as(
                report, FAILURE_USAGE,
                "the masks in a pipe cannot be looked at beforehand; give --mask-fill 0 if 255 is their object, and otherwise --mask-fill 255");
        return;
    }
    ArchiveInput images = {.job = run->job,
                           .gathered = &run->gathered,
                           .archive = archive,
                           .reader.max_member_bytes = MAX_MEMBER_BYTES};
    Report own = {0};
    bool is_open = archive_input_open(&images, &own);
    for (const Member *image; is_open && !is_over(survey) && (image = next_image(&images, &own));) {
        Input input = member_as_input(&images, image);
        const Member *mask =
            request->masks_are_fields
                ? mask_in_sample(images.sample, image, request->masks, &(Report){0})
                : NULL;
        survey_mask(survey, mask ? mask->path : mask_of(&run->mask_folder, &input, &(Report){0}),
                    (InputOrigin){.sample = images.sample, .member = mask});
    }
    archive_input_close(&images);
}

bool check_masks_are_not_binary(Run *run, Report *report) {
    const Job *job = run->job;
    if (!job->request.masks || job->request.has_mask_fill || !job->declared.results.may_be_padded)
        return true;
    ResizeSettings shrink = {.filter = RESIZE_BY_NEAREST,
                             .mode = MODE_FIT,
                             .sides = {{SURVEYED_SIDE, SURVEYED_SIDE}},
                             .count = 1,
                             .max_pixels = UINT64_MAX};
    Flow flow = {.steps = &(Step){.operation = &resize_operation, .settings = &shrink},
                 .step_count = 1,
                 .keeps_frames = true,
                 .keeps_palettes = true,
                 .cpu_backend = cpu_best_backend(),
                 .max_whole_bytes = MAX_WHOLE_BYTES};
    Survey survey = {.sink.put = note_values, .flow = &flow, .read = mask_read_options(job)};
    const InputList *inputs = &run->outputs.inputs;
    for (size_t i = 0; i < inputs->count && !is_over(&survey) && !failed(report); i++)
        if (inputs->items[i].is_archive)
            survey_archive(&survey, run, &inputs->items[i], report);
        else
            survey_mask(&survey, mask_of(&run->mask_folder, &inputs->items[i], &(Report){0}),
                        (InputOrigin){0});
    if (survey.binary_masks && !survey.has_other_values)
        fail_as(
            report, FAILURE_USAGE,
            "masks such as %s hold only 0 and 255, so padding with 255 would add to their objects; give --mask-fill 0, or --mask-fill 255 if that value means \"ignore\"",
            survey.example);
    return !failed(report);
}
