#include "cli/common_options.h"

#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "cli/option_value.h"
#include "cpu/runtime.h"

enum {
    UNCHOSEN = -1,
    COMPRESSION_SMALL = 1,
    SUBSAMPLING_444 = 0,
    DECODER_STB = 1,
    MAX_JOBS = 1024,
    CUDA_START_MS = 500,
};

// The choices of --format and --device only guide help and completion: both take other spellings.
static const char *const devices[] = {"auto", "cpu", "gpu", NULL};
static const char *const compressions[] = {"fast", "small", NULL};
static const char *const subsamplings[] = {"444", "420", NULL};
static const char *const tiff_compressions[] = {"deflate", "zstd", "lzw", "jpeg", "none", NULL};
static const char *const decoders[] = {"auto", "stb", NULL};
static const char *const allocators[] = {"stack", "native", NULL};

const CommonOptions common_defaults = {
    .quality = 90, .subsampling = UNCHOSEN, .min_visible = 0.1, .carried = {BOX_SOURCE_DEFAULTS}};

typedef CommonOptions Settings;

const Option general_options[] = {
    OPTION("verbose", FLAG, verbose, .letter = 'v', .help = "say more"),
    OPTION("quiet", FLAG, quiet, .letter = 'q', .help = "print only errors"),
    OPTION("help", FLAG, help, .letter = 'h', .help = "show help"),
    OPTION("version", FLAG, version, .help = "show the version"),
    {0},
};

const Option carried_options[] = {BOX_SOURCE_OPTIONS, {0}};

const Option image_options[] = {
    OPTION("then", TEXT, then, .value_name = "COMMAND",
           .help = "start another step, with its own options"),
    OPTION("output", PATH, output, .letter = 'o', .value_name = "PATH",
           .help = "a file, a folder, - for standard output, or a template with {dir} {stem} {ext} "
                   "{level} {n} {x} {y} {width} {height} {class}"),
    OPTION(
        "format", TEXT, format, .choices = writable_format_names,
        .help =
            "file format (default: the output's extension, else the input's for resize, crop and chains, else png, pfm or npy by type)"),
    OPTION("compression", CHOICE, compression, .choices = compressions,
           .help = "PNG and TIFF effort (fast)"),
    OPTION("quality", INTEGER, quality, .value_name = "N", .min = 1, .max = 100,
           .help = "JPEG and WebP quality (90)"),
    OPTION("subsampling", CHOICE, subsampling, .choices = subsamplings,
           .help = "JPEG colour resolution (420; 444 for drawrects)"),
    OPTION("tiff-compression", CHOICE, tiff_compression, .choices = tiff_compressions,
           .help = "how TIFF is compressed (deflate)"),
    OPTION("lossless", FLAG, lossless, .help = "write WebP without loss"),
    OPTION(
        "background", TEXT, background, .value_name = "V",
        .help =
            "what alpha is flattened onto for a format without it, and what pads tiles and letterboxes"),
    OPTION("rects", PATH, rects, .value_name = "RECTS",
           .help = "boxes that are to follow the pixels into --rects-out (default: a step's own)"),
    OPTION("rects-out", PATH, rects_out, .value_name = "PATH",
           .help =
               "write each result's boxes: COCO (.json), CSV (.csv), or a folder of YOLO files"),
    OPTION("min-visible", NUMBER, min_visible, .value_name = "F",
           .help = "drop a box with less of its area left in a result (0.1)"),
    OPTION("force", FLAG, force, .help = "let an output replace a file that this run reads"),
    OPTION("recursive", FLAG, recursive, .letter = 'r',
           .help = "descend into folders; an output folder mirrors them"),
    OPTION("files-from", PATH, files_from, .value_name = "FILE",
           .help = "read more inputs, one a line; - is standard input"),
    OPTION("null", FLAG, nul_separated, .letter = '0',
           .help = "separate that list and the printed paths by NUL"),
    OPTION("skip-existing", FLAG, skip_existing, .help = "leave inputs whose outputs all exist"),
    OPTION("shard", TEXT, shard, .value_name = "I/N",
           .help = "take share I of N of the inputs, counting from 0"),
    OPTION("no-auto-orient", FLAG, no_auto_orient, .help = "ignore EXIF orientation"),
    OPTION("palette-index", FLAG, palette_index,
           .help = "read a palette PNG's indices, not its colours"),
    OPTION("page", INTEGER, page, .value_name = "N", .max = UINT16_MAX,
           .help = "the page of a TIFF to read, counting from 0"),
    OPTION("nodata", TEXT, nodata, .value_name = "V",
           .help = "the sample that means no measurement, or nan (default: a GeoTIFF's own)"),
    OPTION("strict", FLAG, strict,
           .help = "refuse damaged files that would be read with a warning"),
    OPTION("decoder", CHOICE, decoder, .choices = decoders,
           .help = "stb uses stb_image for all that it reads (auto)"),
    OPTION("fast-jpeg", FLAG, fast_jpeg, .help = "does nothing; kept for older scripts"),
    OPTION("device", TEXT, device, .choices = devices,
           .help =
               "where to run; gpu:N picks one of several (default: $NCVTOOL_DEVICE, else auto)"),
    OPTION("jobs", INTEGER, jobs, .letter = 'j', .value_name = "N", .min = 1, .max = MAX_JOBS,
           .help = "threads (default: the CPUs this process may use)"),
    OPTION("allocator", CHOICE, allocator, .choices = allocators,
           .help = "one arena, or one system allocation a buffer (stack)"),
    OPTION("max-memory", BYTES, max_memory, .value_name = "SIZE",
           .help = "bound on images in flight, such as 8G (default: 80% of what is free)"),
    OPTION("max-pixels", INTEGER, max_pixels, .value_name = "N", .min = 1, .max = INT64_MAX,
           .help = "bound on one image (2^30; 2^40 for one read in strips)"),
    OPTION("dry-run", FLAG, dry_run, .help = "read headers only; print the outputs and peak_bytes"),
    OPTION("verify", FLAG, verify, .help = "also run the plain C kernels, and compare"),
    OPTION("json", FLAG, json, .help = "print a JSON object for each input, not paths"),
    OPTION("timing", FLAG, timing, .help = "print the time of each stage"),
    {0},
};

