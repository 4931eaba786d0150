// A supplier stands in for the feed and for the outputs in a run whose results stay in memory. Such
// a run goes on for as long as the supplier has inputs, or may get some.
#pragma once

#include "outputs/sinks/input_sink.h"
#include "run/feed.h"

// A supplier's own type starts with this one. Any lane may call the hooks.
typedef struct Supplier Supplier;
struct Supplier {
    // Fills the ticket if it returns FEED_GOES_ON. Its index comes back in the input's Outcome.
    FeedState (*take)(Supplier *supplier, Ticket *ticket);
    // This comes last for each ticket, when nothing uses its input any more.
    void (*take_back)(Supplier *supplier, const Ticket *ticket);
    // Sleeps until `take` may have more. If `budget` is not NULL, it also ends once that is
    // contended, of which `wake` tells.
    void (*wait)(Supplier *supplier, Budget *budget);
    void (*wake)(void *supplier);
    // For an input that its sink has skipped for now, this sleeps until it may go on after all.
    // Returns false if the lane is to give it back instead.
    bool (*wait_for_turn)(Supplier *supplier, const Ticket *ticket);
};

static inline void return_ticket(const Run *run, const Ticket *ticket) {
    if (run->supplier)
        run->supplier->take_back(run->supplier, ticket);
    else
        feed_return(run->feed, ticket);
}
