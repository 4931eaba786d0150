// Turning operands, folders and lists into one list of input files.
#pragma once

#include "archive/stream.h"
#include "commands/job.h"
#include "flow/input.h"

// What gathering finds besides the list. It starts as zero.
typedef struct {
    // This much of standard input has been read, to tell an archive from an image.
    uint8_t head[ARCHIVE_HEAD_BYTES];
    size_t head_size;
    // The user has named these members, as MEMBER or as ARCHIVE/MEMBER.
    Names members;
    _Atomic bool *is_member_found;
} Gathered;

static inline Bytes head_of_standard_input(const Gathered *gathered) {
    return (Bytes){gathered->head, gathered->head_size};
}

bool gather_inputs(const Job *job, InputList *list, Gathered *gathered, Report *report);
void gathered_release(Gathered *gathered);
