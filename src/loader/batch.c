#include "loader/batch.h"

#include <stdatomic.h>

enum {
    BOX_COLUMNS = 6,
    HOST_PARTS = PART_COUNT - NCV_HOST_LABELS,
};

static bool check_alike(const StagedSample *samples, size_t count, Report *report) {
    Shape first = samples->image.shape;
    for (size_t i = 1; i < count; i++) {
        Shape own = samples[i].image.shape;
        if (own.width != first.width || own.height != first.height)
            return fail_as(
                report, FAILURE_USAGE,
                "the results of a batch must have one size, but %.300s gives %zux%zu and "
                "%.300s gives %zux%zu; end the steps with one that fixes the size, such as "
                "resize --size 224x224, or take batches of 1",
                samples->record->name, first.width, first.height, samples[i].record->name,
                own.width, own.height);
    }
    return true;
}

static BatchPart part_of(Element element, size_t dimensions, const size_t *shape) {
    BatchPart part = {.kind = element == ELEMENT_U8     ? NUMBER_UNSIGNED
                              : element == ELEMENT_S32  ? NUMBER_SIGNED
                              : element == ELEMENT_BF16 ? NUMBER_BFLOAT
                                                        : NUMBER_FLOAT,
                      .number_bytes = element_bytes(element),
                      .dimensions = dimensions};
    for (size_t i = 0; i < dimensions; i++)
        part.shape[i] = (int64_t)shape[i];
    return part;
}

static BatchPart whole_numbers(int64_t *numbers, size_t rows, size_t columns) {
    return (BatchPart){.data = numbers,
                       .kind = NUMBER_SIGNED,
                       .number_bytes = sizeof *numbers,
                       .dimensions = columns > 1 ? 2 : 1,
                       .shape = {(int64_t)rows, (int64_t)columns}};
}

static size_t padded_bytes(const BatchPart *part) {
    size_t bytes = part->number_bytes;
    for (size_t i = 0; i < part->dimensions; i++)
        bytes *= (size_t)part->shape[i];
    return round_up(bytes, MAX_ALIGNMENT);
}

// Takes `bytes` from `*next` on, at the alignment that DLPack asks for.
static void *take_aligned(uint8_t **next, size_t bytes) {
    uint8_t *start = *next + -(uintptr_t)*next % MAX_ALIGNMENT;
    *next = start + bytes;
    return start;
}

// Returns the batch with the parts that are on the host, which lie behind it in one block.
static NcvBatch *describe(const BatchMaker *maker, const StagedSample *samples, size_t count,
                          Report *report) {
    size_t box_count = 0;
    bool has_labels = maker->has_labels, has_fields = maker->has_fields;
    for (size_t i = 0; i < count; i++) {
        box_count += samples[i].box_count;
        has_labels |= samples[i].record->label != NO_LABEL;
        has_fields |= samples[i].record->field_count > 0;
    }
    size_t column_bytes = count * sizeof(int64_t),
           box_bytes = box_count * BOX_COLUMNS * sizeof(float);
    NcvBatch *batch = array_of_zeros(1,
                                     sizeof *batch + count * sizeof(Record *) + 4 * column_bytes +
                                         box_bytes + (size_t)HOST_PARTS * MAX_ALIGNMENT,
                                     report);
    if (!batch)
        return NULL;
    *batch = (NcvBatch){.users = 1, .gpu = maker->gpu, .has_fields = has_fields, .count = count};
    uint8_t *next = (uint8_t *)(batch->records + count);
    int64_t *indices = take_aligned(&next, column_bytes);
    int64_t *labels = take_aligned(&next, column_bytes);
    int64_t *origins = take_aligned(&next, 2 * column_bytes);
    float *boxes = take_aligned(&next, box_bytes), *row = boxes;
    for (size_t i = 0; i < count; i++) {
        Record *record = batch->records[i] = samples[i].record;
        record->users++;
        indices[i] = record->index;
        labels[i] = record->label;
        memcpy(origins + 2 * i, samples[i].origin, sizeof samples[i].origin);
        for (size_t k = 0; k < samples[i].box_count; k++, row += BOX_COLUMNS) {
            row[0] = (float)i;
            memcpy(row + 1, &record->boxes.items[samples[i].first_box + k], sizeof(BoxRow));
        }
    }
    BatchPart *parts = batch->parts;
    parts[NCV_INDICES] = whole_numbers(indices, count, 1);
    parts[NCV_HOST_LABELS] = whole_numbers(has_labels ? labels : NULL, count, 1);
    parts[NCV_ORIGINS] = whole_numbers(maker->has_origins ? origins : NULL, count, 2);
    parts[NCV_BOXES] = part_of(ELEMENT_F32, 2, (size_t[]){box_count, BOX_COLUMNS});
    parts[NCV_BOXES].data = maker->has_boxes ? boxes : NULL;
    return batch;
}

