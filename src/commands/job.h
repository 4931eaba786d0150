// A job is all that a run is given: the request, the commands, and the steps that they mean.
#pragma once

#include "commands/command.h"

typedef struct {
    const Command *command;
    void *settings;
} GivenCommand;

typedef struct {
    Request request;
    Declarations declared;
    GivenCommand commands[MAX_COMMANDS];
    size_t command_count;
    Step steps[MAX_STEPS];
    size_t step_count;
    // These boxes follow the pixels into --rects-out. They are those of --rects, or else a
    // command's.
    BoxSource *carried_boxes;
    bool has_own_carried_boxes; // They are those of --rects, or of the data.yaml that is the input.
    const DataSet *exported_set; // If it is not NULL, -o gets a whole set like this one.
} Job;

static inline const Command *job_last_command(const Job *job) {
    return job->commands[job->command_count - 1].command;
}

static inline bool job_gives_images(const Job *job) {
    return job_last_command(job)->operation && !job->declared.results.are_only_counts;
}

static inline TileLayout job_layout(const Job *job) {
    return job->declared.results.tiling.layout;
}
