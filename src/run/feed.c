#include "run/feed.h"

#include <stdatomic.h>
#include <unistd.h>

#include "base/resources.h"
#include "inputs/archive_input.h"
#include "outputs/names/selection.h"
#include "outputs/outputs.h"

enum {
    MAX_ARCHIVES_BEING_READ = 16,
    // An archive stays open until its last image is done, with a descriptor for itself and one for
    // its tar.
    MAX_OPEN_ARCHIVES = 64,
    DESCRIPTORS_PER_ARCHIVE = 8,
    MAX_BYTES_OF_TICKETS = 1 << 20,
    USUAL_IMAGE_BYTES = 100 << 10,
    MIN_EXPECTED_FROM_PIPE = 64,
};

typedef struct OpenArchive {
    ArchiveInput images;
    size_t input, first_index, given;
    uint64_t size, passed_bytes;
    Pack *own_pack;
    bool is_started, is_busy;
    // The feed is one user until the archive has been read to its end, and each ticket is another.
    atomic_size_t users;
    Report report;
} OpenArchive;

struct Feed {
    Run *run;
    size_t max_waiting_bytes, max_member_bytes, max_being_read, max_open;
    atomic_size_t next_input;

    // The rest serves only a run that has archives.
    pthread_mutex_t lock;
    pthread_cond_t changed;
    OpenArchive *being_read[MAX_ARCHIVES_BEING_READ];
    size_t read_count, open_count, next_to_read;
    size_t next_index, files_left, images_given;
    uint64_t bytes_left, bytes_passed;
    bool has_pipe;
    Told told;
};

static uint64_t size_of_archive(const Input *input) {
    struct stat status;
    bool is_known = is_standard_stream(input->path) ? fstat(STDIN_FILENO, &status) == 0
                                                    : stat(input->path, &status) == 0;
    return is_known && S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
}

Feed *feed_create(Run *run, size_t max_waiting_bytes) {
    Feed *feed = malloc(sizeof *feed);
    if (!feed)
        return NULL;
    const RunOutputs *outputs = &run->outputs;
    size_t threads = run->job->request.threads;
    size_t max_open =
        min_size(max_size(spare_descriptors() / DESCRIPTORS_PER_ARCHIVE, 1), MAX_OPEN_ARCHIVES);
    // One pack needs the results in order, so it gets the archives one after another.
    *feed = (Feed){.run = run,
                   .max_waiting_bytes = max_waiting_bytes,
                   .max_member_bytes =
                       min_size(budget_limit(&run->budget).host / threads / 2, MAX_MEMBER_BYTES),
                   .max_being_read = outputs->pack ? 1 : min_size(threads, MAX_ARCHIVES_BEING_READ),
                   .max_open = max_open,
                   .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                   .changed = PTHREAD_COND_INITIALIZER};
    for (const Input *input = outputs->inputs.items; input < outputs->inputs.items + outputs->count;
         input++) {
        uint64_t size = input->is_archive ? size_of_archive(input) : 0;
        feed->files_left += !input->is_archive;
        feed->bytes_left += size;
        feed->has_pipe |= input->is_archive && !size;
    }
    return feed;
}

// A pipe is expected to bring as much again as it has so far.
size_t feed_expected_count(const Feed *feed) {
    uint64_t image_bytes = (feed->bytes_passed + USUAL_IMAGE_BYTES) / (feed->images_given + 1);
    return feed->files_left + divide_up(feed->bytes_left, max_size(image_bytes, 1)) +
           (feed->has_pipe ? max_size(feed->images_given, MIN_EXPECTED_FROM_PIPE) : 0);
}

static Pack *pack_of(const Feed *feed, const OpenArchive *archive) {
    return archive->own_pack ? archive->own_pack : feed->run->outputs.pack;
}

// This puts the archive's own tar in place, and tells the run's observer what became of it.
static void conclude_archive(const Feed *feed, OpenArchive *archive) {
    const Run *run = feed->run;
    Pack *pack = pack_of(feed, archive), *own = archive->own_pack;
    Outcome outcome = {.turn = {.input = archive->input,
                                .member = archive->given,
                                .is_last = true,
                                .is_archive = true},
                       .input = archive->images.archive->path,
                       .report = archive->report,
                       .skipped = own && own->is_skipped};
    bool writes = pack && !run->job->request.dry_run;
    if (writes)
        pack_add(pack, outcome.turn, NULL, &outcome.report);
    if (writes && own)
        pack_commit(own, &outcome.report);
    Output tar = {.path = own ? own->path : NULL};
    outcome.outputs.items = &tar;
    outcome.outputs.count = own && (own->is_skipped || names_count(&own->written));
    run->observer->finish(run->observer->context, &outcome);
}

