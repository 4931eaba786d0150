#include "ops/conversion.h"

#include <inttypes.h>

#include "kernels/rechannel.h"
#include "ops/conversion_plan.h"

static void *alloc_zeroed(Executor *exec, size_t bytes) {
    void *memory = exec_alloc(exec, bytes);
    exec_set_bytes(exec, memory, 0, bytes);
    return memory;
}

// Leaves `result` as it is while counting and after a failure.
static void fetch(Executor *exec, void *result, const void *on_device, size_t bytes) {
    Executor *host = exec_host(exec);
    size_t mark = exec_mark(host);
    void *on_host = exec_alloc(host, bytes);
    exec_copy(exec, on_host, on_device, bytes);
    if (exec_wait(exec))
        memcpy(result, on_host, bytes);
    exec_release(host, mark);
}

// Without `advice`, clamping earns no warning.
static Image run_conversion(Executor *exec, const Image *source, SampleType type,
                            Conversion conversion, const char *advice) {
    Shape shape = source->shape;
    if (shape.type == type && conversion.mapping == MAPPING_CAST)
        return *source;
    shape.type = type;
    Image target = exec_alloc_image(exec, shape);
    size_t mark = exec_mark(exec);
    uint64_t clamped = 0, *counter = alloc_zeroed(exec, sizeof *counter);
    KERNELS(exec, convert)->convert(exec, source, &target, &conversion, counter);
    if (advice && conversion_may_clamp(&conversion, source->shape.type, type))
        fetch(exec, &clamped, counter, sizeof clamped);
    exec_release(exec, mark);
    if (clamped)
        add_warning(exec->report, "%" PRIu64 " %s clamped to fit %s; %s", clamped,
                    clamped == 1 ? "sample was" : "samples were", sample_type_names[type], advice);
    return target;
}

static const char use_rescale[] = "convert --rescale maps full range to full range instead";

Image cast_image(Executor *exec, const Image *source, SampleType type) {
    return run_conversion(exec, source, type, plan_cast(source->shape.type, type), use_rescale);
}

Image scale_image(Executor *exec, const Image *source, SampleType type, double scale,
                  double offset) {
    return run_conversion(exec, source, type, plan_scale(source->shape.type, type, scale, offset),
                          use_rescale);
}

Image rescale_image(Executor *exec, const Image *source, SampleType type) {
    return run_conversion(exec, source, type, plan_rescale(source->shape.type, type),
                          "--rescale is for samples within the full range, --normalize for any");
}

Image stretch_image(Executor *exec, const Image *source, double white, SampleType type) {
    return run_conversion(exec, source, type, plan_stretch(source->shape.type, white, type),
                          "they exceed the file's maxval, so use --normalize");
}

Image normalize_image(Executor *exec, const Image *source, SampleType type) {
    size_t mark = exec_mark(exec);
    Extremes extremes = {0}, *found = alloc_zeroed(exec, sizeof *found);
    KERNELS(exec, extremes)->find(exec, source, found);
    fetch(exec, &extremes, found, sizeof extremes);
    exec_release(exec, mark);
    return run_conversion(exec, source, type, plan_normalize(source->shape, type, extremes), NULL);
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
