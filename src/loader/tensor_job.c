#include "loader/tensor_job.h"

#include "arguments/steps.h"

enum {
    MAX_THREADS = 1024,
};

static bool choose_format(TensorFormat *format, const NcvOptions *options, Report *report) {
    static const Element elements[] = {[NCV_UINT8] = ELEMENT_U8,
                                       [NCV_FLOAT16] = ELEMENT_F16,
                                       [NCV_BFLOAT16] = ELEMENT_BF16,
                                       [NCV_FLOAT32] = ELEMENT_F32};
    if (options->channels != 1 && options->channels != 3 && options->channels != 4)
        return fail_as(report, FAILURE_USAGE, "channels takes 1, 3 or 4, not %d",
                       options->channels);
    if ((unsigned)options->type >= COUNT_OF(elements) || (unsigned)options->layout > NCV_NCHW)
        return fail_as(report, FAILURE_USAGE, "the type or the layout is not one that ncv.h lists");
    *format = (TensorFormat){.element = elements[options->type],
                             .is_planar = options->layout == NCV_NCHW};
    for (int c = 0; c < options->channels; c++) {
        float mean = format->mean[c] = options->mean[c],
              deviation = format->deviation[c] = options->std[c];
        if (!isfinite(mean) || !isfinite(deviation) || deviation == 0)
            return fail_as(
                report, FAILURE_USAGE,
                "channel %d has a mean of %g and a std of %g; give finite numbers, and a "
                "std other than 0",
                c, (double)mean, (double)deviation);
        if (options->type == NCV_UINT8 && (mean != 0 || deviation != 1))
            return fail_as(report, FAILURE_USAGE,
                           "mean and std are for floats; choose float16, bfloat16 or float32");
    }
    return options->threads <= MAX_THREADS ||
           fail_as(report, FAILURE_USAGE, "threads takes at most %d, not %zu", MAX_THREADS,
                   options->threads);
}

// Steps without a command, which may still have options for reading, stand for a plain `convert`.
static bool parse_steps(TensorJob *own, const char *steps, Report *report) {
    Words *words = &own->steps;
    if (!words_add(words, "ncvtool", report) || !words_split(words, steps, report))
        return false;
    if (words->count > 1 && strcmp(words->items[1], "help") == 0)
        return fail_as(report, FAILURE_USAGE, "help is no step; run 'ncvtool --help' in a shell");
    if (!parse_arguments((int)words->count, words->items, &own->arguments, report) ||
        own->arguments.command_count)
        return !failed(report);
    release_arguments(&own->arguments);
    own->arguments = (Arguments){0};
    return words_add(words, "convert", report) &&
           parse_arguments((int)words->count, words->items, &own->arguments, report);
}

static bool refuse_foreign_options(const CommonOptions *common, Report *report) {
    const Request *request = &common->request;
    const char *written = request->output          ? "-o"
                          : request->rects_out     ? "--rects-out"
                          : request->masks_out     ? "--masks-out"
                          : request->skip_existing ? "--skip-existing"
                          : request->dry_run       ? "--dry-run"
                          : request->force         ? "--force"
                          : common->format         ? "--format"
                          : common->quality >= 0   ? "--quality"
                          : common->stacks         ? "--stack"
                          : common->json           ? "--json"
                                                   : NULL;
    const char *moved = common->device        ? "device"
                        : common->jobs        ? "jobs"
                        : common->shard       ? "shard"
                        : request->max_memory ? "max-memory"
                        : request->files_from ? "files-from"
                                              : NULL;
    if (written)
        return fail_as(report, FAILURE_USAGE,
                       "%s is for commands that write files, but these results stay in memory; "
                       "leave it out of the steps",
                       written);
    if (moved)
        return fail_as(report, FAILURE_USAGE,
                       "--%s is no part of the steps; give the device, the threads, the shard, "
                       "max_memory and the inputs as arguments of their own",
                       moved);
    return !(common->help || common->helps_with_all || common->version) ||
           fail_as(report, FAILURE_USAGE, "--help and --version are no steps; run them in a shell");
}