static void close_archive(OpenArchive *archive) {
    archive_input_close(&archive->images);
    pack_close(archive->own_pack);
    free(archive);
}

static void release_archive(Feed *feed, OpenArchive *archive) {
    if (--archive->users)
        return;
    if (!feed->run->context->is_cancelled)
        conclude_archive(feed, archive);
    close_archive(archive);
    pthread_mutex_lock(&feed->lock);
    feed->open_count--;
    pthread_mutex_unlock(&feed->lock);
}

void feed_destroy(Feed *feed) {
    for (size_t i = 0; feed && i < feed->read_count; i++)
        close_archive(feed->being_read[i]);
    free(feed);
}

void feed_return(Feed *feed, const Ticket *ticket) {
    sample_release(ticket->sample);
    if (ticket->archive)
        release_archive(feed, ticket->archive);
}

static bool start_archive(Feed *feed, OpenArchive *archive) {
    archive->is_started = true;
    if (feed->run->job->request.packing == PACKING_BY_ARCHIVE &&
        (!(archive->own_pack =
               outputs_open_pack_of(&feed->run->outputs, archive->input, &archive->report)) ||
         archive->own_pack->is_skipped))
        return false;
    return archive_input_open(&archive->images, &archive->report);
}

// Only the lane that has made the archive busy calls this. It returns false at the archive's end.
static bool read_tickets(Feed *feed, OpenArchive *archive, Tickets *tickets, size_t most) {
    const Job *job = feed->run->job;
    ArchiveInput *images = &archive->images;
    if ((!archive->is_started && !start_archive(feed, archive)) ||
        (archive->own_pack && archive->own_pack->has_failed))
        return false;
    for (size_t bytes = 0; tickets->count < most && bytes < MAX_BYTES_OF_TICKETS;) {
        const Member *member = next_image(images, &archive->report);
        if (!member)
            return false;
        bool is_listed = job->declared.boxes.first != NULL;
        if (is_listed && images->image_count > images->archive->image_count)
            return fail(&archive->report,
                        "it has more images than when it was listed; run the command again");
        Input input = member_as_input(images, member);
        if (!is_in_shard(job, &input))
            continue;
        bytes += member->header.size;
        archive->users++;
        images->sample->users++;
        tickets->items[tickets->count++] =
            (Ticket){.input = input,
                     .index = archive->first_index + (is_listed ? images->image_count - 1 : 0),
                     .turn = {.input = archive->input, .member = archive->given++},
                     .pack = pack_of(feed, archive),
                     .archive = archive,
                     .sample = images->sample,
                     .member = member};
    }
    return true;
}

// The functions from here to take_with_archives are called with the feed's lock held.

static void note_progress(Feed *feed, OpenArchive *archive, Tickets *tickets, bool has_more) {
    const ArchiveReader *reader = archive->images.reader.archive;
    uint64_t passed =
        !has_more ? archive->size : min_size(archive_bytes_passed(reader), archive->size);
    passed = max_size(passed, archive->passed_bytes);
    feed->bytes_left -= min_size(passed - archive->passed_bytes, feed->bytes_left);
    feed->bytes_passed += reader ? passed - archive->passed_bytes : 0;
    archive->passed_bytes = passed;
    feed->images_given += tickets->count;
    feed->has_pipe &= has_more || archive->size;
    for (size_t i = 0; i < tickets->count; i++)
        tickets->items[i].inputs_left = feed_expected_count(feed) + tickets->count - 1 - i;
}

