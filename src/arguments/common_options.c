#include "arguments/common_options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "arguments/option_value.h"
#include "base/paths.h"
#include "commands/box_options.h"
#include "commands/mpp_option.h"
#include "cpu/runtime.h"

enum {
    UNCHOSEN = -1,
    COMPRESSION_SMALL = 1,
    SUBSAMPLING_444 = 0,
    DECODER_STB = 1,
    DEFAULT_QUALITY = 90,
    DEFAULT_ARCHIVE_SIZE = 10000,
    MAX_JOBS = 1024,
    CUDA_START_MS = 500,
};

// The choices of --format and --device only guide help and completion: both take other spellings.
static const char *const devices[] = {"auto", "cpu", "gpu", NULL};
static const char *const compressions[] = {"fast", "small", NULL};
static const char *const subsamplings[] = {"444", "420", NULL};
static const char *const tiff_compressions[] = {"deflate", "zstd", "lzw", "jpeg", "none", NULL};
static const char *const decoders[] = {"auto", "stb", NULL};
static const char *const last_bands[] = {"alpha", "data", NULL};
static const char *const roundings[] = {"nearest", "torchvision", NULL};
static const char *const allocators[] = {"stack", "native", NULL};

const CommonOptions common_defaults = {.quality = UNCHOSEN,
                                       .last_band = UNCHOSEN,
                                       .split = EVERY_SPLIT,
                                       .subsampling = UNCHOSEN,
                                       .compression = UNCHOSEN,
                                       .tiff_compression = UNCHOSEN,
                                       .request.min_visible = NAN,
                                       .input_mpp = NAN,
                                       .carried = {BOX_SOURCE_DEFAULTS}};

typedef CommonOptions Settings;

const Option general_options[] = {
    OPTION("verbose", FLAG, verbose, .letter = 'v', .help = "say more"),
    OPTION("quiet", FLAG, quiet, .letter = 'q', .help = "print only errors"),
    OPTION("help", FLAG, help, .letter = 'h', .help = "show help"),
    OPTION("help-all", FLAG, helps_with_all, .help = "show help with every option"),
    OPTION("version", FLAG, version, .help = "show the version"),
    {0},
};

const Option carried_options[] = {BOX_SOURCE_OPTIONS, {0}};

