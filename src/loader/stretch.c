#include "loader/stretch.h"

#include <stdatomic.h>

#include "base/thread.h"

enum {
    // Of a plain tar only the headers are read ahead, so whole shards can be read side by side.
    MAX_ENTRIES_AHEAD = 8192,
    ARCHIVES_SHARING_BYTES = 16, // Each may hold the queue's limit divided by this.
    ANNOUNCED_ENTRIES = 16,      // The planner is woken for this many at a time.
};

typedef struct MemberReader {
    Stretch stretch;
    SharedArchive *shared;
    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t head, tail, capacity, held_bytes, max_held_bytes;
    bool is_full, has_ended, must_stop;
    QueueEntry entries[];
} MemberReader;

// Sets what the entry takes of the image with this index. Returns false if that is before the
// share.
static bool cut(Stretch *stretch, uint64_t index, QueueEntry *entry) {
    Share *share = &stretch->share;
    *entry = (QueueEntry){.index = (int64_t)index, .label = NO_LABEL, .take = SIZE_MAX};
    if (!share->is_cut)
        return true;
    uint64_t count = results_between(stretch->listing, index, index + 1);
    if (share->skip && share->skip >= count) {
        share->skip -= count;
        return false;
    }
    entry->skip = share->skip;
    entry->take = min_size(count - share->skip, share->take);
    share->skip = 0;
    share->take -= entry->take;
    return true;
}

// Returns false if the reader is to stop.
static bool pass_on(MemberReader *reader, QueueEntry *entry) {
    pthread_mutex_lock(&reader->lock);
    reader->entries[reader->tail++ % reader->capacity] = *entry;
    reader->held_bytes += entry->weight;
    size_t count = reader->tail - reader->head;
    reader->is_full = count == reader->capacity || reader->held_bytes > reader->max_held_bytes;
    if (reader->is_full || count == ANNOUNCED_ENTRIES)
        pthread_cond_signal(&reader->changed);
    while (reader->is_full && !reader->must_stop)
        pthread_cond_wait(&reader->changed, &reader->lock);
    bool goes_on = !reader->must_stop;
    pthread_mutex_unlock(&reader->lock);
    return goes_on;
}

// Returns false if the reader is to stop.
static bool pass_on_images(MemberReader *reader, Report *report) {
    Stretch *stretch = &reader->stretch;
    const Share *share = &stretch->share;
    ArchiveInput *images = &reader->shared->images;
    const uint64_t *first = &stretch->listing->first_image[stretch->unit];
    for (const Member *member; (!share->is_cut || share->take || share->reaches_end) &&
                               (member = next_image(images, report));) {
        QueueEntry entry;
        if (stretch->pipeline->queue.is_halted)
            return false;
        if (images->image_count > first[1] - first[0])
            return !fail(report,
                         "it has more images than when it was listed; open the loader again");
        if (!cut(stretch, *first + images->image_count - 1, &entry))
            continue;
        entry.input = member_as_input(images, member);
        entry.archive = reader->shared;
        entry.sample = images->sample;
        entry.member = member;
        entry.weight = images->sample->held_bytes;
        entry.archive->users++;
        entry.sample->users++;
        if (!pass_on(reader, &entry))
            return false;
    }
    return true;
}

static void read_members(void *context) {
    MemberReader *reader = context;
    ArchiveInput *images = &reader->shared->images;
    Report report = {0};
    bool goes_on = !archive_input_open(images, &report) || pass_on_images(reader, &report);
    for (size_t i = 0; i < report.warning_count; i++)
        log_about(LOG_WARNING, images->archive->path, "%s", report.warnings[i]);
    if (goes_on && failed(&report))
        pass_on(reader, &(QueueEntry){.fault = fault_of(&report, images->archive->path)});
    pthread_mutex_lock(&reader->lock);
    reader->has_ended = true;
    pthread_cond_signal(&reader->changed);
    pthread_mutex_unlock(&reader->lock);
}

bool stretch_open(Stretch *stretch, Report *report) {
    Listing *listing = stretch->listing;
    const Input *input = &listing->units->items[stretch->unit];
    if (!input->is_archive)
        return true;
    const Run *run = &stretch->pipeline->run;
    const uint64_t *first = &listing->first_image[stretch->unit];
    size_t capacity = min_size(first[1] - first[0] + 2, MAX_ENTRIES_AHEAD);
    MemberReader *reader = stretch->archive =
        array_of_zeros(1, sizeof *reader + capacity * sizeof(QueueEntry), report);
    if (!reader)
        return false;
    *reader = (MemberReader){.stretch = *stretch,
                             .shared = array_of_zeros(1, sizeof(SharedArchive), report),
                             .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                             .changed = PTHREAD_COND_INITIALIZER,
                             .capacity = capacity,
                             .max_held_bytes = stretch->pipeline->queue.limits.held_bytes /
                                               ARCHIVES_SHARING_BYTES};
    if (!reader->shared)
        return false;
    *reader->shared = (SharedArchive){.images = {.job = run->job,
                                                 .gathered = &run->gathered,
                                                 .archive = input,
                                                 .told = &listing->told,
                                                 .reader.max_member_bytes = MAX_MEMBER_BYTES},
                                      .users = 1};
    reader->has_thread = thread_start(&reader->thread, read_members, reader);
    return reader->has_thread || fail_out_of_memory(report);
}

static bool next_member(MemberReader *reader, QueueEntry *entry) {
    pthread_mutex_lock(&reader->lock);
    while (reader->head == reader->tail && !reader->has_ended)
        pthread_cond_wait(&reader->changed, &reader->lock);
    bool has_entry = reader->head < reader->tail;
    if (has_entry) {
        *entry = reader->entries[reader->head % reader->capacity];
        reader->held_bytes -= entry->weight;
        entry->opens_archive = reader->head++ == 0;
    }
    if (reader->is_full && reader->tail - reader->head <= reader->capacity / 2 &&
        reader->held_bytes <= reader->max_held_bytes / 2) {
        reader->is_full = false;
        pthread_cond_signal(&reader->changed);
    }
    pthread_mutex_unlock(&reader->lock);
    return has_entry;
}

bool stretch_next(Stretch *stretch, QueueEntry *entry) {
    const Listing *listing = stretch->listing;
    if (stretch->archive)
        return next_member(stretch->archive, entry);
    if (stretch->is_over || !cut(stretch, listing->first_image[stretch->unit], entry))
        return false;
    entry->input = listing->units->items[stretch->unit];
    entry->label = listing->labels ? listing->labels[stretch->unit] : NO_LABEL;
    return stretch->is_over = true;
}

void stretch_close(Stretch *stretch) {
    MemberReader *reader = stretch->archive;
    if (!reader)
        return;
    pthread_mutex_lock(&reader->lock);
    reader->must_stop = true;
    pthread_cond_signal(&reader->changed);
    pthread_mutex_unlock(&reader->lock);
    if (reader->has_thread)
        pthread_join(reader->thread, NULL);
    while (reader->head < reader->tail)
        entry_release(&reader->entries[reader->head++ % reader->capacity]);
    shared_archive_release(reader->shared);
    free(reader);
}
