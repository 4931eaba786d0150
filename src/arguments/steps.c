#include "arguments/steps.h"

#include "arguments/data_set_input.h"
#include "commands/box_options.h"
#include "commands/operands.h"
#include "flow/chain.h"
#include "rects/formats/write.h"

enum {
    MAX_TILE_PROFILE_BYTES = 4096, // A larger profile would take more room than many a tile.
};

static bool check_classes_stay(const Job *job, Report *report) {
    for (const Step *step = job->steps;
         job->request.read.is_categorical && step < job->steps + job->step_count; step++)
        if (step->operation->effect(step->settings, &(Metadata){.is_categorical = true}) ==
            VALUES_BLENDED)
            return fail_as(
                report, FAILURE_USAGE,
                "--categorical allows no new values, but this filter blends pixels; use --filter nearest, or leave the filter out");
    return true;
}

static bool follows_cut(const Job *job, size_t command) {
    while (command-- > 0)
        if (job->commands[command].command->cuts)
            return true;
    return false;
}

// Later commands go first, since the operands that they leave over are inputs of the first command.
static bool prepare_each(Arguments *arguments, Job *job, Report *report) {
    Declarations *declared = &job->declared;
    char **end = arguments->operands + arguments->operand_count, **inputs = end;
    Step *steps_end = job->steps + MAX_STEPS, *steps = steps_end;
    size_t numbering_commands = 0;
    bool sizes_differ = false;
    for (size_t i = job->command_count; i-- > 0;) {
        const GivenCommand *given = &job->commands[i];
        Invocation invocation = {
            .request = &job->request,
            .declared = declared,
            .operands = arguments->operands + arguments->first_operands[i],
            .operand_count = arguments->first_operands[i + 1] - arguments->first_operands[i],
            .has_other_inputs = job->request.files_from || inputs != end,
            .follows_another = i != 0,
            .follows_cut = follows_cut(job, i),
            .chance = chance_for((Chance){(uint64_t)job->request.seed}, i),
            .steps = {{.operation = given->command->operation, .settings = given->settings}}};
        declared->names.by_number = false;
        if (given->command->prepare &&
            !given->command->prepare(given->settings, &invocation, report)) {
            blame_command(arguments, i, report);
            return false;
        }
        numbering_commands += declared->names.by_number;
        sizes_differ |= declared->names.sizes_differ;
        inputs -= invocation.operand_count;
        memmove(inputs, invocation.operands, invocation.operand_count * sizeof *inputs);
        for (size_t k = COUNT_OF(invocation.steps); k-- > 0;)
            if (invocation.steps[k].operation)
                *--steps = invocation.steps[k];
    }
    job->step_count = (size_t)(steps_end - steps);
    memmove(job->steps, steps, job->step_count * sizeof *steps);
    job->request.operands = inputs;
    job->request.operand_count = (size_t)(end - inputs);
    declared->names.by_number = numbering_commands > 0;
    declared->names.sizes_differ = sizes_differ && numbering_commands == 1;
    declared->results.keeps_format |= job->command_count > 1;
    return true;
}

static bool choose_carried_boxes(Arguments *arguments, Job *job, Report *report) {
    CommonOptions *common = &arguments->common;
    // The options for reading boxes apply to the labels of a data.yaml too.
    if (job->carried_boxes && common->carried.names)
        return fail_as(report, FAILURE_USAGE,
                       "a data.yaml names its own classes; leave out --names");
    if (!common->rects && !job->carried_boxes && arguments->carried_option)
        return fail_as(
            report, FAILURE_USAGE,
            "--%s says how boxes are read; put it in the step that reads them, or add --rects and --rects-out",
            arguments->carried_option);
    if (job->request.omits_shapes && !job->request.rects_out && !job->exported_set &&
        !job->declared.boxes.output)
        return fail_as(
            report, FAILURE_USAGE,
            "--no-shapes is for boxes that are written; leave it out, or write boxes with --rects and --rects-out");
    if (!job->request.rects_out && !(job->request.keeps_results && common->rects))
        return !common->rects ||
               fail_as(
                   report, FAILURE_USAGE,
                   "--rects is for --rects-out, which writes the moved boxes; add --rects-out, or to draw the boxes, replace --rects with --then drawrects");
    if (!common->rects && !job->declared.boxes.first)
        return fail_as(report, FAILURE_USAGE, "--rects-out needs boxes; add --rects RECTS");
    if (job->declared.boxes.cannot_follow)
        return fail_as(
            report, FAILURE_USAGE,
            "boxes cannot follow into tiles or an atlas; leave out --rects and --rects-out");
    if (job->carried_boxes)
        return true;
    job->has_own_carried_boxes = common->rects != NULL;
    job->carried_boxes = common->rects ? &common->carried : job->declared.boxes.first;
    return !common->rects ||
           box_source_open(&common->carried, common->rects,
                           &(Invocation){.request = &job->request, .declared = &job->declared},
                           report);
}

