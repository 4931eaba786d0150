#include "outputs/packs/pack.h"

#include "outputs/files/old_file.h"

Destination pack_destination(const Pack *pack, const char *path) {
    Packing packing = pack->request->packing;
    return destination_at(pack->store, path, packing == PACKING_TAR || packing == PACKING_STACK);
}

bool pack_end_file(Pack *pack, Destination *destination) {
    destination->geometry = pack->checksum;
    return destination_end(destination, &pack->report);
}

bool pack_check_file(Pack *pack, const char *path) {
    Destination destination = pack_destination(pack, path);
    if (destination_check(&destination, NULL, &pack->report) && destination.exists &&
        !S_ISREG(destination.status.st_mode))
        fail_at(&pack->report, path, 0, "cannot write: it is not a regular file");
    return destination.exists && destination.status.st_size &&
           !old_file_has_other_geometry(path, pack->checksum);
}

Pack *pack_open(const Pack *model, Report *report) {
    const PackKind *kind = model->request->packing == PACKING_STACK ? &stack_pack : &tar_pack;
    Pack *pack = array_of_zeros(1, kind->size, report);
    if (!pack)
        return NULL;
    *pack = *model;
    pack->kind = kind;
    pack->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    pack->is_skipped = kind->check(pack) && pack->request->skip_existing;
    if (!failed(&pack->report))
        return pack;
    report_merge(report, &pack->report, NULL);
    pack_close(pack);
    return NULL;
}

static void write_parcel(Pack *pack, Parcel *parcel) {
    if (parcel->is_of_damaged_archive && pack->request->packing != PACKING_PARTS)
        fail_at(&pack->report, pack->path, 0,
                "it is not written, since an archive that it needs could not be read to its end");
    if (!pack->has_failed && !failed(&pack->report) && parcel->entries.count)
        pack->kind->write(pack, parcel);
    pack->has_samples |= parcel->entries.count > 0;
    if (failed(&pack->report))
        pack->has_failed = true;
    *pack->waiting_bytes -= parcel_weight(parcel);
    parcel_destroy(parcel);
}

// A bad member stays bad for as long as its archive is the same. A file may be mended, and the
// system may do better next time.
static bool may_succeed_later(Turn turn, const Report *verdict) {
    bool is_file = turn.is_last && !turn.is_archive;
    return is_file || verdict->blames_system || verdict->failure != FAILURE_DATA;
}

// The thread that finds a parcel due writes it, while the others only leave theirs. Once the pack
// has failed, parcels are dropped as they come.
void pack_add(Pack *pack, Turn turn, Parcel *parcel, const Report *verdict) {
    bool input_failed = failed(verdict);
    if (!parcel && (parcel = parcel_create(pack->store->temporaries, pack->path, &(Report){0})))
        parcel->is_of_damaged_archive = input_failed && turn.is_archive;
    pthread_mutex_lock(&pack->lock);
    pack->lacks_inputs |= input_failed;
    pack->is_worth_redoing |= input_failed && may_succeed_later(turn, verdict);
    if (parcel) {
        parcel->turn = turn;
        *pack->waiting_bytes += parcel_weight(parcel);
        sequence_add(&pack->waiting, &parcel->turn);
    } else {
        pack->has_failed = true;
    }
    while (!pack->is_writing &&
           (parcel = (Parcel *)sequence_take(&pack->waiting, pack->has_failed))) {
        pack->is_writing = true;
        pthread_mutex_unlock(&pack->lock);
        write_parcel(pack, parcel);
        pthread_mutex_lock(&pack->lock);
        pack->is_writing = false;
    }
    pthread_mutex_unlock(&pack->lock);
}

// A pack without samples replaces an earlier file only if no input has failed.
void pack_commit(Pack *pack, Report *report) {
    // With another checksum, --skip-existing does not take the files for finished.
    pack->checksum += pack->is_worth_redoing;
    // Only a parcel that could not be allocated fails the pack without a cause.
    if (pack->has_failed)
        fail_out_of_memory(&pack->report);
    if (!failed(&pack->report) && !pack->is_skipped && (pack->has_samples || !pack->lacks_inputs))
        pack->kind->commit(pack);
    report_merge(report, &pack->report, NULL);
}

void pack_close(Pack *pack) {
    if (!pack)
        return;
    for (Turn *turn; (turn = sequence_take(&pack->waiting, true));) {
        *pack->waiting_bytes -= parcel_weight((Parcel *)turn);
        parcel_destroy((Parcel *)turn);
    }
    pack->kind->release(pack);
    names_release(&pack->written);
    free(pack);
}
