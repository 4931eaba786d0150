// The feed hands the inputs of a run to its lanes. It reads archives as it goes, several at once,
// so that their members are never all listed.
#pragma once

#include "archive/sample.h"
#include "run/run.h"

enum {
    MAX_TICKETS = 8, // A lane takes up to this many small members at once.
};

// A ticket is one image for a lane to work on. Return it when its item is closed, or was never
// opened.
typedef struct {
    Input input;
    size_t index, inputs_left; // These and the turn are for its Outcome.
    Turn turn;
    Pack *pack;                  // It is NULL unless results are packed.
    struct OpenArchive *archive; // These three are NULL for a file.
    Sample *sample;
    const Member *member;
    const Bytes *bytes; // It is NULL unless the input is in memory already.
    uint64_t epoch;     // Random draws depend on this.
} Ticket;

typedef struct {
    Ticket items[MAX_TICKETS];
    size_t count, taken;
} Tickets;

typedef enum {
    FEED_GOES_ON,
    // Too many results wait for their turn, or too many archives for their last images. Finish some
    // items, or else pause, and ask again.
    FEED_IS_HELD_UP,
    FEED_HAS_ENDED,
} FeedState;

typedef struct Feed Feed;

// Returns NULL if memory is short. Parcels may hold `max_waiting_bytes` before the feed is held up.
Feed *feed_create(Run *run, size_t max_waiting_bytes);
// All tickets have to be back. `feed` may be NULL.
void feed_destroy(Feed *feed);
// Returns about how many images the run has.
size_t feed_expected_count(const Feed *feed);

// Replaces the tickets. There may be none even if the feed goes on.
FeedState feed_take(Feed *feed, Tickets *tickets);
void feed_return(Feed *feed, const Ticket *ticket);
