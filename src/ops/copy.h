// Keeping the pixels that a mask selects, on black or on another image.
#pragma once

#include "ops/mask.h"

typedef struct {
    MaskSettings mask;
    const char *onto_path;
    Image onto; // It lies in host memory.
    bool onto_has_mask;
    size_t greatest_onto_index; // This is set under --palette-index.
    Allocator mask_memory, onto_memory;
} CopySettings;

extern const Operation copy_operation;