const Option image_options[] = {
    OPTION("then", TEXT, then, .brief_help = "add another step, such as --then resize --fit 256",
           .value_name = "COMMAND", .help = "start another step, with its own options"),
    OPTION(
        "output", PATH, request.output,
        .brief_help =
            "a file, a folder with a final /, a .tar, or a template such as 'out/{stem}.jpg'",
        .letter = 'o', .value_name = "PATH",
        .help =
            "a file, a folder, a .tar, - for standard output, or a template with {dir} {stem} {ext} "
            "{level} {n} {x} {y} {width} {height} {class} {split} {archive} {part} {shard}"),
    OPTION(
        "format", TEXT, format, .brief_help = "the file format (default: the extension of -o)",
        .choices = writable_format_names,
        .help =
            "file format (default: the output's extension, else the input's for resize, crop and chains, else png, pfm or npy by type)"),
    OPTION("archive-size", INTEGER, request.archive_size, .value_name = "N", .min = 1,
           .max = INT64_MAX, .help = "the number of samples in each tar, if -o has {part} (10000)"),
    OPTION("drop-fields", TEXT, request.dropped_fields, .value_name = "LIST",
           .help = "leave out these members of each sample, such as txt,xml"),
    OPTION("keep-fields", TEXT, request.kept_fields, .value_name = "LIST",
           .help = "copy these members to a tar even if they seem to hold boxes or masks"),
    OPTION("stack", FLAG, stacks, .help = "write all results as one array, to the .npy file of -o"),
    OPTION("compression", CHOICE, compression, .choices = compressions,
           .help = "the compression effort for PNG and TIFF (fast)"),
    OPTION("quality", INTEGER, quality, .brief_help = "JPEG and WebP quality (90)",
           .value_name = "N", .min = 1, .max = 100, .help = "JPEG and WebP quality (90)"),
    OPTION("subsampling", CHOICE, subsampling, .choices = subsamplings,
           .help = "JPEG chroma subsampling (420; 444 for drawrects)"),
    OPTION("tiff-compression", CHOICE, tiff_compression, .choices = tiff_compressions,
           .help = "how TIFF is compressed (deflate)"),
    OPTION("lossless", FLAG, request.write.lossless_webp, .help = "write WebP without loss"),
    OPTION("background", TEXT, background_text, .value_name = "V",
           .help = "the colour of padding, and the colour that alpha is flattened onto for a"
                   " format without alpha (white)"),
    OPTION("rounding", CHOICE, request.rounding, .choices = roundings,
           .help = "how --cover and --center choose sizes and offsets (nearest)"),
    OPTION("seed", INTEGER, request.seed, .value_name = "N", .max = INT64_MAX,
           .help = "the seed of random crops and flips, which also depend on the input's "
                   "path (0)"),
    OPTION("rects", PATH, rects, .value_name = "RECTS",
           .help = "the boxes to transform with the images and write to --rects-out "
                   "(default: those of a step)"),
    OPTION("rects-out", PATH, request.rects_out, .value_name = "PATH",
           .help =
               "write each result's boxes: COCO (.json), CSV (.csv), or a folder of YOLO files"),
    OPTION("no-shapes", FLAG, request.omits_shapes,
           .help = "write plain boxes, without polygons, masks, rotations or keypoints"),
    OPTION("min-visible", NUMBER, request.min_visible, .value_name = "F",
           .help = "drop a box if a result shows less than this fraction of it (0.1; 0 for a"
                   " shape larger than the result)"),
    OPTION("masks", PATH, request.masks, .value_name = "DIR",
           .help = "the label masks to transform with the images; for archives it may be a "
                   "field, such as seg.png"),
    OPTION("masks-out", PATH, request.masks_out, .value_name = "DIR",
           .help = "write each result's mask here, under the result's name"),
    OPTION("mask-fill", TEXT, mask_fill, .value_name = "V",
           .help = "the value that pads a mask (255)"),
    OPTION("force", FLAG, request.force,
           .help = "let an output replace a file that this run reads, or one that ncvtool "
                   "did not write"),
    OPTION("recursive", FLAG, request.recursive,
           .brief_help = "also take the files in the folders below a folder", .letter = 'r',
           .help = "also take the files in the folders below a folder"),
    SPLIT_OPTION,
    OPTION("files-from", PATH, request.files_from, .value_name = "FILE",
           .help = "read more inputs, one per line; - is standard input"),
    OPTION("null", FLAG, request.nul_separated, .letter = '0',
           .help = "separate that list and the printed paths by NUL"),
    OPTION("skip-existing", FLAG, request.skip_existing,
           .help = "skip the inputs whose outputs already exist with the right format and "
                   "size"),
    OPTION("shard", TEXT, shard, .value_name = "I/N",
           .help = "divide the inputs into N shards and take shard I, counting from 0"),
    OPTION("no-auto-orient", FLAG, request.read.ignore_orientation,
           .help = "ignore EXIF orientation"),
    OPTION("palette-index", FLAG, request.read.palette_index,
           .help = "always read a palette image as indices, and never as colours"),
    OPTION("categorical", FLAG, request.read.is_categorical,
           .help = "treat the samples as classes, which are never blended"),
    OPTION("last-band", CHOICE, last_band, .choices = last_bands,
           .help = "treat the band after grey or RGB as alpha or as data (default: as the "
                   "file says)"),
    OPTION("page", TEXT, page, .value_name = "N|all",
           .help = "read this page of a TIFF, HEIC or AVIF file, counting from 0, or every "
                   "page"),
    OPTION("level", TEXT, level, .value_name = "N|auto",
           .help = "read this level of a slide or map, or the smallest that is large enough"),
    OPTION("input-mpp", NUMBER, input_mpp, .value_name = "F",
           .help = "the microns per pixel of inputs that state no pixel size"),
    OPTION("nodata", TEXT, nodata, .value_name = "V",
           .help = "the no-data value, which may be nan (default: as the file says)"),
    OPTION("strict", FLAG, request.read.is_strict,
           .help = "refuse damaged files that would be read with a warning"),
    OPTION("decoder", CHOICE, decoder, .choices = decoders,
           .help = "stb uses stb_image for every format that it can read (auto)"),
    OPTION("device", TEXT, device, .brief_help = "where to run (auto)", .choices = devices,
           .help =
               "where to run; gpu:N picks one of several (default: $NCVTOOL_DEVICE, else auto)"),
    OPTION("jobs", INTEGER, jobs, .brief_help = "the number of threads (default: all CPUs)",
           .letter = 'j', .value_name = "N", .min = 1, .max = MAX_JOBS,
           .help = "the number of threads (default: the CPUs that this process may use)"),
    OPTION("allocator", CHOICE, request.allocator, .choices = allocators,
           .help = "take buffers from one arena, or each from the system (stack)"),
    OPTION("max-memory", BYTES, request.max_memory, .value_name = "SIZE",
           .help = "limit the memory for the images in progress, such as 8G (default: 80% of"
                   " what is free)"),
    OPTION("max-pixels", INTEGER, max_pixels, .value_name = "N", .min = 1, .max = INT64_MAX,
           .help = "refuse a larger image (2^30; 2^40 for one that is read in strips)"),
    OPTION("dry-run", FLAG, request.dry_run,
           .brief_help = "print what would be written, and write nothing",
           .help = "read headers only; print the outputs and peak_bytes"),
    OPTION("verify", FLAG, request.verify, .help = "also run the plain C kernels, and compare"),
    OPTION("json", FLAG, json, .help = "print a JSON object for each input, instead of paths"),
    OPTION("timing", FLAG, request.times_stages, .help = "print the time of each stage"),
    {0},
};

