#include "ops/scan.h"

#include <float.h>

#include "kernels/fill.h"
#include "kernels/nodata.h"
#include "kernels/planes.h"
#include "kernels/scan_terms.h"
#include "ops/conversion.h"
#include "ops/scan_sums.h"
#include "ops/validity.h"

enum {
    ALIGNING_PIXELS = 32,
    MIN_WIDTH_TO_ALIGN = 512,
};

// The kernels compute only inclusive scans. An exclusive or padded result is a view of the same
// buffer that starts one step earlier, in a border that is filled with the identity.
typedef struct {
    Image inclusive, result;
} ScanTable;

static ScanTable alloc_table(Executor *exec, const ScanSettings *settings, Shape shape,
                             uint64_t identity) {
    if (!settings->exclusive && !settings->pad) {
        Image image = exec_alloc_image(exec, shape);
        return (ScanTable){image, image};
    }
    PixelValue value = {{0}};
    for (size_t c = 0; c < shape.channels; c++)
        memcpy(value.bytes + c * sample_bytes(shape.type), &identity, sample_bytes(shape.type));
    const FillKernels *kernels = KERNELS(exec, fill);
    // A margin of one pixel would do, but kernels write faster to rows that start a cache line.
    size_t margin = shape.width < MIN_WIDTH_TO_ALIGN ? 1 : ALIGNING_PIXELS;

    if (settings->axis == AXIS_FLAT) {
        // With no gaps between rows, the pixel after a row's last is the next row's first.
        Image line = exec_alloc_image(exec, resized(shape, margin + shape.width * shape.height, 1));
        Image first = image_window(&line, margin - 1, 0, 1, 1);
        kernels->fill(exec, &first, &value);
        line.pitch = row_bytes(shape);
        return (ScanTable){image_window(&line, margin, 0, shape.width, shape.height),
                           image_window(&line, margin - 1, 0, shape.width, shape.height)};
    }
    size_t left = settings->axis != AXIS_Y, top = settings->axis != AXIS_X;
    Image room =
        exec_alloc_image(exec, resized(shape, left * margin + shape.width, top + shape.height));
    Image whole =
        image_window(&room, left * (margin - 1), 0, left + shape.width, top + shape.height);
    Image first_row = image_window(&whole, 0, 0, whole.shape.width, 1);
    Image first_column = image_window(&whole, 0, 0, 1, whole.shape.height);
    if (top)
        kernels->fill(exec, &first_row, &value);
    if (left)
        kernels->fill(exec, &first_column, &value);
    return (ScanTable){image_window(&whole, left, top, shape.width, shape.height),
                       settings->pad ? whole
                                     : image_window(&whole, 0, 0, shape.width, shape.height)};
}

static Image scan_into(Task *task, const Image *input, const ScanSettings *settings,
                       SampleType type) {
    Shape shape = input->shape;
    ScanOperation operation = settings->squared ? SCAN_SUM_OF_SQUARES : settings->operation;
    uint64_t identity = scan_coding(operation, shape.type, type).identity;
    shape.type = type;
    ScanTable table = alloc_table(task->exec, settings, shape, identity);
    KERNELS(task->exec, scan)->scan(task->exec, input, &table.inclusive, settings->axis, operation);
    return table.result;
}

// Integers are added as integers wherever that is possible, and rounded once if floats are wanted.
static SampleType type_to_add_in(Sums sums, SampleType wanted) {
    if (!sample_is_float(wanted) || (wanted == SAMPLE_F64 && sums_fit(sums, wanted)))
        return wanted;
    return default_sum_type(sums);
}

// Returns how far each sample may differ under --verify. Two f64 sums that differ slightly may also
// round to different values afterwards.
static Image tolerance_of(Task *task, const Image *input, const ScanSettings *settings, Sums sums,
                          const Image *result) {
    Shape shape = input->shape;
    shape.type = SAMPLE_F64;
    ScanTable bounds = alloc_table(task->exec, settings, shape, 0);
    bound_sum_errors(task->exec, sums, input, &bounds.inclusive);
    SampleType type = result->shape.type;
    if (type == SAMPLE_F64 || !exec_is_live(task->exec))
        return bounds.result;
    for (size_t y = 0; y < result->shape.height; y++)
        for (size_t i = 0; i < row_samples(result->shape); i++) {
            double value = sample_as_double(type, image_row(result, y) + i * sample_bytes(type));
            double *bound = (double *)image_row(&bounds.result, y) + i;
            *bound = type == SAMPLE_F32 ? *bound + fabs(value) * FLT_EPSILON + FLT_TRUE_MIN : 1;
        }
    return bounds.result;
}