static bool choose_device(const char *text, Job *job, Report *report) {
    const char *source = text ? "--device" : "NCVTOOL_DEVICE";
    text = text ? text : getenv(source);
    if (!text || strcmp(text, "auto") == 0 || (!*text && *source != '-'))
        return true;
    job->device = strcmp(text, "cpu") == 0 ? DEVICE_CPU : DEVICE_GPU;
    const char *index = strncmp(text, "gpu:", 4) == 0 ? text + 4 : "";
    return job->device == DEVICE_CPU || strcmp(text, "gpu") == 0 ||
           (take_count(&index, &job->gpu_index) && !*index) ||
           fail_as(report, FAILURE_USAGE, "%s takes auto, cpu, gpu or gpu:N, not '%s'", source,
                   text);
}

static bool choose_gpu_start(Job *job, Report *report) {
    const char *text = getenv("NCVTOOL_GPU_START_MS"), *next = text;
    size_t ms = CUDA_START_MS;
    if (text && *text && (!take_count(&next, &ms) || *next))
        return fail_as(report, FAILURE_USAGE, "NCVTOOL_GPU_START_MS takes a whole number, not '%s'",
                       text);
    job->gpu_start_ms = (double)ms;
    return true;
}

static bool choose_strip_rows(Job *job, Report *report) {
    const char *text = getenv("NCVTOOL_STRIP_ROWS"), *next = text;
    return !text || !*text ||
           (take_count(&next, &job->strip_rows) && !*next && job->strip_rows <= INT32_MAX) ||
           fail_as(report, FAILURE_USAGE, "NCVTOOL_STRIP_ROWS takes a whole number, not '%s'",
                   text);
}

