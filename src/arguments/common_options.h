// The options that do not belong to one command.
#pragma once

#include "commands/job.h"

typedef struct {
    Request request; // The options that need no translation are set here directly.

    bool help, helps_with_all, version, verbose, quiet, json, stacks;
    const char *format, *device, *shard, *nodata, *background_text, *then, *rects, *page;
    const char *mask_fill, *level;
    double input_mpp; // It is NAN until given.
    int split;
    int64_t quality, jobs, max_pixels;
    int decoder;
    int compression, tiff_compression, subsampling, last_band; // Each is negative until given.
    Value background;
    BoxSource carried; // This is for --rects.
} CommonOptions;

extern const CommonOptions common_defaults;
extern const Option general_options[], image_options[];
// These say how --rects is read, and are set in `carried`.
extern const Option carried_options[];

// Checks the options against each other and against the environment. The request refers to them.
bool make_request(CommonOptions *options, Request *request, Report *report);
