// The last step before a tensor. It makes a plain picture of any frame, whatever its bands and its
// type.
#pragma once

#include "ops/operation.h"
#include "ops/value.h"

typedef struct {
    size_t channels;
    // Samples of more than 8 bits become f32 from 0 to 1. All others become u8.
    bool keeps_depth;
    const Value *background; // If it is not NULL, alpha that is dropped is flattened onto this.
} PictureSettings;

extern const Operation picture_operation;
