// A microscope's file is a stack. Each of its pages, which is a Z or T plane of one series, has a
// directory for each channel.
#pragma once

#include "codec/codec.h"
#include "codec/tiff/survey.h"

typedef struct {
    size_t index;        // This is the index of its directory in the survey.
    size_t plane_offset; // See TiffLayer.
    const char *name;    // It lives as long as the source, and may be NULL.
} StackChannel;

typedef struct {
    size_t page_count; // It stays 0 if the file is not such a stack.
    // These describe the page that was asked for, if there is one.
    ARRAY_OF(StackChannel) channels;
    Resolution resolution;
    // This is set, and nothing else, if the metadata describes planes that the file does not hold.
    const char *flaw;
} Stack;

// Each of these leaves the stack as it is if the file is of another kind.
bool tiff_read_ome(Source *source, const Survey *survey, size_t page, Stack *stack, Report *report);
bool tiff_read_imagej(Source *source, const Survey *survey, size_t page, Stack *stack,
                      Report *report);
bool tiff_read_qptiff(Source *source, const Survey *survey, size_t page, Stack *stack,
                      Report *report);

enum {
    MAX_CHANNEL_NAME_BYTES = 255,
};

// Returns a copy of a channel's name, cut between characters if it is too long, or NULL if it is
// empty.
const char *keep_channel_name(Source *source, const char *name, size_t length, Report *report);
bool check_channel_count(size_t count, Report *report);
