#include "loader/planner.h"

#include "base/thread.h"
#include "loader/mixer.h"
#include "loader/stretch.h"

enum {
    MIXED_UNITS = 8, // A shuffle takes images from this many archives in turn.
    OPEN_UNITS = 10, // Those beyond the mixed ones are only read ahead.
    // These bound the open files. An archive's images leave the shuffle buffer once so many later
    // archives have begun, and the queue holds the images of about as many.
    MAX_WAITING_ARCHIVES = 64,
};

typedef struct {
    Pipeline *pipeline;
    Listing *listing;
    Ordering ordering;
    uint32_t *counts; // If this is not NULL, the results are only counted.
    Report report;

    // The rest is for one epoch.
    uint64_t epoch, turn, first_turn;
    uint32_t *units; // These are in the epoch's order.
    size_t next_unit, archives_begun;
    uint64_t offset, total; // These count results: those before the next unit, and all.
    uint64_t first, end;    // The rank takes these results.
    Stretch open[OPEN_UNITS];
    size_t begun_at[OPEN_UNITS], open_count;
    Mixer mixer;
} Planner;

uint64_t quota_of(const Listing *listing, size_t world) {
    return divide_up(results_between(listing, 0, listed_images(listing)), world);
}

// A unit without results still goes to one rank, which reports what is wrong with it.
static bool share_of(Planner *planner, size_t unit, Share *share) {
    *share = (Share){.is_cut = planner->ordering.world > 1};
    if (!share->is_cut)
        return true;
    const uint64_t *images = &planner->listing->first_image[unit];
    uint64_t first = planner->offset,
             end = planner->offset += results_between(planner->listing, images[0], images[1]);
    if (first == end) {
        share->reaches_end = true;
        return first >= planner->first && (first < planner->end || planner->end == planner->total);
    }
    if (end <= planner->first || first >= planner->end)
        return false;
    share->skip = max_size(first, planner->first) - first;
    share->take = min_size(end, planner->end) - first - share->skip;
    share->reaches_end = end <= planner->end;
    return true;
}

static bool push(Planner *planner, QueueEntry *entry) {
    Queue *queue = &planner->pipeline->queue;
    entry->epoch = planner->epoch;
    entry->turn = planner->turn++;
    entry->weight += entry->opens_archive ? queue->limits.held_bytes / MAX_WAITING_ARCHIVES : 0;
    entry->count = planner->counts && !entry->fault ? &planner->counts[entry->index] : NULL;
    if (entry->turn >= planner->first_turn)
        return queue_push(queue, entry);
    entry_release(entry);
    return !queue->is_halted;
}

static bool open_stretches(Planner *planner) {
    while (planner->open_count < OPEN_UNITS &&
           planner->next_unit < planner->listing->units->count) {
        Stretch *stretch = &planner->open[planner->open_count];
        *stretch = (Stretch){.pipeline = planner->pipeline,
                             .listing = planner->listing,
                             .unit = planner->units[planner->next_unit++]};
        if (!share_of(planner, stretch->unit, &stretch->share))
            continue;
        bool is_archive = planner->listing->units->items[stretch->unit].is_archive;
        planner->begun_at[planner->open_count++] = planner->archives_begun += is_archive;
        if (!stretch_open(stretch, &planner->report))
            return false;
        for (QueueEntry entry;
             is_archive && planner->archives_begun > MAX_WAITING_ARCHIVES &&
             mixer_take_older(&planner->mixer, planner->archives_begun - MAX_WAITING_ARCHIVES,
                              &entry);)
            if (!push(planner, &entry))
                return false;
    }
    return true;
}

static void close_stretch(Planner *planner, size_t index) {
    stretch_close(&planner->open[index]);
    for (planner->open_count--; index < planner->open_count; index++) {
        planner->open[index] = planner->open[index + 1];
        planner->begun_at[index] = planner->begun_at[index + 1];
    }
}

