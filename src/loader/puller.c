#include "loader/puller.h"

#include <inttypes.h>

#include "archive/names.h"
#include "codec/recognise.h"

static QueueEntry failed_entry(const Report *report) {
    return (QueueEntry){.fault = fault_of_run(report)};
}

static bool is_archive(const NcvSource *source) {
    Bytes file = {source->bytes, source->size};
    return source->bytes ? archive_kind_of(file) != ARCHIVE_UNKNOWN && !codec_by_signature(file)
                         : archive_ending(source->name) != NULL;
}

QueueEntry entry_of_source(const NcvSource *source, uint64_t index, bool borrows) {
    Report report;
    report_clear(&report);
    if (!source->bytes && (!source->name || is_standard_stream(source->name))) {
        fail_as(&report, FAILURE_USAGE, "source %" PRIu64 " has neither bytes nor a file's path",
                index);
        return failed_entry(&report);
    }
    char number[32];
    snprintf(number, sizeof number, "bytes %" PRIu64, index);
    const char *name = source->name && *source->name ? source->name
                       : source->bytes               ? number
                                                     : "\"\"";
    if (is_archive(source)) {
        fail(&report, "this is an archive or compressed data, and not one image; unpack it, or "
                      "open a loader on a list of the archives' paths");
        return (QueueEntry){.fault = fault_of(&report, name)};
    }
    size_t copied = source->bytes && !borrows ? source->size : 0, length = strlen(name) + 1;
    char *own = malloc(copied + 1 + length);
    if (!own) {
        fail_out_of_memory(&report);
        return failed_entry(&report);
    }
    if (copied)
        memcpy(own, source->bytes, copied);
    own[copied] = '\0';
    char *path = memcpy(own + copied + 1, name, length);
    return (QueueEntry){.input = {.path = path,
                                  .relative_offset = (uint32_t)(path_name(path) - path),
                                  .is_named = true,
                                  .may_have_sidecars = !source->bytes},
                        .bytes = {borrows ? source->bytes : (void *)own, source->size},
                        .own = own,
                        .is_in_memory = source->bytes != NULL,
                        .index = (int64_t)index,
                        .label = NO_LABEL,
                        .take = SIZE_MAX,
                        .weight = copied};
}

void puller_release(Puller *puller) {
    mixer_release(&puller->mixer);
}

void puller_begin_epoch(Puller *puller, NcvPosition start) {
    Ordering ordering = puller->ordering;
    puller_release(puller);
    puller->mixer = (Mixer){.chance = chance_of_epoch(puller->pipeline->job.job.request.seed,
                                                      start.epoch, 1 + ordering.rank),
                            .capacity = ordering.shuffles ? ordering.buffer_size : 0};
    puller->start = start;
    puller->pulled = puller->turn = 0;
    puller->has_pulled_all = puller->has_pushed_all = false;
}

// The caller keeps the queue short, so entries weigh nothing there.
static void push(Puller *puller, QueueEntry *entry) {
    entry->epoch = puller->start.epoch;
    entry->turn = puller->turn++;
    entry->weight = 0;
    if (entry->turn >= puller->start.inputs || entry->fault)
        queue_push(&puller->pipeline->queue, entry);
    else
        entry_release(entry);
}

static bool pull_one(Puller *puller) {
    NcvSource source = {0};
    NcvPullResult result = puller->pull(puller->user, &source);
    puller->has_pulled_all = result != NCV_PULL_GAVE;
    if (puller->has_pulled_all)
        return result == NCV_PULL_ENDED;
    uint64_t index = puller->pulled++;
    if (index % puller->ordering.world != puller->ordering.rank)
        return true;
    QueueEntry entry = entry_of_source(&source, index, false);
    Report report;
    report_clear(&report);
    if (!mixer_add(&puller->mixer, &entry, &report)) {
        entry = failed_entry(&report);
        push(puller, &entry);
    }
    return true;
}

bool puller_step(Puller *puller) {
    size_t world = puller->ordering.world;
    QueueEntry entry;
    if (!puller->has_pulled_all && !mixer_is_full(&puller->mixer))
        return pull_one(puller);
    if (mixer_take(&puller->mixer, &entry)) {
        push(puller, &entry);
        return true;
    }
    puller->has_pushed_all = true;
    queue_push(&puller->pipeline->queue,
               &(QueueEntry){.ends_epoch = true,
                             .quota = world > 1 ? divide_up(puller->pulled, world) : 0});
    return true;
}
