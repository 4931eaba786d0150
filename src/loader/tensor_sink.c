#include "loader/tensor_sink.h"

#include <stdatomic.h>

#include "loader/pipeline.h"

static const char changed[] = "the file changed while it was read";

static Pipeline *pipeline_of(const InputSink *sink) {
    return (Pipeline *)((char *)sink->run - offsetof(Pipeline, run.outputs));
}

static Place *place_of(const InputSink *sink) {
    return queue_place(&pipeline_of(sink)->queue, sink->outcome->index);
}

// Results are handed out from the top of the input down, as a streamed input gives them.
static int compare_results(const void *a, const void *b, void *context) {
    const Result *results = context;
    uint32_t one = *(const uint32_t *)a, other = *(const uint32_t *)b;
    double first = results[one].frame.placement.seen_to[1],
           second = results[other].frame.placement.seen_to[1];
    return first != second ? (first > second) - (first < second) : compare_u32(a, b);
}

static bool check_mask(const InputSink *sink, Report *report) {
    check_masks_fit(sink, report);
    Shape shape = failed(report) ? (Shape){0} : sink->mask->task.results.items->frame.whole;
    return !failed(report) &&
           ((shape.channels == 1 && shape.type <= SAMPLE_S32) ||
            fail(report,
                 "its mask has %zu channels of %s, but a tensor of masks takes one class a pixel; "
                 "save the masks as grey or palette images",
                 shape.channels, sample_type_names[shape.type]));
}

static void add_sample(const InputSink *sink, Record *record, uint32_t result, Report *report) {
    Pipeline *pipeline = pipeline_of(sink);
    Place *place = place_of(sink);
    const Frame *frame = &counted_input(sink)->task.results.items[result].frame;
    StagedSample sample = {
        .record = record,
        .image.shape = frame->whole,
        .mask.shape = sink->mask ? sink->mask->task.results.items[result].frame.whole : (Shape){0},
        .origin = {(int64_t)frame->name.x, (int64_t)frame->name.y},
        .first_box = record->boxes.count,
        .turn = place->entry.turn,
        .ordinal = place->sample_count};
    if (pipeline->maker.has_boxes)
        add_box_rows(&pipeline->classes, &sink->outcome->carried_boxes, &frame->placement,
                     sink->run->job->request.min_visible, &record->boxes, report);
    sample.box_count = record->boxes.count - sample.first_box;
    record->users++;
    place->wanted_bytes += staged_bytes(sample.image.shape) + staged_bytes(sample.mask.shape);
    place->sample_of_result[result] = (uint32_t)place->sample_count;
    place->samples[place->sample_count++] = sample;
}

static void list_samples(const InputSink *sink, size_t count, Report *report) {
    Place *place = place_of(sink);
    const QueueEntry *entry = &place->entry;
    const Results *results = &counted_input(sink)->task.results;
    // The second half of this array is the results in order.
    place->sample_of_result = array_of_zeros(2 * results->count, sizeof(uint32_t), report);
    place->samples = array_of_zeros(count, sizeof *place->samples, report);
    Record *record = failed(report) ? NULL
                                    : record_create(entry->input.path, entry->index, entry->label,
                                                    entry->sample, entry->member, report);
    if (!record)
        return;
    uint32_t *order = place->sample_of_result + results->count;
    for (uint32_t i = 0; i < results->count; i++) {
        place->sample_of_result[i] = NO_NAME;
        order[i] = i;
    }
    qsort_r(order, results->count, sizeof *order, compare_results, results->items);
    for (size_t i = 0; i < count; i++)
        add_sample(sink, record, order[entry->skip + i], report);
    place->samples[count - 1].is_last = true;
    place->result_count = results->count;
    record_release(record);
}

// Results that cannot be handed out while their input is read are all staged at once.
static bool check_results_fit(const Pipeline *pipeline, const Place *place, Report *report) {
    Footprint limit = budget_limit((Budget *)&pipeline->run.budget);
    size_t most = pipeline->maker.gpu == NO_GPU ? limit.host : limit.device;
    return place->may_flow || place->sample_count == 1 || place->wanted_bytes <= most ||
           fail(blame_system(report),
                "its %zu results have to be held at once; raise max_memory to %zuM",
                place->sample_count, divide_up(place->wanted_bytes / 2 * 3, 1 << 20));
}