// These defaults depend on what the commands have declared.
static void settle_request(const CommonOptions *common, Job *job) {
    Request *request = &job->request;
    ReadOptions *read = &request->read;
    if (common->subsampling < 0)
        request->write.jpeg_full_chroma = job->declared.results.prefers_full_chroma;
    if (chain_can_stream((Chain){.steps = job->steps, .count = job->step_count}))
        read->max_streamed_pixels =
            common->max_pixels ? read->max_pixels : DEFAULT_MAX_STREAMED_PIXELS;
    read->converts_to_srgb = job->declared.inputs.wants_srgb;
    read->drops_profile = job->declared.inputs.wants_no_profile;
    if (job_layout(job) != LAYOUT_FILES && job_layout(job) != LAYOUT_COG)
        read->max_profile_bytes = MAX_TILE_PROFILE_BYTES;
    if (job->declared.inputs.expects_alpha && read->last_band == LAST_BAND_AS_STATED)
        read->last_band = LAST_BAND_ALPHA_IF_UNSTATED;
    if (!job_last_command(job)->operation && read->page_choice == PAGE_ONLY)
        read->page_choice = PAGE_FIRST;
    job->declared.names.by_number |= request->takes_all_pages;
    job->declared.names.sizes_differ &= !request->takes_all_pages;
    read->palette_index |= job->declared.inputs.wants_indices;
    read->is_strict |= job->declared.inputs.must_be_sound;
    if (job->declared.inputs.needs_only_headers) {
        read->max_pixels = UINT64_MAX;
        request->device = DEVICE_CPU;
    }
}

static bool check_operands(const Job *job, Report *report) {
    const Request *request = &job->request;
    return request->output || request->keeps_results || request->files_from ||
           !job_gives_images(job) ||
           check_last_operand_is_no_output(request->operands, request->operand_count, report);
}

bool prepare_job(Arguments *arguments, Job *job, Report *report) {
    *job = (Job){.command_count = arguments->command_count};
    memcpy(job->commands, arguments->commands, sizeof job->commands);
    if (!make_request(&arguments->common, &job->request, report))
        return false;
    const char *rects_out = job->request.rects_out;
    job->request.carries_fields = rects_out && box_format_of_output(rects_out) == BOXES_COCO;
    job->request.carries_shapes =
        rects_out && box_format_of_output(rects_out) != BOXES_CSV && !job->request.omits_shapes;
    if (!prepare_each(arguments, job, report))
        return false;
    if (job->declared.inputs.made_size.width &&
        (job->declared.inputs.needs_pixel_size || job->declared.inputs.needs_tissue ||
         job->request.level))
        return fail_as(
            report, FAILURE_USAGE,
            "--mpp, --tissue and --level are for images that are read; write the new image first");
    if (job->declared.results.are_only_counts && job->command_count > 1)
        return fail_as(
            report, FAILURE_USAGE,
            "drawrects --no-pictures gives no image, so it cannot be a step of a chain; run it alone");
    if (job_layout(job) != LAYOUT_FILES &&
        (job->declared.names.by_number || job->declared.names.by_corner))
        return fail_as(
            report, FAILURE_USAGE,
            "tiles are cut from one picture of each input, but an earlier step gives several; run pyramid on those afterwards");
    if (job->request.packing &&
        (job_layout(job) != LAYOUT_FILES || job->declared.results.has_gallery))
        return fail_as(
            report, FAILURE_USAGE,
            "tiled pyramids and galleries cannot go into a tar or a stack; give -o a folder");
    if (job->request.masks && job->declared.boxes.cannot_follow)
        return fail_as(
            report, FAILURE_USAGE,
            "masks cannot follow into tiles or an atlas; leave out --masks and --masks-out, and run the command again on the masks, with --categorical");
    settle_request(&arguments->common, job);
    return check_operands(job, report) && check_classes_stay(job, report) &&
           take_data_set(&arguments->common, job, report) &&
           choose_carried_boxes(arguments, job, report);
}