static bool choose_device(const char *text, Request *request, Report *report) {
    const char *source = text ? "--device" : "NCVTOOL_DEVICE";
    text = text ? text : getenv(source);
    if (!text || strcmp(text, "auto") == 0 || (!*text && *source != '-'))
        return true;
    request->device = strcmp(text, "cpu") == 0 ? DEVICE_CPU : DEVICE_GPU;
    const char *index = strncmp(text, "gpu:", 4) == 0 ? text + 4 : "";
    return request->device == DEVICE_CPU || strcmp(text, "gpu") == 0 ||
           (take_count(&index, &request->gpu_index) && !*index) ||
           fail_as(report, FAILURE_USAGE, "%s takes auto, cpu, gpu or gpu:N, not '%s'", source,
                   text);
}

static bool choose_gpu_start(Request *request, Report *report) {
    const char *text = getenv("NCVTOOL_GPU_START_MS"), *next = text;
    size_t ms = CUDA_START_MS;
    if (text && *text && (!take_count(&next, &ms) || *next))
        return fail_as(report, FAILURE_USAGE, "NCVTOOL_GPU_START_MS takes a whole number, not '%s'",
                       text);
    request->gpu_start_ms = (double)ms;
    return true;
}

static bool choose_strip_rows(Request *request, Report *report) {
    const char *text = getenv("NCVTOOL_STRIP_ROWS"), *next = text;
    return !text || !*text ||
           (take_count(&next, &request->strip_rows) && !*next &&
            request->strip_rows <= INT32_MAX) ||
           fail_as(report, FAILURE_USAGE, "NCVTOOL_STRIP_ROWS takes a whole number, not '%s'",
                   text);
}

static bool choose_shard(const char *text, Request *request, Report *report) {
    const char *next = text;
    request->shard_count = 1;
    return !text ||
           (take_count(&next, &request->shard_index) && *next++ == '/' &&
            take_count(&next, &request->shard_count) && !*next &&
            request->shard_index < request->shard_count) ||
           fail_as(report, FAILURE_USAGE,
                   "--shard takes I/N with I from 0 to N-1, such as 0/4, not '%s'", text);
}

static bool choose_page(const char *text, Request *request, Report *report) {
    const char *next = text;
    request->takes_all_pages = text && strcmp(text, "all") == 0;
    request->read.page_choice = !text                      ? PAGE_ONLY
                                : request->takes_all_pages ? PAGE_NUMBERED
                                                           : PAGE_AS_GIVEN;
    return !text || request->takes_all_pages ||
           (take_count(&next, &request->read.page) && !*next && request->read.page <= UINT16_MAX) ||
           fail_as(report, FAILURE_USAGE, "--page takes a number from 0 to %d, or all, not '%s'",
                   UINT16_MAX, text);
}