// One launch takes a run of samples of one type, which is usually the whole batch.
static void gather(Executor *exec, TensorFormat format, const StagedSample *samples, size_t count,
                   bool takes_masks, uint8_t *target) {
    TensorGather job = {.format = format, .target = target};
    for (size_t i = 0; i <= count && exec_is_live(exec); i++) {
        const Staged *next = i == count ? NULL : takes_masks ? &samples[i].mask : &samples[i].image;
        if (job.count &&
            (!next || job.count == MAX_GATHERED || next->shape.type != job.shape.type)) {
            KERNELS(exec, tensor)->gather(exec, &job);
            job.target += job.count * row_samples(job.shape) * job.shape.height *
                          element_bytes(format.element);
            job.count = 0;
        }
        if (next) {
            job.shape = next->shape;
            job.sources[job.count++] = next->data;
        }
    }
}

static Element element_of_masks(const StagedSample *samples, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (samples[i].mask.shape.type != SAMPLE_U8)
            return ELEMENT_S32;
    return ELEMENT_U8;
}

static void place_part(NcvBatch *batch, NcvPart index, BatchPart part, uint8_t **next) {
    part.data = *next;
    part.is_on_gpu = batch->gpu != NO_GPU;
    batch->parts[index] = part;
    *next += padded_bytes(&part);
}

NcvBatch *batch_make(const BatchMaker *maker, const StagedSample *samples, size_t count,
                     Executor *exec) {
    Report *report = exec->report;
    NcvBatch *batch =
        check_alike(samples, count, report) ? describe(maker, samples, count, report) : NULL;
    if (!batch)
        return NULL;
    Shape shape = samples->image.shape;
    const size_t planar[] = {count, shape.channels, shape.height, shape.width},
                 interleaved[] = {count, shape.height, shape.width, shape.channels};
    TensorFormat of_masks = {.element = element_of_masks(samples, count)};
    BatchPart images = part_of(maker->format.element, MAX_DIMENSIONS - (size_t)maker->is_single,
                               (maker->format.is_planar ? planar : interleaved) + maker->is_single),
              masks = part_of(of_masks.element, 3, interleaved),
              labels = batch->parts[NCV_HOST_LABELS];
    bool has_masks = samples->mask.data != NULL;
    batch->block = shelf_take(maker->shelf,
                              padded_bytes(&images) + (has_masks ? padded_bytes(&masks) : 0) +
                                  padded_bytes(&labels),
                              report);
    if (!batch->block) {
        batch_release(batch);
        return NULL;
    }
    uint8_t *next = batch->block->memory;
    place_part(batch, NCV_IMAGES, images, &next);
    // The labels are copied first, since a copy from pageable memory may wait for earlier work.
    if (labels.data) {
        exec_copy(exec, next, labels.data, count * sizeof(int64_t));
        place_part(batch, NCV_LABELS, labels, &next);
    }
    gather(exec, maker->format, samples, count, false, batch->block->memory);
    if (has_masks) {
        gather(exec, of_masks, samples, count, true, next);
        place_part(batch, NCV_MASKS, masks, &next);
    }
    return batch;
}

void batch_release(NcvBatch *batch) {
    if (!batch || --batch->users)
        return;
    for (size_t i = 0; i < batch->count; i++)
        record_release(batch->records[i]);
    if (batch->block)
        shelf_give_back(batch->block);
    free(batch);
}
