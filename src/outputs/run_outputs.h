// What the outputs of all inputs of a run share.
#pragma once

#include "codec/geo/sidecar_names.h"
#include "outputs/files/destination.h"
#include "outputs/names/name_claims.h"
#include "outputs/names/naming.h"
#include "outputs/outcome.h"

typedef struct {
    const Job *job;
    InputList inputs; // These are the inputs of every shard, with this shard's first.
    size_t count;     // This shard has so many.
    InputList spared; // The user named these, but they were taken for earlier results.
    Naming naming;
    NameClaims claims;
    Store store;
    _Atomic bool has_given_up_on_locks;
    SidecarFolders sidecar_folders;
    Collector *collectors[3];
    size_t collector_count;
} RunOutputs;