static bool choose_type(const ScanSettings *settings, Sums sums, SampleType *type, Report *report) {
    *type = settings->operation == SCAN_SUM ? default_sum_type(sums) : sums.input.type;
    if (settings->type == TYPE_BY_WORST_CASE)
        return true;
    SampleType chosen = (SampleType)settings->type;
    if (!sample_is_float(chosen) && !sums_fit(sums, chosen))
        return fail(report, "sums of %s%zux%zu %s samples could overflow %s; use --type %s",
                    sums.squared ? "the squares of " : "", sums.input.width, sums.input.height,
                    sample_type_names[sums.input.type], sample_type_names[chosen],
                    sample_type_names[*type]);
    *type = chosen;
    return true;
}

typedef struct {
    Image values, tolerance;
} Scanned;

static Scanned scan_plane(Task *task, const Image *plane, const ScanSettings *settings, Sums sums,
                          SampleType type) {
    bool adds = settings->operation == SCAN_SUM;
    SampleType scanned_type = adds ? type_to_add_in(sums, type) : type;
    Image table = scan_into(task, plane, settings, scanned_type);
    Scanned scanned = {.values = cast_image(task->exec, &table, type)};
    if (task->is_reference && adds && scanned_type == SAMPLE_F64 && !sums_fit(sums, SAMPLE_F64))
        scanned.tolerance = tolerance_of(task, plane, settings, sums, &scanned.values);
    return scanned;
}

static Scanned scan_bands(Task *task, const ScanSettings *settings, Sums sums, SampleType type) {
    Executor *exec = task->exec;
    const Image *input = &task->input.pixels;
    Shape bands = with_channels(input->shape, band_count(input->shape, task->input.metadata.roles));
    Scanned all = {0};
    for (size_t first = 0; first < bands.channels; first += MAX_CHANNELS) {
        size_t mark = exec_mark(exec), count = channels_in_plane(bands, first);
        Image plane = take_channels(exec, input, first, count);
        Scanned own = scan_plane(task, &plane, settings, sums, type);
        if (count == bands.channels)
            return own;
        if (!first)
            all.values = exec_alloc_image(exec, with_channels(own.values.shape, bands.channels));
        if (!first && own.tolerance.shape.width)
            all.tolerance =
                exec_alloc_image(exec, with_channels(own.tolerance.shape, bands.channels));
        copy_channels(exec, &own.values, 0, &all.values, first, count);
        copy_channels(exec, &own.tolerance, 0, &all.tolerance, first, own.tolerance.shape.channels);
        if (first)
            exec_release(exec, mark);
    }
    return all;
}

static void apply(const void *untyped_settings, Task *task) {
    const ScanSettings *settings = untyped_settings;
    Executor *exec = task->exec;
    const Metadata *input = &task->input.metadata;
    Sums sums = {.input = task->input.whole, .axis = settings->axis, .squared = settings->squared};
    SampleType type, input_type = sums.input.type;
    if (!choose_type(settings, sums, &type, exec->report))
        return;
    bool adds = settings->operation == SCAN_SUM;
    SkippedSample skipped = skipped_in(input, sums.input);
    if (skips_any(skipped))
        KERNELS(exec, nodata)
            ->replace(exec, &task->input.pixels, skipped,
                      adds ? 0 : scan_coding(settings->operation, input_type, input_type).identity);
    Scanned scanned = scan_bands(task, settings, sums, type);
    Image image = scanned.values;
    if (task->format && task->format->takes_previews && image.shape.channels <= MAX_CHANNELS &&
        !(task->format->capacity.types & ONLY(type))) {
        add_warning(exec->report,
                    "%s cannot hold %s, so this is a 16-bit picture of the result, stretched to "
                    "the full range; write .npy to keep the values",
                    task->format->title, sample_type_names[type]);
        image = normalize_image(exec, &image, SAMPLE_U16);
        // Sums of alpha would make the picture nearly invisible, so it becomes opaque.
        if (adds && has_extra_channel(image.shape)) {
            Image colours = rechannel_image(exec, &image, image.shape.channels - 1);
            image = rechannel_image(exec, &colours, image.shape.channels);
        }
    }
    Result *result = add_result(task, image, NO_LEVEL);
    if (!result)
        return;
    result->tolerance = scanned.tolerance;
    if (settings->pad)
        placement_shift(&result->frame.placement, 1, 1);
    Metadata *metadata = &result->frame.metadata;
    if (adds || image.shape.type != input_type)
        return;
    // A running minimum or maximum is one of the samples, or the identity, which need not be an
    // index.
    *metadata = metadata_after(
        settings->exclusive || skips_any(skipped) ? VALUES_COLOURED : VALUES_PAINTED, *input);
    metadata->roles.has_mask = false;
    // The identity stays wherever no valid sample has come yet.
    uint64_t identity = scan_coding(settings->operation, input_type, input_type).identity;
    metadata->nodata.is_set = skips_any(skipped);
    metadata->nodata.value = value_of_bits(input_type, identity);
}

const Operation scan_operation = {.effect = maps_values, .apply = apply};
