// What the lanes of a run share.
#pragma once

#include "flow/piece.h"
#include "outputs/files/guard.h"
#include "outputs/files/leftovers.h"
#include "outputs/names/name_claims.h"
#include "outputs/names/naming.h"
#include "outputs/outcome.h"
#include "run/device.h"

typedef struct {
    const Job *job;
    const Observer *observer;
    Naming naming;
    InputList inputs; // of every shard, this one's first
    size_t count;     // of this shard
    InputList spared; // named by the user, but taken for earlier results
    Guard guard;
    Budget budget;
    DeviceChooser chooser;
    Flow flow;
    NameClaims claims;
    Leftovers leftovers;
    pthread_mutex_t
        long_list_turn;         // One input at a time may list more results than a lane's share.
    struct RectsOut *rects_out; // NULL without --rects-out
    struct Gallery *gallery;    // NULL without drawrects --viewer
} Run;
