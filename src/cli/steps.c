#include "cli/steps.h"

#include <string.h>

#include "flow/chain.h"
#include "outputs/sinks/box_files.h"

// Later steps go first, since what they leave of their operands are inputs of the first.
static bool prepare_each(Arguments *arguments, Invocation *invocation, Report *report) {
    bool has_input_list = invocation->has_input_list, sizes_differ = false;
    char **end = arguments->operands + arguments->operand_count, **inputs = end;
    size_t numbering_steps = 0;
    for (size_t i = arguments->step_count; i-- > 0;) {
        const Step *step = &arguments->steps[i];
        invocation->operands = arguments->operands + arguments->first_operands[i];
        invocation->operand_count = arguments->first_operands[i + 1] - arguments->first_operands[i];
        invocation->is_later_step = i > 0;
        invocation->has_input_list = has_input_list || inputs < end;
        invocation->numbers_results = false;
        if (step->command->prepare && !step->command->prepare(step->settings, invocation, report)) {
            blame_step(arguments, i, report);
            return false;
        }
        numbering_steps += invocation->numbers_results;
        sizes_differ |= invocation->sizes_differ;
        inputs -= invocation->operand_count;
        memmove(inputs, invocation->operands, invocation->operand_count * sizeof *inputs);
    }
    invocation->operands = inputs;
    invocation->operand_count = (size_t)(end - inputs);
    invocation->numbers_results = numbering_steps > 0;
    invocation->sizes_differ = sizes_differ && numbering_steps == 1;
    invocation->keeps_format |= arguments->step_count > 1;
    return true;
}

static bool choose_carried_boxes(Arguments *arguments, Job *job, Report *report) {
    CommonOptions *common = &arguments->common;
    Invocation *invocation = &job->invocation;
    if (!common->rects && arguments->carried_option)
        return fail_as(
            report, FAILURE_USAGE,
            "--%s says how boxes are read; put it in the step that reads them, or add --rects",
            arguments->carried_option);
    if (!common->rects_out)
        return !common->rects ||
               fail_as(report, FAILURE_USAGE,
                       "--rects is for --rects-out; add that, or draw with --then drawrects RECTS");
    if (!common->rects && !invocation->boxes)
        return fail_as(report, FAILURE_USAGE, "--rects-out needs boxes; add --rects RECTS");
    if (invocation->loses_places)
        return fail_as(report, FAILURE_USAGE,
                       "boxes cannot follow into tiles or an atlas; leave out --rects-out");
    job->owns_carried_boxes = common->rects != NULL;
    job->carried_boxes = common->rects ? &common->carried : invocation->boxes;
    return !common->rects || box_source_open(&common->carried, common->rects, invocation, report);
}

// --verify has no reference for what is gathered from strips.
static void allow_streaming(Job *job) {
    Invocation *invocation = &job->invocation;
    Chain chain = {.steps = job->steps, .count = job->step_count};
    if (invocation->tiling.layout != LAYOUT_FILES ? chain_strip_steps(chain) == chain.count - 1
                                                  : chain_gathers(chain) && !job->verify)
        invocation->read.max_streamed_pixels =
            invocation->has_pixel_limit ? invocation->read.max_pixels : DEFAULT_MAX_STREAMED_PIXELS;
}

bool prepare_steps(Arguments *arguments, Job *job, Report *report) {
    Invocation *invocation = &job->invocation;
    memcpy(job->steps, arguments->steps, sizeof job->steps);
    job->step_count = arguments->step_count;
    job->command = job->steps[job->step_count - 1].command;
    invocation->carries_shapes = arguments->common.rects_out &&
                                 box_format_of_output(arguments->common.rects_out) != BOXES_CSV;
    if (!prepare_each(arguments, invocation, report) || !job->command->operation)
        return !failed(report);
    if (invocation->tiling.layout != LAYOUT_FILES &&
        (invocation->numbers_results || invocation->cuts_grid))
        return fail_as(
            report, FAILURE_USAGE,
            "tiles are cut from one picture of each input, but an earlier step gives several; run pyramid on those afterwards");
    allow_streaming(job);
    return choose_carried_boxes(arguments, job, report);
}