// Near the end of a run, a lane takes fewer tickets, so that the others get some too.
static void take_from_archive(Feed *feed, OpenArchive *archive, Tickets *tickets) {
    size_t most =
        feed->has_pipe
            ? 1
            : min_size(feed_expected_count(feed) / (4 * feed->run->job->request.threads) + 1,
                       MAX_TICKETS);
    archive->is_busy = true;
    pthread_mutex_unlock(&feed->lock);
    bool has_more = read_tickets(feed, archive, tickets, most);
    pthread_mutex_lock(&feed->lock);
    archive->is_busy = false;
    note_progress(feed, archive, tickets, has_more);
    if (has_more) {
        pthread_cond_signal(&feed->changed);
        return;
    }
    for (size_t i = 0; i < feed->read_count; i++)
        if (feed->being_read[i] == archive)
            feed->being_read[i] = feed->being_read[--feed->read_count];
    pthread_cond_broadcast(&feed->changed);
    pthread_mutex_unlock(&feed->lock);
    release_archive(feed, archive);
    pthread_mutex_lock(&feed->lock);
}

static Ticket ticket_for_file(const Feed *feed, size_t input, size_t index, size_t inputs_left) {
    const RunOutputs *outputs = &feed->run->outputs;
    return (Ticket){.input = outputs->inputs.items[input],
                    .index = index,
                    .inputs_left = inputs_left,
                    .turn = {.input = input, .is_last = true},
                    .pack = outputs->pack};
}

// Returns false if memory is short.
static bool take_next_input(Feed *feed, Tickets *tickets) {
    Run *run = feed->run;
    const Input *input = &run->outputs.inputs.items[feed->next_input];
    if (!input->is_archive) {
        feed->files_left--;
        tickets->items[tickets->count++] = ticket_for_file(
            feed, feed->next_input++, feed->next_index++, feed_expected_count(feed));
        return true;
    }
    OpenArchive *archive = malloc(sizeof *archive);
    if (!archive)
        return false;
    *archive = (OpenArchive){.images = {.job = run->job,
                                        .gathered = &run->gathered,
                                        .archive = input,
                                        .told = &feed->told,
                                        .reader.max_member_bytes = feed->max_member_bytes},
                             .input = feed->next_input++,
                             .first_index = feed->next_index,
                             .size = size_of_archive(input),
                             .users = 1};
    feed->next_index += max_size(input->image_count, 1);
    feed->open_count++;
    take_from_archive(feed, feed->being_read[feed->read_count++] = archive, tickets);
    return true;
}

// Archives take turns, so that their tars are written side by side too.
static OpenArchive *next_idle_archive(Feed *feed) {
    for (size_t i = 0; i < feed->read_count; i++) {
        OpenArchive *archive = feed->being_read[feed->next_to_read++ % feed->read_count];
        if (!archive->is_busy)
            return archive;
    }
    return NULL;
}

static FeedState take_with_archives(Feed *feed, Tickets *tickets) {
    bool has_inputs = feed->next_input < feed->run->outputs.count;
    OpenArchive *idle;
    if (has_inputs && feed->read_count < feed->max_being_read &&
        feed->open_count < feed->max_open) {
        if (!take_next_input(feed, tickets))
            feed->run->lacks_memory = true;
    } else if ((idle = next_idle_archive(feed))) {
        take_from_archive(feed, idle, tickets);
    } else if (feed->read_count) {
        pthread_cond_wait(&feed->changed, &feed->lock);
    } else {
        return has_inputs ? FEED_IS_HELD_UP : FEED_HAS_ENDED;
    }
    return FEED_GOES_ON;
}

FeedState feed_take(Feed *feed, Tickets *tickets) {
    const Run *run = feed->run;
    const RunOutputs *outputs = &run->outputs;
    tickets->count = tickets->taken = 0;
    bool must_stop = run->context->is_cancelled || run->lacks_memory ||
                     (outputs->pack && (outputs->pack->is_skipped || outputs->pack->has_failed));
    if (must_stop || outputs->waiting_bytes > feed->max_waiting_bytes) {
        // This lane may have been woken to read, so another has to be woken in its place.
        pthread_mutex_lock(&feed->lock);
        pthread_cond_broadcast(&feed->changed);
        pthread_mutex_unlock(&feed->lock);
        return must_stop ? FEED_HAS_ENDED : FEED_IS_HELD_UP;
    }
    if (outputs->has_archives) {
        pthread_mutex_lock(&feed->lock);
        FeedState state = take_with_archives(feed, tickets);
        pthread_mutex_unlock(&feed->lock);
        return state;
    }
    size_t input = atomic_fetch_add(&feed->next_input, 1);
    if (input >= outputs->count)
        return FEED_HAS_ENDED;
    tickets->items[tickets->count++] =
        ticket_for_file(feed, input, input, outputs->count - input - 1);
    return FEED_GOES_ON;
}
