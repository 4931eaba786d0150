#include "ops/conversion.h"

#include <inttypes.h>

#include "kernels/rechannel.h"
#include "ops/conversion_plan.h"

static void *alloc_zeroed(Executor *exec, size_t bytes) {
    void *memory = exec_alloc(exec, bytes);
    exec_set_bytes(exec, memory, 0, bytes);
    return memory;
}

// Returns a copy in the host's arena, which a later HostStep can read.
static const void *fetch(Executor *exec, const void *on_device, size_t bytes) {
    void *on_host = exec_alloc(exec_host(exec), bytes);
    exec_copy(exec, on_host, on_device, bytes);
    return on_host;
}

typedef struct {
    const uint64_t *count;
    SampleType type;
    const char *advice;
} Clamping;

static void warn_of_clamping(Executor *exec, const void *context) {
    const Clamping *clamping = context;
    uint64_t count = *clamping->count;
    if (count && exec->works_on_parts)
        add_warning(exec->report, "samples were clamped to fit %s; %s",
                    sample_type_names[clamping->type], clamping->advice);
    else if (count)
        add_warning(exec->report, "%" PRIu64 " %s clamped to fit %s; %s", count,
                    count == 1 ? "sample was" : "samples were", sample_type_names[clamping->type],
                    clamping->advice);
}

static Image alloc_as(Executor *exec, Shape shape, SampleType type) {
    shape.type = type;
    return exec_alloc_image(exec, shape);
}

static Image run_conversion(Executor *exec, const Image *source, SampleType type,
                            Conversion conversion, const char *advice) {
    if (source->shape.type == type && conversion.mapping == MAPPING_CAST)
        return *source;
    Image target = alloc_as(exec, source->shape, type);
    uint64_t *counter = alloc_zeroed(exec, sizeof *counter);
    KERNELS(exec, convert)->convert(exec, source, &target, &conversion, counter);
    if (conversion_may_clamp(&conversion, source->shape.type, type)) {
        Clamping clamping = {
            .count = fetch(exec, counter, sizeof *counter), .type = type, .advice = advice};
        exec_finally(exec, warn_of_clamping, &clamping, sizeof clamping);
    }
    return target;
}

static const char use_rescale[] = "to map full range to full range instead, use convert --rescale";

Image cast_image(Executor *exec, const Image *source, SampleType type) {
    return run_conversion(exec, source, type, plan_cast(source->shape.type, type), use_rescale);
}

Image scale_image(Executor *exec, const Image *source, SampleType type, double scale,
                  double offset) {
    return run_conversion(exec, source, type, plan_scale(source->shape.type, type, scale, offset),
                          use_rescale);
}

Image rescale_image(Executor *exec, const Image *source, SampleType type) {
    return run_conversion(
        exec, source, type, plan_rescale(source->shape.type, type),
        "--rescale expects samples within the type's full range, so use --normalize instead");
}

Image stretch_image(Executor *exec, const Image *source, double white, SampleType type) {
    return run_conversion(exec, source, type, plan_stretch(source->shape.type, white, type),
                          "they exceed the file's maxval, so use --normalize instead");
}

typedef struct {
    Image source, target;
    const Extremes *extremes;
    uint64_t *counter;
} Normalizing;

static void stretch_to_extremes(Executor *exec, const void *context) {
    const Normalizing *job = context;
    Conversion conversion =
        plan_normalize(job->source.shape, job->target.shape.type, *job->extremes);
    KERNELS(exec, convert)->convert(exec, &job->source, &job->target, &conversion, job->counter);
}

Image normalize_image(Executor *exec, const Image *source, SampleType type) {
    Normalizing job = {.source = *source, .target = alloc_as(exec, source->shape, type)};
    job.counter = alloc_zeroed(exec, sizeof *job.counter);
    Extremes *found = alloc_zeroed(exec, sizeof *found);
    KERNELS(exec, extremes)->find(exec, source, found);
    job.extremes = fetch(exec, found, sizeof *found);
    exec_then(exec, stretch_to_extremes, &job, sizeof job);
    return job.target;
}

Image normalize_to_range(Executor *exec, const Image *source, SampleType type, Extremes range) {
    Normalizing job = {
        .source = *source, .target = alloc_as(exec, source->shape, type), .extremes = &range};
    job.counter = alloc_zeroed(exec, sizeof *job.counter);
    stretch_to_extremes(exec, &job);
    return job.target;
}

typedef struct {
    Image on_host;
    RangeRule rule;
    Extremes *range;
} RangeSearch;

static void search_range(Executor *exec, const void *context) {
    const RangeSearch *search = context;
    RangeFinder finder = {0};
    do
        range_take(&finder, &search->rule, &search->on_host, exec->report);
    while (!failed(exec->report) &&
           range_end_pass(&finder, &search->rule, search->on_host.shape.type));
    *search->range = finder.range;
    range_release(&finder);
}

Image normalize_by_rule(Executor *exec, const Image *source, SampleType type, const Image *judged,
                        RangeRule rule) {
    RangeSearch search = {.on_host = exec_download_image(exec, judged), .rule = rule};
    search.range = exec_alloc(exec_host(exec), sizeof *search.range);
    Normalizing job = {
        .source = *source, .target = alloc_as(exec, source->shape, type), .extremes = search.range};
    job.counter = alloc_zeroed(exec, sizeof *job.counter);
    exec_then(exec, search_range, &search, sizeof search);
    exec_then(exec, stretch_to_extremes, &job, sizeof job);
    return job.target;
}

Image rechannel_image(Executor *exec, const Image *source, size_t channels) {
    Shape shape = source->shape;
    if (shape.channels == channels)
        return *source;
    shape.channels = channels;
    Image target = exec_alloc_image(exec, shape);
    KERNELS(exec, rechannel)->rechannel(exec, source, &target);
    return target;
}