static bool choose_shard(const char *text, Job *job, Report *report) {
    const char *next = text;
    job->shard_count = 1;
    return !text ||
           (take_count(&next, &job->shard_index) && *next++ == '/' &&
            take_count(&next, &job->shard_count) && !*next &&
            job->shard_index < job->shard_count) ||
           fail_as(report, FAILURE_USAGE,
                   "--shard takes I/N with I from 0 to N-1, such as 0/4, not '%s'", text);
}

static bool choose_format(const char *text, Job *job, Report *report) {
    job->format = text ? codec_for_extension(text) : NULL;
    return !text || codec_is_writable(job->format) ||
           fail_as(report, FAILURE_USAGE, "--format takes %s, not '%s'", list_of_writable_formats(),
                   text);
}

static bool choose_nodata(const char *text, NoData *nodata, Report *report) {
    char *end = NULL;
    *nodata = (NoData){text != NULL, text ? strtod(text, &end) : 0};
    return !text || (end > text && !*end) ||
           fail_as(report, FAILURE_USAGE, "--nodata takes a number or nan, not '%s'", text);
}

// Paths printed after such an output would end up inside the image.
static bool is_another_name_for_stdout(const char *path) {
    return strcmp(path, "/dev/stdout") == 0 || strcmp(path, "/dev/fd/1") == 0 ||
           strcmp(path, "/proc/self/fd/1") == 0;
}

bool apply_common_options(const CommonOptions *options, Job *job, Report *report) {
    job->invocation.has_input_list = options->files_from != NULL;
    job->invocation.recursive = options->recursive;
    job->invocation.read = (ReadOptions){
        .max_pixels = options->max_pixels ? (uint64_t)options->max_pixels : DEFAULT_MAX_PIXELS,
        .page = (size_t)options->page,
        .prefer_stb = options->decoder == DECODER_STB,
        .palette_index = options->palette_index,
        .is_strict = options->strict,
        .ignore_orientation = options->no_auto_orient};
    job->files_from = options->files_from;
    job->nul_separated = options->nul_separated;
    job->output =
        options->output && is_another_name_for_stdout(options->output) ? "-" : options->output;
    job->invocation.output = job->output;
    job->invocation.has_pixel_limit = options->max_pixels > 0;
    job->invocation.has_format = options->format != NULL;
    job->skip_existing = options->skip_existing;
    job->force = options->force;
    job->threads = options->jobs ? (size_t)options->jobs : min_size(cpu_usable_count(), MAX_JOBS);
    job->allocator = (AllocatorKind)options->allocator;
    job->max_memory = options->max_memory;
    job->dry_run = options->dry_run;
    job->verify = options->verify;
    job->times_stages = options->timing || options->json;

    job->rects_out = options->rects_out;
    job->invocation.min_visible = options->min_visible;
    job->invocation.background = options->background ? &job->background : NULL;

    if (options->min_visible < 0 || options->min_visible > 1)
        return fail_as(report, FAILURE_USAGE, "--min-visible takes a share from 0 to 1, not %g",
                       options->min_visible);
    if (options->force && options->skip_existing)
        return fail_as(report, FAILURE_USAGE,
                       "--force and --skip-existing contradict each other; drop one of them");
    if (options->json && is_standard_stream(job->output))
        return fail_as(report, FAILURE_USAGE,
                       "--json and -o - both need standard output; drop one of them");
    return choose_format(options->format, job, report) &&
           choose_nodata(options->nodata, &job->invocation.read.nodata, report) &&
           (!options->background ||
            value_parse(&job->background, options->background, "--background", report)) &&
           choose_shard(options->shard, job, report) &&
           choose_device(options->device, job, report) && choose_gpu_start(job, report) &&
           choose_strip_rows(job, report);
}

WriteOptions write_options(const CommonOptions *options, const Invocation *invocation) {
    return (WriteOptions){.tiff_compression = (TiffCompression)options->tiff_compression,
                          .lossless_webp = options->lossless,
                          .small_png = options->compression == COMPRESSION_SMALL,
                          .jpeg_quality = (int)options->quality,
                          .jpeg_full_chroma = options->subsampling == UNCHOSEN
                                                  ? invocation->prefers_full_chroma
                                                  : options->subsampling == SUBSAMPLING_444};
}