static bool choose_level(const CommonOptions *options, Request *request, Report *report) {
    const char *text = options->level, *next = text;
    request->level_choice = !text                       ? LEVEL_NOT_GIVEN
                            : strcmp(text, "auto") == 0 ? LEVEL_AUTO
                                                        : LEVEL_NUMBERED;
    if (request->level_choice == LEVEL_NUMBERED && (!take_count(&next, &request->level) || *next))
        return fail_as(report, FAILURE_USAGE, "--level takes a number from 0 up, or auto, not '%s'",
                       text);
    request->input_mpp = isnan(options->input_mpp) ? 0 : options->input_mpp;
    return isnan(options->input_mpp) || check_microns("--input-mpp", options->input_mpp, report);
}

// A value that is no colour leaves the missing tiles of slides white.
static void choose_colour_of_missing_tiles(Request *request) {
    PixelValue pixel;
    if (request->background &&
        value_to_pixel(
            request->background,
            (Shape){.channels = request->background->channels == 4 ? 4 : 3, .type = SAMPLE_U8}, 0,
            &pixel, &(Report){0}))
        for (size_t c = 0; c < 3; c++)
            request->read.background_darkness[c] = UINT8_MAX - pixel.bytes[c];
}

static bool choose_format(const char *text, Request *request, Report *report) {
    request->format = text ? codec_for_extension(text) : NULL;
    return !text || codec_is_writable(request->format) ||
           fail_as(report, FAILURE_USAGE, "--format takes %s, not '%s'", list_of_writable_formats(),
                   text);
}

static bool choose_nodata(const char *text, NoData *nodata, Report *report) {
    char *end = NULL;
    *nodata = (NoData){
        .is_set = text != NULL, .is_from_option = true, .value = text ? strtod(text, &end) : 0};
    return !text || (end > text && !*end) ||
           fail_as(report, FAILURE_USAGE, "--nodata takes a number or nan, not '%s'", text);
}

static Packing packing_of(const char *output) {
    if (!output || strcasecmp(path_extension(output), "tar") != 0 || is_folder(output))
        return PACKING_NONE;
    return strstr(output, "{archive}") ? PACKING_BY_ARCHIVE
           : strstr(output, "{part}")  ? PACKING_PARTS
                                       : PACKING_TAR;
}

static bool is_array_file(const char *path) {
    return path && strcasecmp(path_extension(path), "npy") == 0;
}

static bool choose_packing(bool stacks, Request *request, Report *report) {
    Packing packing = request->packing = stacks ? PACKING_STACK : packing_of(request->output);
    if (request->archive_size && packing != PACKING_PARTS)
        return fail_as(
            report, FAILURE_USAGE,
            "--archive-size is for a series of tars; give -o a name such as 'out/{part}.tar'");
    request->archive_size = request->archive_size ? request->archive_size : DEFAULT_ARCHIVE_SIZE;
    if (request->kept_fields && !writes_tars(request))
        return fail_as(report, FAILURE_USAGE,
                       "--keep-fields is for the members of a tar; end -o with .tar");
    if (stacks &&
        (!is_array_file(request->output) || (request->masks && !is_array_file(request->masks_out))))
        return fail_as(report, FAILURE_USAGE, "--stack writes one array; give -o a .npy file%s",
                       request->masks ? ", and --masks-out another" : "");
    if (stacks && request->masks &&
        (request->shard_count > 1 || lead_to_one_place(request->output, request->masks_out) ||
         strcmp(request->output, request->masks_out) == 0))
        return fail_as(
            report, FAILURE_USAGE,
            "the array of --masks-out needs a file to itself; give it another name than that of -o, with {shard} in it under --shard");
    if (packing == PACKING_PARTS && request->skip_existing)
        return fail_as(
            report, FAILURE_USAGE,
            "--skip-existing cannot tell which inputs are in which {part}; leave it out, or if the inputs are archives, write a tar for each, with {archive} in -o");
    if (packing && request->skip_existing && request->rects_out)
        return fail_as(
            report, FAILURE_USAGE,
            "--rects-out would lack the boxes of a tar or a stack that --skip-existing skips; leave out --skip-existing");
    return !packing || packing == PACKING_BY_ARCHIVE || request->shard_count == 1 ||
           strstr(request->output, "{shard}") ||
           fail_as(report, FAILURE_USAGE, "each shard writes files of its own; put {shard} in -o");
}

