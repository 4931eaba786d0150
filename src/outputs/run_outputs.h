// What the outputs of all inputs of a run share.
#pragma once

#include "codec/geo/sidecar_names.h"
#include "outputs/files/destination.h"
#include "outputs/names/name_claims.h"
#include "outputs/names/naming.h"
#include "outputs/outcome.h"
#include "outputs/packs/pack.h"

typedef struct {
    const Job *job;
    InputList inputs;   // These are the inputs of every shard, with this shard's first.
    size_t count;       // This shard has so many.
    size_t image_count; // The outcomes' indices stay below this.
    bool has_archives;
    Pack *pack; // This takes all results, if they go into one tar, a series of tars, or a stack.
    _Atomic size_t waiting_bytes; // The parcels of all packs hold this much.
    InputList spared;             // The user named these, but they were taken for earlier results.
    const struct SinkKind *memory_sink; // This takes the results if they stay in memory.
    Naming naming;
    bool has_empty_folder;         // Nothing stood in the folder of -o when the run began.
    bool masks_lie_beside_results; // --masks-out is the folder of -o.
    // Where the inputs decide the format, these say which options the results so far have heeded.
    _Atomic bool has_planned_result;
    _Atomic unsigned heeded_options;
    NameClaims claims;
    Store store;
    _Atomic bool has_given_up_on_locks;
    SidecarFolders sidecar_folders;
    Collector *collectors[8];
    size_t collector_count;
} RunOutputs;

// Writes the path of what has this name at the top of an exported set.
static inline bool path_in_set(const RunOutputs *run, const char *name, char path[PATH_MAX],
                               Report *report) {
    const char *folder = run->job->request.output;
    return snprintf(path, PATH_MAX, "%s%s%s", folder, *path_name(folder) ? "/" : "", name) <
               PATH_MAX ||
           fail_as(report, FAILURE_USAGE, "the path given to -o is too long");
}
