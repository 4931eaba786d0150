#include "outputs/format_options.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "codec/recognise.h"
#include "outputs/pages/web_page.h"

static const struct {
    WriteOption option;
    const char *name, *formats;
    const char *suitable_format;
} uses[] = {
    {WRITE_LOSSLESS, "--lossless", "WebP", "webp"},
    {WRITE_TIFF_COMPRESSION, "--tiff-compression", "TIFF", "tif"},
    {WRITE_QUALITY, "--quality", "JPEG, lossy WebP, and TIFF with --tiff-compression jpeg", "jpg"},
    {WRITE_SUBSAMPLING, "--subsampling", "JPEG, and TIFF with --tiff-compression jpeg", "jpg"},
    {WRITE_EFFORT, "--compression", "PNG, and TIFF with deflate or zstd", "png"},
};

static unsigned heeded_by(const Codec *format, const WriteOptions *options) {
    return format->heeded_options ? format->heeded_options(options) : 0;
}

// These are the formats among which choose_format picks for a result that does not keep its
// input's.
static bool is_usual(const Codec *format, const Job *job) {
    if (job_layout(job) != LAYOUT_FILES)
        return format == codec_for_extension("jpg") || format == codec_for_extension("png");
    return format->default_types || format == codec_for_extension("tif");
}

static bool keeps_formats(const Job *job) {
    return job_layout(job) == LAYOUT_FILES && job->declared.results.keeps_format;
}

// IIIF has a JPEG of every tile, and label masks keep their own lossless formats.
static unsigned heeded_beside_results(const Job *job) {
    const Request *request = &job->request;
    unsigned heeded = 0;
    if (job_layout(job) == LAYOUT_IIIF)
        heeded |= heeded_by(codec_for_extension("jpg"), &request->write);
    if (request->masks && request->packing != PACKING_STACK)
        heeded |= WRITE_EFFORT | WRITE_TIFF_COMPRESSION;
    return heeded;
}

static unsigned heeded_by_defaults(const Job *job, bool may_be_any_format) {
    unsigned heeded = 0;
    for (const Codec **format = all_codecs; *format; format++)
        if (may_be_any_format || is_usual(*format, job))
            heeded |= heeded_by(*format, &job->request.write);
    return heeded;
}

// Returns the options that the user gave, and that neither `heeded` nor a mask or IIIF accounts
// for.
static unsigned idle_options(const Job *job, unsigned heeded) {
    return job->request.given_write_options & ~(heeded | heeded_beside_results(job));
}

// Returns the index in `uses` of the first of these options. There must be one.
static size_t first_use(unsigned options) {
    size_t use = 0;
    while (use + 1 < COUNT_OF(uses) && !(options & uses[use].option))
        use++;
    return use;
}

// TIFF and WebP heed some options only under certain settings.
static const char *kind_of(const Codec *format, const Job *job) {
    if (!format->is_made_lossy)
        return "";
    return format->is_made_lossy(&job->request.write) ? "lossy " : "lossless ";
}

static bool refuse_use(size_t use, const Job *job, const Codec *format, Report *report) {
    const char *name = uses[use].name, *formats = uses[use].formats;
    if (!job_gives_images(job))
        return fail_as(report, FAILURE_USAGE,
                       "%s is for pictures, but this run writes none; leave it out", name);
    if (!format)
        return fail_as(
            report, FAILURE_USAGE,
            "%s is for %s, but without --format the %s; leave it out, or add '--format %s'", name,
            formats,
            job_layout(job) == LAYOUT_FILES ? "results get a lossless format such as PNG"
                                            : "tiles are JPEG or PNG",
            uses[use].suitable_format);
    return fail_as(report, FAILURE_USAGE, "%s is for %s, but the results are %s%s; leave it out",
                   name, formats, kind_of(format, job), format->title);
}