// This runs again for an input that was postponed, or that is tried again.
static void plan(InputSink *sink, Report *report) {
    Pipeline *pipeline = pipeline_of(sink);
    Place *place = place_of(sink);
    const QueueEntry *entry = &place->entry;
    size_t all = counted_input(sink)->task.results.count;
    size_t count = entry->count ? 0 : min_size(all - min_size(entry->skip, all), entry->take);
    if (entry->count)
        *entry->count = (uint32_t)all;
    if (pipeline->maker.is_single && all != 1)
        fail_as(report, FAILURE_USAGE,
                "the steps give %zu results for it, but reading gives one; use a loader", all);
    else if (all && !entry->take)
        fail(report, "it had no results when the loader was opened; open the loader again");
    else if (place->samples && all != place->result_count)
        fail(report, "%s", changed);
    else if (count && !place->samples && (!sink->mask || check_mask(sink, report)))
        list_samples(sink, count, report);
    if (failed(report) || place->has_room)
        return;
    // A mask is read after its whole image, so nothing could be handed out on the way.
    place->may_flow = sink->outcome->piece->is_streamed && !sink->mask && count > 1;
    sink->outcome->skipped = !check_results_fit(pipeline, place, report) ||
                             !queue_find_room(&pipeline->queue, place) || !count;
}

static void stage(const InputSink *sink, size_t index, bool is_mask, const Image *pixels,
                  Executor *exec) {
    Pipeline *pipeline = pipeline_of(sink);
    Place *place = place_of(sink);
    uint32_t sample = place->sample_of_result[index];
    if (sample == NO_NAME || (place->flows && !queue_begin_result(&pipeline->queue, place, sample)))
        return;
    Staged *staged = is_mask ? &place->samples[sample].mask : &place->samples[sample].image;
    if (pipeline->queue.is_halted)
        fail_as(exec->report, FAILURE_CANCELLED, "the loader was stopped");
    else if (!same_shape(staged->shape, pixels->shape))
        fail(exec->report, "%s", changed);
    else if (staged->chunk || staging_take(&pipeline->staging, staged, exec->report))
        KERNELS(exec, tensor)->pack(exec, pixels, staged->data);
}

static void copy_out(Sink *sink, size_t index, const Image *pixels, Executor *exec) {
    stage((InputSink *)sink, index, false, pixels, exec);
}

static void copy_mask_out(Sink *sink, size_t index, const Image *pixels, Executor *exec) {
    stage(owner_of_mask_sink(sink), index, true, pixels, exec);
}

static void put(Sink *sink, size_t index, const Result *result, const EncodedFile *file,
                Report *report) {
    (void)result, (void)file, (void)report;
    Place *place = place_of((InputSink *)sink);
    if (place->flows && place->sample_of_result[index] != NO_NAME)
        queue_end_result(&pipeline_of((InputSink *)sink)->queue, place,
                         place->sample_of_result[index]);
}

static void put_mask(Sink *sink, size_t index, const Result *result, const EncodedFile *file,
                     Report *report) {
    (void)sink, (void)index, (void)result, (void)file, (void)report;
}

const SinkKind tensor_sink = {.plan = plan,
                              .put = put,
                              .put_mask = put_mask,
                              .copy_out = copy_out,
                              .copy_mask_out = copy_mask_out};

// An input that is only counted gives its warnings when it is read again.
void note_outcome(void *pipeline, const Outcome *outcome) {
    Place *place = queue_place(&((Pipeline *)pipeline)->queue, outcome->index);
    const Report *report = &outcome->report;
    if (place->must_wait)
        return;
    for (size_t i = 0; i < report->warning_count && !place->entry.count; i++)
        log_about(LOG_WARNING, outcome->input, "%s", report->warnings[i]);
    if (failed(report))
        place->fault = fault_of(report, outcome->input);
}
