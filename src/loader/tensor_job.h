// The job behind a loader or a read: the caller's steps, and then one that makes a plain picture.
#pragma once

#include "api/ncv.h"
#include "arguments/arguments.h"
#include "arguments/words.h"
#include "kernels/tensor.h"
#include "ops/picture.h"

// It starts as zero, and must not move once it is open.
typedef struct {
    Words steps, inputs;
    Arguments arguments;
    Job job;
    PictureSettings picture;
    TensorFormat format;
} TensorJob;

// `inputs` is NULL if they are not known beforehand. Close the job also after a failure.
bool tensor_job_open(TensorJob *own, const NcvOptions *options, const char *const *inputs,
                     size_t input_count, Report *report);
void tensor_job_close(TensorJob *own);

// Whether the steps may give an input any number of results.
static inline bool gives_several_results(const Job *job) {
    return job->declared.names.by_number || job->declared.names.by_corner ||
           job->declared.names.by_level;
}
