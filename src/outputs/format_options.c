#include "outputs/format_options.h"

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

// These are the formats among which choose_format picks when the user has named none.
static bool may_be_chosen(const Codec *format, const Job *job) {
    if (job_layout(job) != LAYOUT_FILES)
        return format == codec_for_extension("jpg") || format == codec_for_extension("png");
    return job->declared.results.keeps_format || format->default_types ||
           format == codec_for_extension("tif");
}

static unsigned heeded_in_run(const Job *job, const Codec *format) {
    const Request *request = &job->request;
    unsigned heeded = 0;
    for (const Codec **other = all_codecs; *other; other++)
        if (format ? *other == format : may_be_chosen(*other, job))
            heeded |= heeded_by(*other, &request->write);
    // IIIF has a JPEG of every tile, and label masks keep their own lossless formats.
    if (job_layout(job) == LAYOUT_IIIF)
        heeded |= heeded_by(codec_for_extension("jpg"), &request->write);
    if (request->masks && request->packing != PACKING_STACK)
        heeded |= WRITE_EFFORT | WRITE_TIFF_COMPRESSION;
    return heeded;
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
    // TIFF and WebP heed some options only under certain settings.
    const char *kind = format->is_made_lossy
                           ? (format->is_made_lossy(&job->request.write) ? "lossy " : "lossless ")
                           : "";
    return fail_as(report, FAILURE_USAGE, "%s is for %s, but the results are %s%s; leave it out",
                   name, formats, kind, format->title);
}

bool check_format_options(const Job *job, const Codec *format, Report *report) {
    if (job_layout(job) == LAYOUT_COG)
        format = codec_for_extension("tif");
    bool has_page = job->declared.results.has_gallery || job->declared.results.tiling.has_viewer;
    if (has_page && format && !browsers_show(format->name))
        return fail_as(report, FAILURE_USAGE,
                       "browsers do not show %s files; give --viewer --format jpg or png",
                       format->name);
    unsigned unheeded = job->request.given_write_options &
                        ~(job_gives_images(job) ? heeded_in_run(job, format) : 0);
    for (size_t use = 0; use < COUNT_OF(uses); use++)
        if (unheeded & uses[use].option)
            return refuse_use(use, job, format, report);
    return true;
}
