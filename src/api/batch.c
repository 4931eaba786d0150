// The calls on a batch, and its parts as DLPack tensors.
#include <dlpack/dlpack.h>
#include <stdatomic.h>

#include "loader/batch.h"

typedef struct {
    DLManagedTensor managed;
    int64_t shape[MAX_DIMENSIONS], strides[MAX_DIMENSIONS];
} Tensor;

NcvBatch *ncv_batch_retain(NcvBatch *batch) {
    batch->users++;
    return batch;
}

void ncv_batch_release(NcvBatch *batch) {
    batch_release(batch);
}

size_t ncv_batch_size(const NcvBatch *batch) {
    return batch->count;
}

const char *ncv_batch_name(const NcvBatch *batch, size_t sample) {
    return sample < batch->count ? batch->records[sample]->name : NULL;
}

const NcvField *ncv_batch_fields(const NcvBatch *batch, size_t sample, size_t *count) {
    *count = sample < batch->count ? batch->records[sample]->field_count : 0;
    return batch->has_fields && sample < batch->count ? batch->records[sample]->fields : NULL;
}

bool ncv_batch_has(const NcvBatch *batch, NcvPart part) {
    return (unsigned)part < PART_COUNT && batch->parts[part].data;
}

static void delete_tensor(DLManagedTensor *tensor) {
    batch_release(tensor->manager_ctx);
    free(tensor);
}

DLManagedTensor *ncv_batch_tensor(NcvBatch *batch, NcvPart part) {
    static const uint8_t codes[] = {[NUMBER_UNSIGNED] = kDLUInt,
                                    [NUMBER_SIGNED] = kDLInt,
                                    [NUMBER_FLOAT] = kDLFloat,
                                    [NUMBER_BFLOAT] = kDLBfloat};
    Tensor *tensor = ncv_batch_has(batch, part) ? malloc(sizeof *tensor) : NULL;
    if (!tensor)
        return NULL;
    const BatchPart *own = &batch->parts[part];
    int64_t stride = 1;
    for (size_t i = own->dimensions; i-- > 0; stride *= own->shape[i]) {
        tensor->shape[i] = own->shape[i];
        tensor->strides[i] = stride;
    }
    tensor->managed = (DLManagedTensor){
        .dl_tensor = {.data = own->data,
                      .device = {own->is_on_gpu ? kDLCUDA : kDLCPU,
                                 own->is_on_gpu ? batch->gpu : 0},
                      .ndim = (int)own->dimensions,
                      .dtype = {codes[own->kind], (uint8_t)(8 * own->number_bytes), 1},
                      .shape = tensor->shape,
                      .strides = tensor->strides},
        .manager_ctx = ncv_batch_retain(batch),
        .deleter = delete_tensor};
    return &tensor->managed;
}