bool check_format_options(const Job *job, const Codec *format, Report *report) {
    if (job_layout(job) == LAYOUT_COG)
        format = codec_for_extension("tif");
    bool has_page = job->declared.results.has_gallery || job->declared.results.tiling.has_viewer;
    if (has_page && format && !browsers_show(format->name))
        return fail_as(report, FAILURE_USAGE,
                       "browsers do not show %s files; with --viewer, use --format jpg or png",
                       format->name);
    unsigned idle = !job_gives_images(job)
                        ? job->request.given_write_options
                        : idle_options(job, format ? heeded_by(format, &job->request.write)
                                                   : heeded_by_defaults(job, keeps_formats(job)));
    return !idle || refuse_use(first_use(idle), job, format, report);
}

static bool has_open_format(const RunOutputs *run) {
    return run->job->request.given_write_options && !run->naming.format &&
           job_layout(run->job) != LAYOUT_COG && job_gives_images(run->job);
}

static unsigned heeded_if_kept(const Codec *input_format, const Job *job) {
    const Codec *kept = input_format ? codec_to_keep(input_format) : NULL;
    return kept ? heeded_by(kept, &job->request.write) : 0;
}

// A file's name may belie its format. One that cannot be looked into beforehand may have any.
static unsigned heeded_by_content(const Input *input, const Job *job) {
    struct stat status;
    uint8_t start[512];
    if (input->is_archive || !input->path || is_standard_stream(input->path) ||
        stat(input->path, &status) != 0 || !S_ISREG(status.st_mode))
        return UINT_MAX;
    int descriptor = open(input->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return UINT_MAX;
    ssize_t size = read_fully(descriptor, start, sizeof start, 0);
    close(descriptor);
    return size < 0 ? UINT_MAX
                    : heeded_if_kept(codec_by_signature((Bytes){start, (size_t)size}), job);
}

bool check_format_options_suit_inputs(const RunOutputs *run, Report *report) {
    const Job *job = run->job;
    const InputList *inputs = &run->inputs;
    // A lone input is judged by its result, which gives the better message.
    if (!has_open_format(run) || !keeps_formats(job) || inputs->count < 2)
        return true;
    unsigned idle = idle_options(job, heeded_by_defaults(job, false));
    for (size_t i = 0; i < inputs->count && idle; i++)
        if (inputs->items[i].path)
            idle &=
                ~heeded_if_kept(codec_for_extension(path_extension(inputs->items[i].path)), job);
    for (size_t i = 0; i < inputs->count && idle; i++)
        idle &= ~heeded_by_content(&inputs->items[i], job);
    size_t use = first_use(idle);
    return !idle ||
           fail_as(
               report, FAILURE_USAGE,
               "%s is for %s, but the results keep the formats of their inputs, and none has such a format; leave it out, or add '--format %s'",
               uses[use].name, uses[use].formats, uses[use].suitable_format);
}

bool note_format_of_result(RunOutputs *run, const Codec *format, Report *report) {
    if (!has_open_format(run))
        return true;
    unsigned heeded = heeded_by(format, &run->job->request.write);
    run->heeded_options |= heeded;
    run->has_planned_result = true;
    unsigned idle = idle_options(run->job, heeded);
    if (!idle || run->inputs.count > 1 || run->has_archives)
        return true;
    run->has_planned_result = false;
    size_t use = first_use(idle);
    return fail_as(
        report, FAILURE_USAGE,
        "%s is for %s, but without --format the result is %s%s; leave it out, or add '--format %s'",
        uses[use].name, uses[use].formats, kind_of(format, run->job), format->title,
        uses[use].suitable_format);
}

void warn_of_idle_format_options(const RunOutputs *run) {
    // Another shard may have a use for the option.
    if (!run->has_planned_result || run->job->request.shard_count > 1)
        return;
    unsigned idle = idle_options(run->job, run->heeded_options);
    size_t use = first_use(idle);
    if (idle)
        log_message(
            LOG_WARNING,
            "%s changed nothing, since it is for %s, and no result has such a format; leave it out, or add '--format %s'",
            uses[use].name, uses[use].formats, uses[use].suitable_format);
}