static bool choose_masks(const char *fill, Request *request, Report *report) {
    const char *masks = request->masks, *dot = masks ? strrchr(masks, '.') : NULL;
    request->masks_are_fields = masks && !strchr(masks, '/') && !is_folder(masks) &&
                                codec_for_extension(dot ? dot + 1 : masks);
    bool go_into_tar = masks && writes_tars(request);
    if (go_into_tar && request->masks_out &&
        (strchr(request->masks_out, '/') || !strchr(request->masks_out, '.')))
        return fail_as(
            report, FAILURE_USAGE,
            "masks go into the tar with their results; leave out --masks-out, or give it the name of their field, such as seg.png");
    if (!go_into_tar && !request->keeps_results && !request->masks != !request->masks_out)
        return fail_as(
            report, FAILURE_USAGE,
            "--masks and --masks-out go together; give --masks a folder of masks to read, and --masks-out a folder to write to");
    if (!request->masks)
        return !fill || fail_as(report, FAILURE_USAGE, "--mask-fill is for --masks; leave it out");
    request->has_mask_fill = fill != NULL;
    return value_parse(&request->mask_fill, fill ? fill : "255", "--mask-fill", report);
}

static void choose_write_options(const CommonOptions *options, Request *request) {
    WriteOptions *write = &request->write;
    write->has_chosen_quality = options->quality != UNCHOSEN;
    write->has_chosen_chroma = options->subsampling != UNCHOSEN;
    request->given_write_options =
        (write->has_chosen_quality ? WRITE_QUALITY : 0) |
        (write->has_chosen_chroma ? WRITE_SUBSAMPLING : 0) |
        (options->compression != UNCHOSEN ? WRITE_EFFORT : 0) |
        (options->tiff_compression != UNCHOSEN ? WRITE_TIFF_COMPRESSION : 0) |
        (write->lossless_webp ? WRITE_LOSSLESS : 0);
    write->lossless_webp |= request->read.is_categorical;
    write->compresses_harder = options->compression == COMPRESSION_SMALL;
    write->tiff_compression = options->tiff_compression == UNCHOSEN
                                  ? TIFF_DEFLATE
                                  : (TiffCompression)options->tiff_compression;
    write->jpeg_quality = write->has_chosen_quality ? (int)options->quality : DEFAULT_QUALITY;
    write->jpeg_full_chroma = options->subsampling == SUBSAMPLING_444;
}

// Paths printed after such an output would end up inside the image.
static bool is_another_name_for_stdout(const char *path) {
    return strcmp(path, "/dev/stdout") == 0 || strcmp(path, "/dev/fd/1") == 0 ||
           strcmp(path, "/proc/self/fd/1") == 0;
}

bool make_request(CommonOptions *options, Request *request, Report *report) {
    *request = options->request;
    request->read.max_pixels =
        options->max_pixels ? (uint64_t)options->max_pixels : DEFAULT_MAX_PIXELS;
    if (options->last_band != UNCHOSEN)
        request->read.last_band = options->last_band ? LAST_BAND_DATA : LAST_BAND_ALPHA;
    request->read.prefer_stb = options->decoder == DECODER_STB;
    choose_write_options(options, request);
    request->threads =
        options->jobs ? (size_t)options->jobs : min_size(cpu_usable_count(), MAX_JOBS);
    request->background = options->background_text ? &options->background : NULL;
    if (request->output && is_another_name_for_stdout(request->output))
        request->output = "-";

    if (request->min_visible < 0 || request->min_visible > 1)
        return fail_as(report, FAILURE_USAGE, "--min-visible takes a share from 0 to 1, not %g",
                       request->min_visible);
    if (request->force && request->skip_existing)
        return fail_as(report, FAILURE_USAGE,
                       "--force and --skip-existing contradict each other; drop one of them");
    if (options->json && is_standard_stream(request->output))
        return fail_as(report, FAILURE_USAGE,
                       "--json and -o - both need standard output; drop one of them");
    if (options->background_text &&
        !value_parse(&options->background, options->background_text, "--background", report))
        return false;
    choose_colour_of_missing_tiles(request);
    return choose_format(options->format, request, report) &&
           choose_level(options, request, report) && choose_page(options->page, request, report) &&
           choose_nodata(options->nodata, &request->read.nodata, report) &&
           choose_shard(options->shard, request, report) &&
           choose_packing(options->stacks, request, report) &&
           choose_masks(options->mask_fill, request, report) &&
           choose_device(options->device, request, report) && choose_gpu_start(request, report) &&
           choose_strip_rows(request, report);
}