static bool push_inputs(Planner *planner) {
    Mixer *mixer = &planner->mixer;
    size_t width = mixer->capacity ? MIXED_UNITS : 1;
    QueueEntry entry;
    for (size_t next = 0; open_stretches(planner);) {
        if (!planner->open_count) {
            while (mixer_take(mixer, &entry))
                if (!push(planner, &entry))
                    return false;
            return true;
        }
        next %= min_size(width, planner->open_count);
        if (!stretch_next(&planner->open[next], &entry)) {
            close_stretch(planner, next);
            continue;
        }
        entry.archive_number = planner->begun_at[next++];
        if (!mixer_add(mixer, &entry, &planner->report))
            break;
        while (mixer_is_full(mixer) && mixer_take(mixer, &entry))
            if (!push(planner, &entry))
                return false;
    }
    return false;
}

static void begin_epoch(Planner *planner) {
    const Listing *listing = planner->listing;
    Ordering ordering = planner->ordering;
    int64_t seed = planner->pipeline->job.job.request.seed;
    Chance chance = chance_of_epoch(seed, planner->epoch, 0);
    for (uint32_t i = 0; i < listing->units->count; i++) {
        size_t other = ordering.shuffles ? draw_up_to(&chance, i) : i;
        planner->units[i] = planner->units[other];
        planner->units[other] = i;
    }
    planner->mixer =
        (Mixer){.chance = chance_of_epoch(seed, planner->epoch, 1 + ordering.rank),
                .capacity = ordering.shuffles && listing->has_archives ? ordering.buffer_size : 0};
    planner->turn = planner->next_unit = planner->archives_begun = planner->offset = 0;
    uint64_t total = planner->total = results_between(listing, 0, listed_images(listing));
    planner->first = total * ordering.rank / ordering.world;
    // With more ranks than results, some share one.
    planner->end =
        min_size(max_size(total * (ordering.rank + 1) / ordering.world, planner->first + 1), total);
}

// Returns false if the work is over.
static bool plan_epoch(Planner *planner) {
    Queue *queue = &planner->pipeline->queue;
    size_t world = planner->ordering.world;
    if (!planner->units)
        planner->units =
            array_of_zeros(planner->listing->units->count, sizeof(uint32_t), &planner->report);
    if (planner->units)
        begin_epoch(planner);
    bool is_planned = planner->units && push_inputs(planner);
    while (planner->open_count)
        close_stretch(planner, planner->open_count - 1);
    mixer_release(&planner->mixer);
    if (failed(&planner->report))
        queue_push(queue, &(QueueEntry){.fault = fault_of_run(&planner->report)});
    return is_planned &&
           queue_push(queue,
                      &(QueueEntry){.ends_epoch = true,
                                    .quota = world > 1 ? quota_of(planner->listing, world) : 0});
}

// The next epoch is begun while the caller is still in this one, so that no gap comes between them.
void plan_epochs(Pipeline *pipeline, Listing *listing, Ordering ordering) {
    Planner planner = {.pipeline = pipeline,
                       .listing = listing,
                       .ordering = ordering,
                       .epoch = pipeline->start.epoch,
                       .first_turn = pipeline->start.inputs};
    while (plan_epoch(&planner) && outbox_wait_for_epoch(&pipeline->outbox, planner.epoch++))
        planner.first_turn = 0;
    free(planner.units);
}

static void plan_counting(void *planner) {
    plan_epoch(planner);
}

// An input that is skipped counts as having no results. That must not happen on one rank alone, as
// it could if the system is to blame.
bool count_results(Pipeline *pipeline, Listing *listing, Report *report) {
    Planner planner = {.pipeline = pipeline,
                       .listing = listing,
                       .ordering.world = 1,
                       .counts = array_of_zeros(listed_images(listing), sizeof(uint32_t), report)};
    pthread_t thread;
    bool has_thread = planner.counts && thread_start(&thread, plan_counting, &planner);
    if (!has_thread)
        fail_out_of_memory(report);
    for (Collected got = {0}; !failed(report) && !got.ends_epoch && !got.is_halted;) {
        got = queue_collect(&pipeline->queue, &(StagedSample){0}, 1);
        if (got.fault &&
            (got.fault->ends_epoch || got.fault->blames_system || !pipeline->settings.skips_errors))
            fail_as(report, got.fault->failure, "%s%s%s", got.fault->file,
                    *got.fault->file ? ": " : "", got.fault->cause);
        fault_release(got.fault);
    }
    queue_halt(&pipeline->queue);
    if (has_thread)
        pthread_join(thread, NULL);
    free(planner.units);
    listing->result_counts = planner.counts;
    return !failed(report);
}