// The inputs come before any operands of the first step, such as the RECTS of drawrects.
static bool add_inputs(TensorJob *own, const char *const *inputs, size_t count, Report *report) {
    Arguments *arguments = &own->arguments;
    for (size_t i = 0; i < count && !failed(report); i++)
        if (!inputs[i] || is_standard_stream(inputs[i]))
            fail_as(report, FAILURE_USAGE,
                    "input %zu is no path; a loader reads its inputs again in each epoch, so it "
                    "cannot take standard input",
                    i);
        else
            words_add(&own->inputs, inputs[i], report);
    char **all = failed(report)
                     ? NULL
                     : array_of_zeros(count + arguments->operand_count, sizeof *all, report);
    if (!all)
        return false;
    memcpy(all, own->inputs.items, count * sizeof *all);
    memcpy(all + count, arguments->operands, arguments->operand_count * sizeof *all);
    free(arguments->operands);
    arguments->operands = all;
    arguments->operand_count += count;
    for (size_t i = 1; i <= arguments->command_count; i++)
        arguments->first_operands[i] += count;
    return true;
}

static bool check_job(const Job *job, size_t input_count, bool knows_inputs, Report *report) {
    const Request *request = &job->request;
    const Declarations *declared = &job->declared;
    if (!job_gives_images(job) || job_layout(job) != LAYOUT_FILES ||
        declared->results.has_gallery || declared->results.summary_path)
        return fail_as(report, FAILURE_USAGE,
                       "these steps give tiles, pages or text, which no tensor holds; run %s as a "
                       "command instead",
                       job_last_command(job)->name);
    if (request->operand_count > input_count)
        return fail_as(report, FAILURE_USAGE,
                       "'%s' in the steps is no option and no option's value; put --then before "
                       "each further step, and give the inputs apart from the steps",
                       request->operands[input_count]);
    if (request->operand_count < input_count && !declared->inputs.data_set)
        return fail_as(report, FAILURE_USAGE, "%s lacks its RECTS; name them in the steps",
                       job->commands->command->name);
    return knows_inputs || !(request->masks || declared->boxes.first || request->takes_all_pages) ||
           fail_as(report, FAILURE_USAGE,
                   "masks, boxes and --page all need a list of all inputs; give their paths to a "
                   "loader");
}

// A tensor without alpha shows the colours as they are stored, as Pillow's convert("RGB") does. So
// alpha must not weigh them on their way through the steps.
static void add_picture_step(TensorJob *own, const NcvOptions *options) {
    Job *job = &own->job;
    ReadOptions *read = &job->request.read;
    read->wants_only_pixels = true;
    own->picture = (PictureSettings){.channels = (size_t)options->channels,
                                     .keeps_depth = options->type != NCV_UINT8,
                                     .background = job->request.background};
    if (options->channels != 4 && !job->request.background &&
        read->last_band == LAST_BAND_AS_STATED)
        read->last_band = LAST_BAND_DATA;
    job->steps[job->step_count++] =
        (Step){.operation = &picture_operation, .settings = &own->picture};
}

bool tensor_job_open(TensorJob *own, const NcvOptions *options, const char *const *inputs,
                     size_t input_count, Report *report) {
    static const char *const stand_in[] = {"input.png"};
    CommonOptions *common = &own->arguments.common;
    size_t count = inputs ? input_count : 1;
    if (!choose_format(&own->format, options, report) ||
        !parse_steps(own, options->steps ? options->steps : "", report) ||
        !refuse_foreign_options(common, report))
        return false;
    const Command *first = own->arguments.commands->command;
    if (!first->operation)
        return fail_as(report, FAILURE_USAGE,
                       "%s gives text, not images, so it cannot be a step; run it as a command",
                       first->name);
    common->request.keeps_results = true;
    common->request.max_memory = options->max_memory;
    common->request.seed = common->request.seed ? common->request.seed : options->seed;
    common->device = options->device ? options->device : "auto";
    common->jobs = (int64_t)options->threads;
    bool is_open = add_inputs(own, inputs ? inputs : stand_in, count, report) &&
                   prepare_job(&own->arguments, &own->job, report) &&
                   check_job(&own->job, count, inputs != NULL, report);
    common->device = NULL;
    if (is_open)
        add_picture_step(own, options);
    return is_open;
}

void tensor_job_close(TensorJob *own) {
    release_arguments(&own->arguments);
    words_release(&own->steps);
    words_release(&own->inputs);
}
