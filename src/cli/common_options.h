// The options that do not belong to one command.
#pragma once

#include "commands/job.h"
#include "ops/box_source.h"

typedef struct {
    bool help, version, verbose, quiet;

    const char *files_from, *output, *format, *device, *shard, *nodata, *background;
    bool nul_separated, recursive, skip_existing, force;
    int64_t quality, jobs, max_pixels, page;
    int compression, subsampling, decoder, allocator, tiff_compression;
    size_t max_memory;
    bool no_auto_orient, palette_index, strict, fast_jpeg, lossless;
    bool dry_run, verify, json, timing;
    const char *then, *rects, *rects_out;
    double min_visible;
    BoxSource carried; // for --rects
} CommonOptions;

extern const CommonOptions common_defaults;
extern const Option general_options[], image_options[];
// How --rects is read. They are set in `carried`.
extern const Option carried_options[];

// Checks the options against each other, and fills in the job.
bool apply_common_options(const CommonOptions *options, Job *job, Report *report);

// Settles the defaults that the command's `prepare` has a say in.
WriteOptions write_options(const CommonOptions *options, const Invocation *invocation);
